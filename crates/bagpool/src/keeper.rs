//! The pool's one background task: it times out waiters, opens connections and sweeps.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::mem;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures_timer::Delay;
use futures_util::future::{Either, select};
use tokio::task::{self, JoinError, JoinSet};
use tokio::time::{Instant, timeout, timeout_at};

use crate::bag::Refusal;
use crate::clock::Clock;
use crate::entry::Entry;
use crate::error::ConnectFailure;
use crate::growth::{Demand, Growth};
use crate::ledger::Seat;
use crate::manager::Manager;
use crate::shared::Shared;
use crate::shield::shielded;
use crate::sweep;

/// The fast path tells nobody that it took a spare connection, so the keeper looks this often while
/// it has a minimum to keep and room to keep it.
const SPARE_POLL: Duration = Duration::from_millis(250);

/// On a paused clock, so many of those looks after each event go by that clock.
const LOOKS_AFTER_EVENT: u32 = 16;

type Connected<M> = Result<Entry<M>, ConnectFailure<<M as Manager>::Error>>;
type Finished<M> = Result<(task::Id, Connected<M>), JoinError>;

pub(crate) struct Keeper<M: Manager> {
    shared: Arc<Shared<M>>,
    growth: Growth,
    connects: JoinSet<Connected<M>>,
    /// When each of those began.
    started: BTreeMap<task::Id, Instant>,
    /// The ledger's generation when they began.
    generation: u64,
    /// On the real clock, as the ages of connections are.
    next_sweep: Instant,
    looks_left: u32,
}

/// When the keeper must be back.
struct Due {
    /// For a waiter's deadline or for growth.
    needed: Option<Instant>,
    /// For a look that most likely finds nothing.
    routine: Duration,
}

impl<M: Manager> Keeper<M> {
    pub fn new(shared: &Arc<Shared<M>>) -> Self {
        Self {
            shared: Arc::clone(shared),
            growth: Growth::new(shared.settings.max_backoff),
            connects: JoinSet::new(),
            started: BTreeMap::new(),
            generation: 0,
            looks_left: LOOKS_AFTER_EVENT,
            next_sweep: Clock::Real.now() + sweep::interval(&shared.settings),
        }
    }

    pub async fn run(mut self) {
        let mut alarmed = false;
        while !self.shared.ledger().closed {
            let due = self.attend(Instant::now(), alarmed);
            alarmed = self.rest(due).await;
        }
        self.connects.shutdown().await;
        self.shared.drained().await;
    }

    /// Says whether an event came first.
    async fn rest(&mut self, Due { needed, routine }: Due) -> bool {
        if !self.shared.clock.is_paused() {
            let due = needed.into_iter().fold(Instant::now() + routine, Instant::min);
            return timeout_at(due, self.next_event()).await.is_ok();
        }
        // A paused clock skips to the next timer whenever the runtime is idle. A timer that comes
        // round for ever would run it hours ahead, while a test waits for real I/O.
        let event = async {
            let Some(due) = needed else {
                self.next_event().await;
                return true;
            };
            timeout_at(due, self.next_event()).await.is_ok()
        };
        matches!(select(pin!(event), Delay::new(routine)).await, Either::Left((true, _)))
    }

    /// Does what is due, and says when to come back.
    fn attend(&mut self, now: Instant, alarmed: bool) -> Due {
        self.start_afresh_if_evicted();
        let real_now = Clock::Real.now();
        if real_now >= self.next_sweep {
            shielded(|| sweep::run(&self.shared));
            self.next_sweep = real_now + sweep::interval(&self.shared.settings);
        }
        // A full pool has nothing to do for a new waiter but to time it out. So after one alarm it
        // keeps the timer set, and a queue that keeps forming and emptying raises no more.
        let full = self.shared.ledger().room() == 0;
        let keeps_spares = !full && self.shared.ledger().size.min_idle > 0;
        let watch = self.shared.bag.watch((alarmed && full).then_some(now));
        let next_growth = self.grow(now, watch.waiting);

        let acquire_timeout = self.shared.settings.acquire_timeout;
        let next_deadline = watch.from.map(|arrival| arrival + acquire_timeout);
        if next_deadline.is_some_and(|deadline| deadline <= now) {
            let cutoff = now - acquire_timeout;
            self.shared.bag.refuse(Some(cutoff), Refusal::TimedOut);
        }
        self.looks_left =
            if alarmed { LOOKS_AFTER_EVENT } else { self.looks_left.saturating_sub(1) };
        let next_look = (keeps_spares && self.looks_left > 0).then(|| now + SPARE_POLL);
        let until_sweep = self.next_sweep - real_now;
        Due {
            needed: [next_growth, next_deadline, next_look].into_iter().flatten().min(),
            routine: if keeps_spares { until_sweep.min(SPARE_POLL) } else { until_sweep },
        }
    }

    /// Connects to the old server, and what was learnt from them, must not hold up the new one.
    fn start_afresh_if_evicted(&mut self) {
        let generation = self.shared.ledger().generation;
        if mem::replace(&mut self.generation, generation) != generation {
            self.connects = JoinSet::new();
            self.started.clear();
            self.growth = Growth::new(self.shared.settings.max_backoff);
        }
    }

    fn grow(&mut self, now: Instant, waiting: usize) -> Option<Instant> {
        if self.shared.bag.is_suspended() {
            return None;
        }
        let mut ledger = self.shared.ledger();
        if mem::take(&mut ledger.died_young) {
            self.growth.died_young(now);
        }
        let callers = waiting.max(ledger.unmet_demand.into());
        let (min_idle, room) = (ledger.size.min_idle, ledger.room());
        // Counting takes a scan of the slots, and with no room the count changes nothing.
        let spare = if room == 0 { 0 } else { ledger.open.saturating_sub(self.shared.in_use()) };
        let demand = Demand {
            callers,
            spares: min_idle.saturating_sub(spare),
            below_minimum: min_idle.saturating_sub(ledger.open),
            room,
        };
        drop(ledger);

        let mut pending = Vec::from_iter(self.started.values().copied().take_while(|_| room > 0));
        pending.sort_unstable();
        let (count, again) = self.growth.plan(now, &demand, pending.into_iter());
        for seat in (0..count).map_while(|_| Seat::reserve(&self.shared)) {
            let task = self.connects.spawn(connect(seat));
            self.started.insert(task.id(), now);
        }
        again
    }

    /// Waits for the alarm or for the end of a connect.
    async fn next_event(&mut self) {
        let shared = Arc::clone(&self.shared);
        let mut alarm = pin!(shared.alarm.notified());
        poll_fn(|context| {
            let mut event = alarm.as_mut().poll(context);
            while let Poll::Ready(Some(finished)) = self.connects.poll_join_next_with_id(context) {
                self.settle(finished);
                event = Poll::Ready(());
            }
            event
        })
        .await;
    }

    fn settle(&mut self, finished: Finished<M>) {
        let (id, outcome) = finished.unwrap_or_else(|e| (e.id(), Err(ConnectFailure::Panicked)));
        let started = self.started.remove(&id).expect("every connect is listed");
        match outcome {
            Ok(entry) => {
                let took = started.elapsed();
                tracing::debug!(pool = self.shared.settings.name, ?took, "opened a connection");
                self.growth.succeeded(took);
                self.shared.admit(entry);
            }
            Err(failure) => {
                self.growth.failed(started, Instant::now());
                self.report(failure);
            }
        }
    }

    fn report(&self, failure: ConnectFailure<M::Error>) {
        let shared = &self.shared;
        let permanent = shielded(|| {
            tracing::warn!(pool = shared.settings.name, "a connect {failure}");
            failure.error().is_some_and(|error| shared.manager.is_permanent(error))
        });
        let mut ledger = shared.ledger();
        if ledger.generation != self.generation {
            return;
        }
        ledger.record_failure(failure, permanent);
        let hopeless = ledger.is_hopeless();
        drop(ledger);
        shared.announce_change();
        if hopeless {
            shared.bag.refuse(None, Refusal::CannotConnect);
        }
    }
}

/// Without its keeper nobody would be timed out, so the pool closes with the runtime.
impl<M: Manager> Drop for Keeper<M> {
    fn drop(&mut self) {
        self.shared.close();
    }
}

async fn connect<M: Manager>(seat: Seat<M>) -> Connected<M> {
    let limit = seat.shared.settings.connect_timeout;
    match timeout(limit, seat.shared.manager.connect()).await {
        Ok(Ok(connection)) => Ok(Entry::new(connection, seat)),
        Ok(Err(error)) => Err(ConnectFailure::Failed(Arc::new(error))),
        Err(_) => Err(ConnectFailure::TimedOut(limit)),
    }
}
