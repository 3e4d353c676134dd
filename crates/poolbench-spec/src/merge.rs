//! Joins what was measured side by side: by threads, or by the instances of a fleet.

use crate::{Arrivals, BackendCounts, CutOff, Measurement, RequestStats, Series};

/// Known only if both are.
fn add(own: &mut Option<u64>, other: Option<u64>) {
    *own = own.zip(other).map(|(own, other)| own.saturating_add(other));
}

fn both<T, U>(own: &mut Option<T>, other: &Option<U>, merge: impl FnOnce(&mut T, &U)) {
    match (own.as_mut(), other) {
        (Some(own), Some(other)) => merge(own, other),
        _ => *own = None,
    }
}

impl Measurement {
    /// Adds another instance's measurement of the same window.
    pub fn merge(&mut self, other: &Self) {
        if self.success_latency.is_some() || other.success_latency.is_some() {
            self.success_latency = self.successes().cloned();
            both(&mut self.success_latency, &other.successes(), |own, other| own.merge(other));
        }
        self.window_ns = self.window_ns.max(other.window_ns);
        self.counts += other.counts;
        both(&mut self.work, &other.work, |own, other| *own += other);
        both(&mut self.cut_off, &other.cut_off, CutOff::merge);
        add(&mut self.held_ns, other.held_ns);
        self.completed_overall += other.completed_overall;
        self.acquire.merge(&other.acquire);
        self.latency.merge(&other.latency);
        both(&mut self.service, &other.service, |own, other| {
            own.clients += other.clients;
            own.sum_of_squares += other.sum_of_squares;
            own.least = own.least.min(other.least);
        });
        add(&mut self.cpu_ns, other.cpu_ns);
        self.peak_memory_bytes = self.peak_memory_bytes.max(other.peak_memory_bytes);
        self.backend.merge(&other.backend);
        self.by_request.iter_mut().zip(&other.by_request).for_each(|(own, other)| own.merge(other));
        other.failures.iter().for_each(|failure| failure.clone().add_to(&mut self.failures));
        both(&mut self.arrivals, &other.arrivals, Arrivals::merge);
        both(&mut self.series, &other.series, Series::merge);
        self.delay_error_p99_ns = self.delay_error_p99_ns.max(other.delay_error_p99_ns);
        self.delay_loss_ns = self.delay_loss_ns.max(other.delay_loss_ns);
        both(&mut self.delay_error_ns, &other.delay_error_ns, |own, other| *own = own.max(*other));
        self.sequence_used = self.sequence_used.max(other.sequence_used);
    }
}

impl BackendCounts {
    /// The peak is the sum of the instances' peaks, which need not have come together.
    fn merge(&mut self, other: &Self) {
        add(&mut self.opened, other.opened);
        add(&mut self.closed, other.closed);
        add(&mut self.peak_open, other.peak_open);
        add(&mut self.round_trips, other.round_trips);
        add(&mut self.pings, other.pings);
        add(&mut self.prepares, other.prepares);
        add(&mut self.nested_begins, other.nested_begins);
    }
}

impl RequestStats {
    pub fn merge(&mut self, other: &Self) {
        self.completed = self.completed.saturating_add(other.completed);
        self.failed = self.failed.saturating_add(other.failed);
        add(&mut self.rows, other.rows);
        both(&mut self.latency, &other.latency, |own, other| own.merge(other));
    }
}

impl Arrivals {
    pub fn merge(&mut self, other: &Self) {
        self.offered = self.offered.saturating_add(other.offered);
        self.lag.merge(&other.lag);
        self.backlog_at_start = self.backlog_at_start.saturating_add(other.backlog_at_start);
    }
}

impl Series {
    fn merge(&mut self, other: &Self) {
        let join = |own: &mut Vec<u64>, other: &[u64], join: fn(u64, u64) -> u64| {
            own.resize(own.len().max(other.len()), 0);
            own.iter_mut().zip(other).for_each(|(own, &other)| *own = join(*own, other));
        };
        join(&mut self.completed, &other.completed, u64::saturating_add);
        join(&mut self.failed, &other.failed, u64::saturating_add);
        join(&mut self.latency_sum_us, &other.latency_sum_us, u64::saturating_add);
        join(&mut self.latency_max_us, &other.latency_max_us, u64::max);
        join(&mut self.open, &other.open, u64::saturating_add);
        join(&mut self.in_use, &other.in_use, u64::saturating_add);
        join(&mut self.waiting, &other.waiting, u64::saturating_add);
    }
}
