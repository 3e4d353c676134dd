//! What one trial measured. A figure that it did not measure is `None`.

use serde::{Deserialize, Serialize};

use crate::{Latencies, Span};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measurement {
    /// The time in which `counts.completed` requests succeeded.
    pub window_ns: u64,
    pub counts: Counts,
    /// `counts.completed`, with each success that crosses an edge of the window counted by the
    /// share of its work, not of its wait, that lies inside. Left out on a timeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<f64>,
    /// The samples that had not ended when the trial did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut_off: Option<CutOff>,
    /// The time for which connections were held, summed over the loans that ended in the window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_ns: Option<u64>,
    /// Successes from the start of the warm-up to the end, to compare with a server's count.
    pub completed_overall: u64,
    /// Waits for a connection, whether or not they ended in one.
    pub acquire: Latencies,
    /// Whole requests, whatever their outcome; in an open loop, from their planned start.
    pub latency: Latencies,
    /// Those of `latency` that succeeded. It may be left out if all did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_latency: Option<Latencies>,
    /// Whether throughput was counted in a pass with no clock, and times taken in a second.
    pub counted_without_clock: bool,
    /// How evenly the clients of a closed loop were served.
    pub service: Option<Service>,
    /// The process's CPU time in the window.
    pub cpu_ns: Option<u64>,
    pub peak_memory_bytes: Option<u64>,
    pub backend: BackendCounts,
    /// One for each kind of request in the scenario, in order.
    pub by_request: Vec<RequestStats>,
    /// The causes of timeouts and errors.
    pub failures: Vec<Failure>,
    pub arrivals: Option<Arrivals>,
    pub series: Option<Series>,
    /// How late simulated delays ended, on average.
    pub delay_error_ns: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay_error_p99_ns: Option<u64>,
    /// For each success, the lateness that was not made up for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay_loss_ns: Option<u64>,
    /// How many values this trial took from its busiest `sequence` parameter.
    pub sequence_used: u64,
}

/// Requests whose times are known only to be at least what was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CutOff {
    pub requests: u64,
    /// The least that was recorded for any of them.
    pub shortest_ns: Option<u64>,
}

impl CutOff {
    pub fn merge(&mut self, other: &Self) {
        self.requests = self.requests.saturating_add(other.requests);
        self.shortest_ns = self.shortest_ns.into_iter().chain(other.shortest_ns).min();
    }
}

/// Every request that overlaps the window is in `requests`, and in one of the other counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub requests: u64,
    pub completed: u64,
    /// The pool's acquire timeout ran out.
    pub timeouts: u64,
    pub errors: u64,
    /// The client's deadline ran out.
    pub cancelled: u64,
    /// Arrived when the backlog was full.
    pub dropped: u64,
    /// Still under way when the window closed.
    pub unfinished: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.requests = self.requests.saturating_add(other.requests);
        self.completed = self.completed.saturating_add(other.completed);
        self.timeouts = self.timeouts.saturating_add(other.timeouts);
        self.errors = self.errors.saturating_add(other.errors);
        self.cancelled = self.cancelled.saturating_add(other.cancelled);
        self.dropped = self.dropped.saturating_add(other.dropped);
        self.unfinished = self.unfinished.saturating_add(other.unfinished);
    }
}

/// Completions by client, summed so that instances can be merged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Service {
    pub clients: u32,
    /// Of each client's completions.
    pub sum_of_squares: f64,
    /// The completions of the client that had fewest.
    pub least: u64,
}

/// What the backend saw. Pools' own statistics are not comparable, and are not used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BackendCounts {
    /// Over the whole trial, the first fill included.
    pub opened: Option<u64>,
    /// Over the whole trial.
    pub closed: Option<u64>,
    /// Over the whole trial.
    pub peak_open: Option<u64>,
    /// In the window, pings and prepares included.
    pub round_trips: Option<u64>,
    /// In the window.
    pub pings: Option<u64>,
    /// In the window.
    pub prepares: Option<u64>,
    /// Transactions begun on a connection that had one open, over the whole trial.
    pub nested_begins: Option<u64>,
}

/// One kind of request, in the window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestStats {
    pub completed: u64,
    /// Timeouts, errors and cancellations.
    pub failed: u64,
    /// Rows that its completed requests got or changed; only a real database has rows.
    pub rows: Option<u64>,
    /// Kept only in a mix; otherwise it is the trial's.
    pub latency: Option<Latencies>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Acquire,
    Statement,
}

/// Failures with one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub stage: Stage,
    /// A SQLSTATE, or `timeout`, `connection` or `pool`.
    pub code: String,
    /// The text of one of them.
    pub message: String,
    pub count: u64,
}

impl Failure {
    /// Adds this to the entry of `all` that has the same cause, or to the end.
    pub fn add_to(self, all: &mut Vec<Self>) {
        match all.iter_mut().find(|seen| seen.stage == self.stage && seen.code == self.code) {
            Some(seen) => seen.count = seen.count.saturating_add(self.count),
            None => all.push(self),
        }
    }
}

/// The generator of an open loop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrivals {
    /// Requests that it made in the window, dropped ones included.
    pub offered: u64,
    /// From each planned start to the real one.
    pub lag: Latencies,
    /// Requests under way when the window opened; `Counts::unfinished` is the same at its close.
    pub backlog_at_start: u64,
}

/// The window in equal steps. Every list has one entry for each step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Series {
    pub step: Span,
    /// Successes that ended in the step.
    pub completed: Vec<u64>,
    /// Timeouts, errors, cancellations and drops.
    pub failed: Vec<u64>,
    /// Summed over the successes that ended in the step.
    pub latency_sum_us: Vec<u64>,
    /// Over every request that ended in the step.
    pub latency_max_us: Vec<u64>,
    /// Connections at the end of the step; those not in use are idle.
    pub open: Vec<u64>,
    pub in_use: Vec<u64>,
    /// Acquires under way at the end of the step.
    pub waiting: Vec<u64>,
}

impl Series {
    /// Whether all its lists have one length.
    fn is_even(&self) -> bool {
        let Self {
            completed, failed, latency_sum_us, latency_max_us, open, in_use, waiting, ..
        } = self;
        [failed, latency_sum_us, latency_max_us, open, in_use, waiting]
            .iter()
            .all(|list| list.len() == completed.len())
    }
}

impl Measurement {
    /// The latencies of the successes. `None` if some requests failed, and they were not kept apart.
    pub fn successes(&self) -> Option<&Latencies> {
        let Counts { timeouts, errors, cancelled, .. } = self.counts;
        let none_failed = [timeouts, errors, cancelled] == [0; 3];
        self.success_latency.as_ref().or(none_failed.then_some(&self.latency))
    }

    /// Whether it can be used; one from another program or from a file may not be.
    pub fn is_whole(&self) -> bool {
        self.window_ns > 0 && self.series.as_ref().is_none_or(Series::is_even)
    }
}
