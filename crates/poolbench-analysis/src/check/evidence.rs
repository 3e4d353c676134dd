//! What each check saw.

use std::time::Duration;

use poolbench_spec::SettingGap;

#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    /// Settings that the check needs, and that the pool ran without.
    Unapplied(Vec<(String, SettingGap)>),
    /// The check has deadlines, and the pool blocks its threads.
    CannotBeCancelled,
    /// The pool's runner refused the scenario, for this reason.
    Refused(String),
    /// The check is about a manager or a driver, and a generic pool has poolbench's.
    NotItsManager,
    Untested(Untested),
    Hung(String),
    Crashed(String),
    PeakOpen {
        peak: u64,
        connects: u64,
        max_size: u64,
    },
    LentAfterCancellations {
        cancelled: u64,
        lent: u64,
        max_size: u64,
    },
    WaitersServed {
        served: u64,
        requests: u64,
        longest_wait: Duration,
    },
    Deadlock {
        timeouts: u64,
        requests: u64,
        unfinished: u64,
        window: Duration,
    },
    LongestWait {
        wait: Duration,
        loans: u64,
    },
    CpuForEachLoan(Duration),
    ServedInTime {
        served: u64,
        possible: u64,
    },
    /// In the last second.
    WritesRefused {
        failed: u64,
        tried: u64,
        since: Duration,
    },
    WaitAgainstTimeout {
        wait: Duration,
        timeout: Duration,
    },
    LentAfterFault {
        since: Duration,
        lent: u64,
        max_size: u64,
    },
    ServedInLastSecond(u64),
    /// What callers were told, if they got an error.
    LoginError(Option<String>),
    StatementsFailed {
        failed: u64,
        tried: u64,
    },
    DeadDropped {
        dropped: u64,
        dead: u64,
    },
    TransactionsMet {
        met: u64,
        loans: u64,
    },
    SettingsMet {
        met: u64,
        loans: u64,
    },
    SlowestProbe(Duration),
    Replaced {
        times: u64,
        window: Duration,
        lifetime: Duration,
    },
    FewestOpen {
        fewest: u64,
        max_size: u64,
    },
    Shrank {
        left: u64,
        peak: u64,
        after: Duration,
        idle_timeout: Duration,
    },
    ClosedWhileIdle {
        closed: u64,
        minimum: u64,
        window: Duration,
    },
}

/// Why a trial did not bring about what its check looks at.
#[derive(Clone, Debug, PartialEq)]
pub enum Untested {
    /// It was invalid, or its pool could not be built.
    TrialFailed(String),
    FigureMissing,
    NobodyGaveUp,
    NothingLent,
    RequestNeverSucceeded,
    FewRetired {
        retired: u64,
        max_size: u64,
    },
    NeverGrew,
}
