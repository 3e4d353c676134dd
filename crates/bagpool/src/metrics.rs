//! The totals that a pool keeps.

use std::time::Duration;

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
    /// Callers that left while they waited, such as by a deadline of their own.
    pub cancelled: u64,
    /// Callers that were refused because the queue was full.
    pub rejected: u64,
    /// Validations begun, before a loan or as a keepalive.
    pub validations: u64,
    /// Resets begun.
    pub resets: u64,
    /// Connects that succeeded.
    pub opened: u64,
    /// Connections closed or detached. [`closed_for`](Self::closed_for) says why.
    pub closed: u64,
    /// Connects that failed, timed out or panicked, or whose connection died at once.
    pub failed_connects: u64,
    /// Loans that outlasted the leak threshold.
    pub leaks: u64,
    closed_by_reason: [u64; CloseReason::ALL.len()],
}

impl Metrics {
    /// The part of [`closed`](Self::closed) that had this reason.
    pub fn closed_for(&self, reason: CloseReason) -> u64 {
        self.closed_by_reason[reason as usize]
    }

    /// The counts, but for those of closed connections, under the names that Prometheus expects.
    pub fn counters(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        [
            ("bagpool_acquired_total", self.acquired),
            ("bagpool_waited_total", self.waited),
            ("bagpool_timeouts_total", self.timeouts),
            ("bagpool_cancelled_total", self.cancelled),
            ("bagpool_rejected_total", self.rejected),
            ("bagpool_validations_total", self.validations),
            ("bagpool_resets_total", self.resets),
            ("bagpool_opened_total", self.opened),
            ("bagpool_failed_connects_total", self.failed_connects),
            ("bagpool_leaks_total", self.leaks),
        ]
        .into_iter()
    }

    pub(crate) fn count_close(&mut self, reason: CloseReason) {
        self.closed += 1;
        self.closed_by_reason[reason as usize] += 1;
    }
}

/// Why a connection left the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloseReason {
    /// It reached `max_lifetime`.
    Lifetime,
    /// It reached `idle_timeout`.
    Idle,
    /// The manager's verdict was [`Broken`](crate::Verdict::Broken).
    Broken,
    /// A validation failed or timed out.
    FailedValidation,
    /// A reset failed or timed out.
    FailedReset,
    /// Its borrower panicked.
    Panic,
    /// Its borrower called [`discard`](crate::Pooled::discard).
    Discarded,
    /// Its borrower called [`detach`](crate::Pooled::detach).
    Detached,
    /// The pool was evicted, made smaller or closed.
    Evicted,
}

impl CloseReason {
    /// Every reason.
    pub const ALL: &[Self] = &[
        Self::Lifetime,
        Self::Idle,
        Self::Broken,
        Self::FailedValidation,
        Self::FailedReset,
        Self::Panic,
        Self::Discarded,
        Self::Detached,
        Self::Evicted,
    ];

    /// The name in snake case, for a metric's label.
    pub fn label(self) -> &'static str {
        match self {
            Self::Lifetime => "lifetime",
            Self::Idle => "idle",
            Self::Broken => "broken",
            Self::FailedValidation => "failed_validation",
            Self::FailedReset => "failed_reset",
            Self::Panic => "panic",
            Self::Discarded => "discarded",
            Self::Detached => "detached",
            Self::Evicted => "evicted",
        }
    }
}
