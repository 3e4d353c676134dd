//! Borrowing: the fast path, and the wait behind it.

use std::pin::pin;
use std::time::Duration;

use tokio::task::coop;
use tokio::time::Instant;

use crate::bag::{Arrival, Claim, Refusal};
use crate::clock::Tick;
use crate::entry::Entry;
use crate::error::Error;
use crate::guard::Pooled;
use crate::health::{self, Check};
use crate::manager::{Manager, Verdict};
use crate::observer::WaitOutcome;
use crate::shared::Shared;
use crate::usage::Borrower;

/// What the fast path leaves to the slow one: nothing, or a connection that it could not vouch for.
pub(crate) type Leftover<M> = Option<Claim<Entry<M>>>;

/// What a caller does when nothing is idle.
#[derive(Clone, Copy)]
pub(crate) enum WhenEmpty {
    Queue,
    GiveUp,
}

/// A caller whom the fast path could not serve.
pub(crate) struct Caller {
    pub borrower: Borrower,
    pub arrival: Arrival,
    pub timeout: Duration,
    pub when_empty: WhenEmpty,
}

impl Caller {
    pub fn deadline(&self) -> Instant {
        self.arrival.at + self.timeout
    }
}

impl<M: Manager> Shared<M> {
    /// One compare-and-swap and one look at the coarse clock. It writes only to its own slot.
    #[inline(always)]
    pub fn lend_now(&self, borrower: Borrower) -> Result<Pooled<M>, Leftover<M>> {
        self.lend_claimed(self.bag.claim().ok_or(None)?, borrower, Tick::now()).map_err(Some)
    }

    #[inline(always)]
    pub fn lend_claimed(
        &self,
        mut claim: Claim<Entry<M>>,
        borrower: Borrower,
        now: Tick,
    ) -> Result<Pooled<M>, Claim<Entry<M>>> {
        if !claim.is_fresh(now) || claim.verdict(now) == Verdict::Broken {
            return Err(claim);
        }
        if self.observer.is_some() {
            self.time_loan(&mut claim, Duration::ZERO, self.clock.now());
        }
        Ok(Pooled::new(claim, borrower, now))
    }

    /// Queues and validates, as often as it takes, until the timeout.
    pub async fn lend_later(
        &self,
        mut leftover: Leftover<M>,
        caller: &Caller,
    ) -> Result<Pooled<M>, Refusal> {
        let mut most_waiting = self.most_waiting();
        loop {
            let claim = match (leftover, caller.when_empty) {
                (Some(claim), _) => claim,
                (None, WhenEmpty::Queue) => {
                    let alarm = || self.alarm.notify_one();
                    self.bag.wait(caller.arrival, most_waiting.take(), alarm).await?
                }
                (None, WhenEmpty::GiveUp) => {
                    self.note_unmet_demand();
                    return Err(Refusal::TimedOut);
                }
            };
            let mut now = Tick::now();
            let mut usable = health::unless_spent(claim, now);
            if let Some(stale) = usable.take_if(|it| !it.is_fresh_for(caller.arrival.at, now)) {
                usable = Box::pin(Check::start(self, stale).finish_by(caller.deadline())).await?;
                now = Tick::now();
            }
            if let Some(mut claim) = usable {
                self.record_wait(&mut claim, caller.arrival.at);
                return Ok(Pooled::new(claim, caller.borrower, now));
            }
            if self.clock.now() >= caller.deadline() {
                return Err(Refusal::TimedOut);
            }
            leftover = self.bag.claim();
        }
    }

    /// Callers for whom a connection can still be opened do not count against the cap.
    fn most_waiting(&self) -> Option<usize> {
        let cap = self.settings.max_waiting?;
        let ledger = self.ledger();
        Some(cap.saturating_add(ledger.size.max.saturating_sub(ledger.open)))
    }

    /// `timeout` replaces the pool's.
    pub fn task(
        &self,
        borrower: Borrower,
        timeout: Option<Duration>,
        when_empty: WhenEmpty,
    ) -> Caller {
        let arrival = Arrival {
            at: self.clock.now(),
            overtaking_limit: self.settings.task_overtaking,
            has_own_timer: timeout.is_some() || self.may_stand_still(),
        };
        let timeout = timeout.unwrap_or(self.settings.acquire_timeout);
        Caller { borrower, arrival, timeout, when_empty }
    }

    /// A thread keeps its own deadline, so that it is met even if the runtime stands still.
    pub fn thread(&self, borrower: Borrower, timeout: Duration, when_empty: WhenEmpty) -> Caller {
        let overtaking_limit = self.settings.thread_overtaking;
        let arrival = Arrival { at: self.clock.now(), overtaking_limit, has_own_timer: true };
        Caller { borrower, arrival, timeout, when_empty }
    }

    pub async fn lend_to_task(
        &self,
        leftover: Leftover<M>,
        borrower: Borrower,
        timeout: Option<Duration>,
    ) -> Result<Pooled<M>, Error<M::Error>> {
        let caller = self.task(borrower, timeout, WhenEmpty::Queue);
        let cancellation = Cancellation { shared: self, since: caller.arrival.at };
        let limit = caller.arrival.has_own_timer.then_some(caller.timeout);
        let outcome = self.within(limit, pin!(self.lend_later(leftover, &caller))).await;
        std::mem::forget(cancellation);
        let error = match outcome {
            Ok(connection) => return Ok(connection),
            Err(refusal) => self.fail(refusal, &caller),
        };
        // A loop that is refused at once must let other tasks run too.
        coop::consume_budget().await;
        Err(error)
    }

    #[cold]
    pub fn fail(&self, refusal: Refusal, caller: &Caller) -> Error<M::Error> {
        let error = self.explain(refusal, caller.arrival.at);
        let outcome = match &error {
            Error::Timeout(timeout) if timeout.queue_full => WaitOutcome::QueueFull,
            Error::Timeout(_) => WaitOutcome::TimedOut,
            Error::Connect(_) | Error::Closed => WaitOutcome::Failed,
        };
        self.record_failed_wait(caller.arrival.at, outcome);
        error
    }

    pub fn lend_to_thread(
        &self,
        leftover: Leftover<M>,
        caller: &Caller,
    ) -> Result<Pooled<M>, Refusal> {
        let lending = self.lend_later(leftover, caller);
        self.block_within(caller.timeout, lending).flatten()
    }
}

/// Counts a wait whose future is dropped.
struct Cancellation<'a, M: Manager> {
    shared: &'a Shared<M>,
    since: Instant,
}

impl<M: Manager> Drop for Cancellation<'_, M> {
    fn drop(&mut self) {
        self.shared.record_failed_wait(self.since, WaitOutcome::Cancelled);
    }
}
