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
