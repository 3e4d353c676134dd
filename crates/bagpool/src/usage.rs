//! What each slot records of its loans.

use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_utils::atomic::AtomicCell;

use crate::clock::Tick;
use crate::metrics::Metrics;
use crate::status::Loan;

/// The place in the program that asked for a connection.
pub(crate) type Borrower = &'static Location<'static>;

/// Anybody may read it. Only the slot's holder writes the counts, so plain stores are enough.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Usage {
    borrower: AtomicCell<Option<Borrower>>,
    lent_at: AtomicCell<Tick>,
    loans: AtomicU64,
    waits: AtomicU64,
    waited_ns: AtomicU64,
    longest_wait_ns: AtomicU64,
    validations: AtomicU64,
    resets: AtomicU64,
    /// The number of the last loan that was reported as a leak.
    reported: AtomicU64,
}

impl Usage {
    #[inline]
    pub fn begin_loan(&self, borrower: Borrower, now: Tick) {
        add(&self.loans, 1);
        self.lent_at.store(now);
        // Last, so that whoever sees the borrower sees no earlier loan's time.
        self.borrower.store(Some(borrower));
    }

    #[inline]
    pub fn end_loan(&self) {
        self.borrower.store(None);
    }

    #[inline]
    pub fn loans(&self) -> u64 {
        self.loans.load(Relaxed)
    }

    #[inline]
    pub fn last_lent_at(&self) -> Tick {
        self.lent_at.load()
    }

    pub fn count_validation(&self) {
        add(&self.validations, 1);
    }

    pub fn count_reset(&self) {
        add(&self.resets, 1);
    }

    pub fn record_wait(&self, wait: Duration) {
        let nanos = wait.as_nanos() as u64;
        add(&self.waits, 1);
        add(&self.waited_ns, nanos);
        let longest = self.longest_wait_ns.load(Relaxed);
        self.longest_wait_ns.store(longest.max(nanos), Relaxed);
    }

    pub fn is_lent(&self) -> bool {
        self.borrower.load().is_some()
    }

    pub fn loan(&self, now: Tick) -> Option<Loan> {
        Some(Loan { borrower: self.borrower.load()?, held: now.since(self.lent_at.load()) })
    }

    /// The current loan, the first time that it is seen to have lasted `threshold`.
    pub fn new_leak(&self, now: Tick, threshold: Duration) -> Option<Loan> {
        let number = self.loans.load(Relaxed);
        let loan = self.loan(now).filter(|loan| loan.held >= threshold)?;
        (self.reported.swap(number, Relaxed) != number).then_some(loan)
    }

    pub fn add_to(&self, metrics: &mut Metrics) {
        let duration = |nanos: &AtomicU64| Duration::from_nanos(nanos.load(Relaxed));
        metrics.acquired += self.loans.load(Relaxed);
        metrics.waited += self.waits.load(Relaxed);
        metrics.validations += self.validations.load(Relaxed);
        metrics.resets += self.resets.load(Relaxed);
        metrics.total_wait += duration(&self.waited_ns);
        metrics.longest_wait = metrics.longest_wait.max(duration(&self.longest_wait_ns));
    }
}

#[inline]
fn add(counter: &AtomicU64, amount: u64) {
    counter.store(counter.load(Relaxed).wrapping_add(amount), Relaxed);
}
