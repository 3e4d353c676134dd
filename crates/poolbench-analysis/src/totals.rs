//! Sums over the trials of one row.

use poolbench_spec::{Counts, Failure, Latencies, Measurement, Service};

/// The measurements of one pool at one point.
pub(crate) struct Totals<'a>(pub Vec<&'a Measurement>);

impl Totals<'_> {
    pub fn counts(&self) -> Counts {
        self.0.iter().fold(Counts::default(), |mut total, trial| {
            total += trial.counts;
            total
        })
    }

    /// `None` if no trial measured it.
    pub fn sum(&self, figure: impl Fn(&Measurement) -> Option<u64>) -> Option<u64> {
        self.0.iter().filter_map(|trial| figure(trial)).reduce(u64::saturating_add)
    }

    pub fn largest(&self, figure: impl Fn(&Measurement) -> Option<u64>) -> Option<u64> {
        self.0.iter().filter_map(|trial| figure(trial)).max()
    }

    /// One sum over another, from the trials that measured both.
    pub fn quotient(&self, parts: impl Fn(&Measurement) -> Option<(f64, f64)>) -> Option<f64> {
        let parts = self.0.iter().filter_map(|trial| parts(trial));
        let (above, below) = parts.fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
        (below > 0.0).then(|| above / below)
    }

    pub fn mean(&self, figure: impl Fn(&Measurement) -> Option<f64>) -> Option<f64> {
        self.quotient(|trial| Some((figure(trial)?, 1.0)))
    }

    pub fn per_success(&self, figure: impl Fn(&Measurement) -> Option<u64>) -> Option<f64> {
        self.quotient(|trial| Some((figure(trial)? as f64, trial.counts.completed as f64)))
    }

    pub fn merged(&self, times: impl Fn(&Measurement) -> Option<&Latencies>) -> Latencies {
        let mut merged = Latencies::default();
        self.0.iter().filter_map(|trial| times(trial)).for_each(|times| merged.merge(times));
        merged
    }

    /// `None` if any trial had failures, and did not keep its successes apart.
    pub fn successes(&self) -> Option<Latencies> {
        let are_known = self.0.iter().all(|trial| trial.successes().is_some());
        are_known.then(|| self.merged(Measurement::successes))
    }

    /// The commonest cause first.
    pub fn failures(&self) -> Vec<Failure> {
        let mut all = Vec::new();
        for failure in self.0.iter().flat_map(|trial| &trial.failures) {
            failure.clone().add_to(&mut all);
        }
        all.sort_by_key(|failure| std::cmp::Reverse(failure.count));
        all
    }

    /// Jain's index. Clients differ between rounds, so each round has its own.
    pub fn fairness(&self) -> Option<f64> {
        self.mean(|trial| {
            let Service { clients, sum_of_squares, .. } = trial.service?;
            let spread = f64::from(clients) * sum_of_squares;
            (spread > 0.0).then(|| ((trial.counts.completed as f64).powi(2) / spread).min(1.0))
        })
    }

    pub fn least_served_share(&self) -> Option<f64> {
        let share = self.quotient(|trial| {
            let Service { clients, least, .. } = trial.service?;
            Some((least as f64 * f64::from(clients), trial.counts.completed as f64))
        });
        share.map(|share| share.min(1.0))
    }

    /// What an open loop counted, for each second of the window.
    pub fn arrival_rate(&self, count: impl Fn(&Measurement, u64, u64) -> f64) -> Option<f64> {
        self.quotient(|trial| {
            let arrivals = trial.arrivals.as_ref()?;
            let count = count(trial, arrivals.offered, arrivals.backlog_at_start);
            Some((count, seconds(trial)))
        })
    }

    /// Whether more requests were under way at the close than chance or a ramp would leave.
    pub fn backlog_grew(&self) -> bool {
        const SHARE_OF_OFFERED: f64 = 0.01;
        const DEVIATIONS: f64 = 4.0;
        let of_arrivals = |figure: fn(&poolbench_spec::Arrivals) -> u64| {
            self.sum(|trial| trial.arrivals.as_ref().map(figure)).map(|sum| sum as f64)
        };
        let offered = of_arrivals(|arrivals| arrivals.offered);
        let at_start = of_arrivals(|arrivals| arrivals.backlog_at_start);
        let at_close = self.counts().unfinished as f64;
        offered.zip(at_start).is_some_and(|(offered, at_start)| {
            let chance = DEVIATIONS * (at_start + at_close).sqrt();
            at_close - at_start > chance.max(SHARE_OF_OFFERED * offered)
        })
    }
}

/// The length of a trial's window.
pub(crate) fn seconds(trial: &Measurement) -> f64 {
    trial.window_ns as f64 / 1e9
}

/// Entry `n` is the sum of the first `n` counts.
pub(crate) fn running_sum(counts: &[u64]) -> Vec<f64> {
    let sums = counts.iter().scan(0.0, |sum, &count| {
        *sum += count as f64;
        Some(*sum)
    });
    std::iter::once(0.0).chain(sums).collect()
}
