//! Borrowing: the fast path, and the wait behind it.

use tokio::time::Instant;

use crate::bag::{Arrival, Claim, Refusal};
use crate::clock::Tick;
use crate::entry::Entry;
use crate::error::Error;
use crate::guard::Pooled;
use crate::health::{self, Check};
use crate::manager::{Manager, Verdict};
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

impl<M: Manager> Shared<M> {
    /// One compare-and-swap and one look at the coarse clock. It writes only to its own slot.
    #[inline(always)]
    pub fn lend_now(&self, borrower: Borrower) -> Result<Pooled<M>, Leftover<M>> {
        let claim = self.bag.claim().ok_or(None)?;
        let now = Tick::now();
        if claim.is_fresh(now) && claim.verdict(now) != Verdict::Broken {
            Ok(Pooled::new(claim, borrower, now))
        } else {
            Err(Some(claim))
        }
    }

    /// Queues and validates, as often as it takes, until the acquire timeout.
    pub async fn lend_later(
        &self,
        mut leftover: Leftover<M>,
        borrower: Borrower,
        arrival: Arrival,
        when_empty: WhenEmpty,
    ) -> Result<Pooled<M>, Refusal> {
        let deadline = || arrival.at + self.settings.acquire_timeout;
        loop {
            let claim = match (leftover, when_empty) {
                (Some(claim), _) => claim,
                (None, WhenEmpty::Queue) => {
                    self.bag.wait(arrival, || self.alarm.notify_one()).await?
                }
                (None, WhenEmpty::GiveUp) => {
                    self.note_unmet_demand();
                    return Err(Refusal::TimedOut);
                }
            };
            let mut now = Tick::now();
            let mut usable = health::unless_spent(claim, now);
            if let Some(stale) = usable.take_if(|claim| !claim.is_fresh(now)) {
                usable = Box::pin(Check::start(self, stale).finish_by(deadline())).await?;
                now = Tick::now();
            }
            if let Some(claim) = usable {
                claim.usage().record_wait(arrival.at.elapsed());
                return Ok(Pooled::new(claim, borrower, now));
            }
            if Instant::now() >= deadline() {
                return Err(Refusal::TimedOut);
            }
            leftover = self.bag.claim();
        }
    }

    pub async fn lend_to_task(
        &self,
        leftover: Leftover<M>,
        borrower: Borrower,
    ) -> Result<Pooled<M>, Error<M::Error>> {
        let arrival = Arrival::now(self.settings.task_overtaking);
        let lending = self.lend_later(leftover, borrower, arrival, WhenEmpty::Queue);
        lending.await.map_err(|refusal| self.explain(refusal, arrival.at))
    }

    /// A thread keeps its own deadline, so that it is met even if the runtime stands still.
    pub fn lend_to_thread(
        &self,
        leftover: Leftover<M>,
        borrower: Borrower,
        arrival: Arrival,
        when_empty: WhenEmpty,
    ) -> Result<Pooled<M>, Refusal> {
        let lending = self.lend_later(leftover, borrower, arrival, when_empty);
        self.block_on(self.settings.acquire_timeout, lending).unwrap_or(Err(Refusal::TimedOut))
    }
}
