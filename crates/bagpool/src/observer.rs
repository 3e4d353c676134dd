//! The times of single waits and loans, for the application's histograms and the queue's order.

use std::time::Duration;

use tokio::time::Instant;

use crate::bag::Claim;
use crate::entry::Entry;
use crate::manager::Manager;
use crate::shared::Shared;
use crate::shield::shielded;

/// Only after a wait this long can the pool tell that a deadline ended the loan. Timing the others
/// would slow every hand-off.
const LONG_WAIT: Duration = Duration::from_millis(5);

/// Likewise, no deadline is looked for in a hold shorter than this.
const LONG_HOLD: Duration = Duration::from_micros(100);

/// Hears of every wait and every loan. Give it to [`Builder::observer`](crate::Builder::observer).
///
/// It is called on the borrower's thread, so it should do no more than record a value.
pub trait Observer: Send + Sync + 'static {
    /// A caller's wait has ended. It is zero if a connection was ready.
    fn waited(&self, _wait: Duration, _outcome: WaitOutcome) {}

    /// A loan has ended.
    fn held(&self, _hold: Duration) {}
}

/// How a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaitOutcome {
    /// The caller got a connection.
    Lent,
    /// Its timeout passed.
    TimedOut,
    /// Its future was dropped.
    Cancelled,
    /// Too many were waiting already.
    QueueFull,
    /// The pool was closed, or cannot connect.
    Failed,
}

impl WaitOutcome {
    /// The name in snake case, for a metric's label.
    pub fn label(self) -> &'static str {
        match self {
            Self::Lent => "lent",
            Self::TimedOut => "timed_out",
            Self::Cancelled => "cancelled",
            Self::QueueFull => "queue_full",
            Self::Failed => "failed",
        }
    }
}

/// A loan that is being timed.
pub(crate) struct TimedLoan {
    wait: Duration,
    began: Instant,
}

impl<M: Manager> Shared<M> {
    #[inline]
    pub fn record_wait(&self, claim: &mut Claim<Entry<M>>, since: Instant) {
        let now = self.clock.now();
        let wait = now - since;
        claim.usage().record_wait(wait);
        if wait >= LONG_WAIT || self.observer.is_some() {
            self.time_loan(claim, wait, now);
        }
    }

    #[cold]
    pub fn time_loan(&self, entry: &mut Entry<M>, wait: Duration, began: Instant) {
        self.tell(|observer| observer.waited(wait, WaitOutcome::Lent));
        entry.timed_loan = Some(TimedLoan { wait, began });
    }

    pub fn record_failed_wait(&self, since: Instant, outcome: WaitOutcome) {
        if outcome == WaitOutcome::Cancelled {
            self.ledger().metrics.cancelled += 1;
        }
        self.tell(|observer| observer.waited(self.clock.now() - since, outcome));
    }

    fn tell(&self, news: impl FnOnce(&dyn Observer)) {
        if let Some(observer) = &self.observer {
            shielded(|| news(observer.as_ref()));
        }
    }
}

impl<M: Manager> Entry<M> {
    /// Records the hold of a timed loan, and says whether the next waiter needs help to run.
    #[cold]
    pub fn end_timed_loan(&mut self) -> bool {
        let Some(TimedLoan { wait, began }) = self.timed_loan.take() else { return false };
        let ended = self.pool.clock.now();
        let hold = ended - began;
        self.pool.tell(|observer| observer.held(hold));
        if wait < LONG_WAIT || hold < LONG_HOLD {
            return false;
        }
        self.pool.bag.note_return(wait, hold);
        self.hand_offs.next_needs_help(began, ended)
    }
}
