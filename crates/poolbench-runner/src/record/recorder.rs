//! One thread's counts and histograms.

use std::sync::atomic::Ordering;

use poolbench_backends::DbError;
use poolbench_spec::{
    Arrivals, Counts, CutOff, Failure, Latencies, Measurement, RequestStats, Scenario, Stage,
};

use super::series::{SeriesStep, Steps};
use super::{ClientState, Nanos, Window};
use crate::AcquireError;

/// Why a request did not complete.
#[derive(Debug)]
pub(crate) enum Failed {
    Acquire(AcquireError),
    Statement(DbError),
    Cancelled,
}

pub(crate) struct Ended {
    /// The index of its kind in the scenario.
    pub kind: usize,
    pub started: Nanos,
    pub ended: Nanos,
    /// The rows that it got or changed.
    pub outcome: Result<u64, Box<Failed>>,
}

pub(crate) struct Recorder {
    counts: Counts,
    /// Requests that began and are not counted: those of the warm-up, and a second pass's successes.
    left_out: u64,
    pub last_end: Nanos,
    pub edge_correction: f64,
    cut_off: CutOff,
    held_ns: u64,
    acquire: Latencies,
    succeeded: Latencies,
    /// Requests that failed, or had not ended when the trial did.
    unsuccessful: Latencies,
    by_request: Vec<RequestStats>,
    failures: Vec<Failure>,
    arrivals: Option<Arrivals>,
    steps: Option<Steps>,
}

impl Recorder {
    pub fn new(scenario: &Scenario) -> Self {
        let stats = || RequestStats {
            rows: scenario.backend.kind.is_real().then_some(0),
            latency: (scenario.requests.len() > 1).then(Latencies::preallocated),
            ..RequestStats::default()
        };
        let arrivals = || Arrivals { lag: Latencies::preallocated(), ..Arrivals::default() };
        Self {
            counts: Counts::default(),
            left_out: 0,
            last_end: 0,
            edge_correction: 0.0,
            cut_off: CutOff::default(),
            held_ns: 0,
            acquire: Latencies::preallocated(),
            succeeded: Latencies::preallocated(),
            unsuccessful: Latencies::preallocated(),
            by_request: scenario.requests.iter().map(|_| stats()).collect(),
            failures: Vec::new(),
            arrivals: scenario.load.is_open().then(arrivals),
            steps: (!scenario.counts_without_clock()).then(|| Steps::new(scenario)),
        }
    }

    #[inline]
    pub fn step(&mut self, window: Window, time: Nanos) -> Option<&mut SeriesStep> {
        self.steps.as_mut()?.at(window, time)
    }

    #[inline]
    pub fn wait(&mut self, window: Window, asked: Nanos, ended: Nanos, succeeded: bool) {
        if window.samples(asked, ended, !succeeded) {
            self.acquire.record(ended.saturating_sub(asked));
        }
        if let Some(step) = self.step(window, ended) {
            step.waiting_change -= 1;
            step.in_use_change += i64::from(succeeded);
        }
    }

    pub fn give_back(&mut self, window: Window, lent: Nanos, returned: Nanos) {
        if window.contains(returned) {
            self.held_ns += returned.saturating_sub(lent);
        }
        if let Some(step) = self.step(window, returned) {
            step.in_use_change -= 1;
        }
    }

    /// In a second pass, which only takes times, `counts_successes` is false.
    pub fn end(
        &mut self,
        window: Window,
        client: &ClientState,
        request: Ended,
        counts_successes: bool,
    ) {
        let Ended { kind, started, ended, outcome } = request;
        client.request_since.clear();
        self.last_end = ended;
        if outcome.is_ok() {
            client.completed_overall.add_one();
            self.edge_correction += window.edge_correction(started + client.waited.get(), ended);
        }
        let latency = ended.saturating_sub(started);
        if window.samples(started, ended, outcome.is_err()) {
            self.sample(kind, latency, outcome.is_ok());
        }
        if ended < window.opens {
            self.left_out += 1;
            return;
        }
        self.note_carried_in(window, started);
        if ended >= window.closes {
            self.counts.unfinished += u64::from(started < window.closes);
            return;
        }
        if let Some(step) = self.step(window, ended) {
            step.latency_max_ns = step.latency_max_ns.max(latency);
            step.latency_sum_ns += if outcome.is_ok() { latency } else { 0 };
            *(if outcome.is_ok() { &mut step.completed } else { &mut step.failed }) += 1;
        }
        match outcome {
            Ok(rows) if counts_successes => {
                client.completed.add_one();
                let stats = &mut self.by_request[kind];
                stats.completed += 1;
                stats.rows = stats.rows.map(|sum| sum + rows);
            }
            Ok(_) => self.left_out += 1,
            Err(failed) => self.fail(kind, *failed),
        }
    }

    fn sample(&mut self, kind: usize, latency: Nanos, succeeded: bool) {
        if succeeded { &mut self.succeeded } else { &mut self.unsuccessful }.record(latency);
        self.by_request[kind].latency.iter_mut().for_each(|own| own.record(latency));
    }

    /// Says of which kinds a client's successes were, in the pass that reads no clock.
    pub fn attribute(&mut self, by_kind: &[u64]) {
        self.by_request.iter_mut().zip(by_kind).for_each(|(stats, count)| stats.completed += count);
    }

    pub fn fail_unclocked(&mut self, kind: usize, failed: Failed) {
        self.counts.requests += 1;
        self.fail(kind, failed);
    }

    fn fail(&mut self, kind: usize, failed: Failed) {
        self.by_request[kind].failed += 1;
        let Counts { timeouts, errors, cancelled, .. } = &mut self.counts;
        let (count, stage, code, message) = match failed {
            Failed::Cancelled => return *cancelled += 1,
            Failed::Acquire(AcquireError::Timeout(words)) => {
                (timeouts, Stage::Acquire, "timeout".into(), words)
            }
            Failed::Acquire(AcquireError::Other(words)) => {
                (errors, Stage::Acquire, "pool".into(), words)
            }
            Failed::Acquire(AcquireError::Connect(error)) => {
                (errors, Stage::Acquire, error.code().into(), error.to_string())
            }
            Failed::Statement(error) => {
                (errors, Stage::Statement, error.code().into(), error.to_string())
            }
        };
        *count += 1;
        Failure { stage, code, message, count: 1 }.add_to(&mut self.failures);
    }

    fn note_carried_in(&mut self, window: Window, started: Nanos) {
        if let Some(arrivals) = &mut self.arrivals {
            arrivals.backlog_at_start += u64::from(started < window.opens);
        }
    }

    /// An arrival of an open loop, which found room in the backlog or was dropped.
    pub fn arrival(&mut self, window: Window, planned: Nanos, admitted: bool) {
        let Some(arrivals) = self.arrivals.as_mut().filter(|_| window.contains(planned)) else {
            return;
        };
        arrivals.offered += 1;
        if !admitted {
            self.counts.requests += 1;
            self.counts.dropped += 1;
            self.step(window, planned).into_iter().for_each(|step| step.failed += 1);
        }
    }

    /// A generator that is far behind never reaches the arrivals that were planned for the window.
    pub fn lag(&mut self, window: Window, planned: Nanos, actual: Nanos) {
        if let Some(arrivals) = &mut self.arrivals
            && (window.contains(planned) || window.contains(actual))
        {
            arrivals.lag.record(actual.saturating_sub(planned));
        }
    }

    /// Records what a client is still waiting for when the trial ends.
    pub fn abandon(&mut self, client: &ClientState, window: Window, now: Nanos) {
        let in_time = |since: &Nanos| *since < window.closes;
        let (started, asked) = client.under_way(window);
        self.counts.requests += u64::from(client.in_unclocked_request.load(Ordering::Relaxed));
        if let Some(asked) = asked.filter(in_time) {
            self.acquire.record(now.saturating_sub(asked));
        }
        if let Some(started) = started.filter(in_time) {
            self.counts.unfinished += 1;
            self.cut_off
                .merge(&CutOff { requests: 1, shortest_ns: Some(now.saturating_sub(started)) });
            self.sample(client.kind.load(Ordering::Relaxed), now.saturating_sub(started), false);
            self.note_carried_in(window, started);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.counts += other.counts;
        self.left_out += other.left_out;
        self.edge_correction += other.edge_correction;
        self.held_ns += other.held_ns;
        self.acquire.merge(&other.acquire);
        self.succeeded.merge(&other.succeeded);
        self.unsuccessful.merge(&other.unsuccessful);
        self.by_request.iter_mut().zip(&other.by_request).for_each(|(own, other)| own.merge(other));
        other.failures.iter().for_each(|failure| failure.clone().add_to(&mut self.failures));
        if let (Some(own), Some(other)) = (&mut self.arrivals, &other.arrivals) {
            own.merge(other);
        }
        if let (Some(own), Some(other)) = (&mut self.steps, &other.steps) {
            own.merge(other);
        }
    }

    /// `begun` was counted as requests started, apart from their outcomes, so the two check each other.
    pub fn finish(mut self, window: Window, begun: u64) -> Measurement {
        self.counts.requests += begun.saturating_sub(self.left_out);
        let all_succeeded = self.unsuccessful.count() == 0 && self.failures.is_empty();
        let mut latency = self.unsuccessful;
        latency.merge(&self.succeeded);
        Measurement {
            counts: self.counts,
            cut_off: Some(self.cut_off),
            held_ns: self.steps.is_some().then_some(self.held_ns),
            acquire: self.acquire,
            latency,
            success_latency: (!all_succeeded).then_some(self.succeeded),
            by_request: self.by_request,
            failures: self.failures,
            arrivals: self.arrivals,
            series: self.steps.map(|steps| steps.finish(window)),
            ..Measurement::default()
        }
    }
}
