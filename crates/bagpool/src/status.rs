//! What a pool tells about itself.

use std::fmt;
use std::panic::Location;
use std::time::Duration;

/// The pool's counts. They are read one by one, so in a busy pool they need not add up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The limit on `open + connecting`.
    pub max_size: usize,
    /// How many connections the pool tries to keep spare.
    pub min_idle: usize,
    /// Connections that exist: idle, in use, or being checked, reset, withheld or closed.
    pub open: usize,
    /// Connections that can be lent now.
    pub idle: usize,
    /// Connections that borrowers hold.
    pub in_use: usize,
    /// Connects under way.
    pub connecting: usize,
    /// Callers in the queue.
    pub waiting: usize,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} of {} open, {} in use, {} idle, {} connecting, {} waiting",
            self.open, self.max_size, self.in_use, self.idle, self.connecting, self.waiting
        )
    }
}

/// Totals since the pool was built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metrics {
    /// Connections lent.
    pub acquired: u64,
    /// How many of those were not ready at once: the caller queued, or waited for a validation.
    pub waited: u64,
    /// The sum of those waits.
    pub total_wait: Duration,
    /// The longest of those waits.
    pub longest_wait: Duration,
    /// Callers that timed out.
    pub timeouts: u64,
    /// Connects that succeeded.
    pub opened: u64,
    /// Connections closed or detached.
    pub closed: u64,
    /// Connects that failed, timed out or panicked, or whose connection died at once.
    pub failed_connects: u64,
    /// Loans that outlasted the leak threshold.
    pub leaks: u64,
}

/// A connection that is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loan {
    /// The call that borrowed it.
    pub borrower: &'static Location<'static>,
    /// How long ago, to within a few milliseconds.
    pub held: Duration,
}

impl fmt::Display for Loan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "held for {:.1?} by {}", self.held, self.borrower)
    }
}
