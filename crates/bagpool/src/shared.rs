//! The state that a pool's handles, connections and background tasks share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::bag::{Bag, Refusal};
use crate::clock::{Clock, Tick, Ticks};
use crate::entry::Entry;
use crate::error::{ConnectFailure, Error, Timeout};
use crate::ledger::{Ledger, Size};
use crate::manager::Manager;
use crate::observer::Observer;
use crate::settings::{Settings, WaitOrder};
use crate::shield::shielded;
use crate::status::{Loan, Status};
use crate::yielding::Yielding;

pub(crate) struct Shared<M: Manager> {
    pub bag: Bag<Entry<M>>,
    pub manager: M,
    pub settings: Settings,
    /// The idle time that calls for validation, in the fast path's unit.
    pub validate_after: Ticks,
    pub observer: Option<Box<dyn Observer>>,
    pub runtime: Handle,
    pub clock: Clock,
    pub yielding: Yielding,
    /// Wakes the keeper.
    pub alarm: Notify,
    /// Wakes those who wait for warm-up or for the last connection to close.
    changed: Notify,
    /// Taken before the bag's lock. No entry may be dropped under it.
    ledger: Mutex<Ledger<M::Error>>,
}

impl<M: Manager> Shared<M> {
    pub fn new(
        manager: M,
        size: Size,
        settings: Settings,
        observer: Option<Box<dyn Observer>>,
        runtime: Handle,
        clock: Clock,
    ) -> Arc<Self> {
        let adapts_order = settings.wait_order == WaitOrder::Adaptive;
        Arc::new(Self {
            bag: Bag::new(size.max, settings.affinity, adapts_order, clock),
            manager,
            validate_after: settings.validate_after().into(),
            settings,
            observer,
            runtime,
            clock,
            yielding: Yielding::new(clock),
            alarm: Notify::new(),
            changed: Notify::new(),
            ledger: Mutex::new(Ledger::new(size)),
        })
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger<M::Error>> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn announce_change(&self) {
        self.alarm.notify_one();
        shielded(|| self.changed.notify_waiters());
    }

    /// Lets a caller that hardly waited, or not at all, still make the pool grow.
    pub fn note_unmet_demand(&self) {
        let mut ledger = self.ledger();
        if ledger.room() > 0 && ledger.connecting == 0 {
            ledger.unmet_demand = true;
            drop(ledger);
            self.alarm.notify_one();
        }
    }

    /// Asks again whenever a connection opens or closes, until there is an answer.
    pub async fn until<T>(&self, answer: impl Fn() -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(answer) = answer() {
                return answer;
            }
            changed.await;
        }
    }

    pub async fn drained(&self) {
        self.until(|| self.ledger().is_drained().then_some(())).await;
    }

    /// Puts a new connection to work, unless the pool was evicted, shrunk or closed as it opened.
    pub fn admit(&self, entry: Entry<M>) {
        let mut ledger = self.ledger();
        // `open` counts this one and those that are closing, so the slots seldom need counting.
        let fits = ledger.open <= ledger.size.max
            || self.bag.count(|slot| slot.is_live()) < ledger.size.max;
        if entry.generation() == ledger.generation && fits {
            let claim = self.bag.insert(entry, ledger.occupied_below);
            ledger.occupied_below = claim.index() + 1;
            drop(ledger);
            self.bag.release(claim);
            shielded(|| self.changed.notify_waiters());
        }
    }

    /// Applies `change`, and retires connections beyond the number that it returns.
    fn cut_back(&self, change: impl FnOnce(&mut Ledger<M::Error>) -> usize) {
        let mut ledger = self.ledger();
        let condemned = self.bag.condemn_beyond(change(&mut ledger));
        drop(ledger);
        drop(condemned);
        self.announce_change();
    }

    pub fn resize(&self, size: Size) {
        self.cut_back(|ledger| {
            ledger.size = size;
            size.max
        });
    }

    pub fn evict_all(&self) {
        self.cut_back(|ledger| {
            ledger.generation += 1;
            ledger.last_connect = None;
            0
        });
    }

    pub fn close(&self) {
        self.ledger().closed = true;
        self.bag.close();
        self.evict_all();
    }

    pub fn in_use(&self) -> usize {
        self.bag.count(|slot| slot.usage.is_lent())
    }

    pub fn status(&self) -> Status {
        let ledger = self.ledger();
        Status {
            max_size: ledger.size.max,
            min_idle: ledger.size.min_idle,
            open: ledger.open,
            idle: self.bag.count(|slot| slot.is_idle()),
            in_use: self.in_use(),
            connecting: ledger.connecting,
            waiting: self.bag.waiting(),
        }
    }

    pub fn loans(&self) -> impl Iterator<Item = Loan> {
        let now = Tick::now();
        self.bag.slots().filter_map(move |s| s.usage.loan(now))
    }

    /// The error for a caller who has waited since `start`.
    #[cold]
    pub fn explain(&self, refusal: Refusal, start: Instant) -> Error<M::Error> {
        let last_connect = self.ledger().last_connect.clone();
        match (refusal, last_connect.as_ref().and_then(|f| f.error())) {
            (Refusal::Closed, _) => return Error::Closed,
            (Refusal::CannotConnect, Some(error)) => return Error::Connect(Arc::clone(error)),
            (Refusal::QueueFull, _) => self.ledger().metrics.rejected += 1,
            _ => self.ledger().metrics.timeouts += 1,
        }
        let status = self.status();
        let was_connecting =
            status.connecting > 0 || matches!(last_connect, Some(ConnectFailure::TimedOut(_)));
        let timeout = Timeout {
            waited: self.clock.now() - start,
            status,
            queue_full: refusal == Refusal::QueueFull,
            runtime_idle: refusal == Refusal::RuntimeIdle,
            connect_under_paused_clock: was_connecting && self.clock.is_paused(),
            suspended: self.bag.is_suspended(),
            oldest_loan: self.loans().max_by_key(|loan| loan.held),
            last_connect,
        };
        tracing::debug!(pool = self.settings.name, "{timeout}");
        self.note_unmet_demand();
        Error::Timeout(Box::new(timeout))
    }
}
