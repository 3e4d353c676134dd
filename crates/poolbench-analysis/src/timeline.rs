//! A row's time series, averaged over its rounds.

use std::ops::Range;

use poolbench_spec::{RunResult, Series};

use crate::Row;

#[derive(Clone, Debug, PartialEq)]
pub struct RowTimeline {
    pub moments: Vec<Moment>,
}

/// One step of the window, or several neighbours taken together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// Its middle, from the start of the window.
    pub at_ns: f64,
    pub per_second: f64,
    pub failed_per_second: f64,
    /// Of the successes, if there were any.
    pub latency_mean_ns: Option<f64>,
    /// Of any request of any round, if one ended.
    pub latency_max_ns: Option<f64>,
    pub in_use: f64,
    pub idle: f64,
    pub waiting: f64,
}

impl RowTimeline {
    /// Joins neighbouring steps until there are no more than `most_moments`.
    pub fn of(result: &RunResult, row: &Row, most_moments: usize) -> Option<Self> {
        let measured = row.trials.iter().map(|&trial| &result.trials[trial].answer.measurement);
        let mut rounds: Vec<&Series> =
            measured.filter_map(|measured| measured.as_ref()?.series.as_ref()).collect();
        let step = rounds.last()?.step;
        rounds.retain(|series| series.step == step && !step.0.is_zero());
        let steps = rounds.iter().map(|series| series.completed.len()).max()?;
        let joined = steps.div_ceil(most_moments).max(1);
        let spans = (0..steps).step_by(joined).map(|start| start..steps.min(start + joined));
        let moments = spans.map(|span| Moment::over(&rounds, span, step.as_nanos() as f64));
        Some(Self { moments: moments.collect() })
    }
}

impl Moment {
    fn over(rounds: &[&Series], span: Range<usize>, step_ns: f64) -> Self {
        // A round that closed early has no say in the later steps.
        let values = |list: fn(&Series) -> &Vec<u64>| {
            let span = span.clone();
            let lists = rounds.iter().map(move |series| list(series));
            lists
                .flat_map(move |list| span.clone().filter_map(|step| Some(*list.get(step)? as f64)))
        };
        let samples = values(|series| &series.completed).count() as f64;
        let mean = |list| values(list).sum::<f64>() / samples;
        let (completed, failed) = (mean(|series| &series.completed), mean(|series| &series.failed));
        let longest_us = values(|series| &series.latency_max_us).fold(0.0, f64::max);
        let in_use = mean(|series| &series.in_use);
        Self {
            at_ns: (span.start + span.end) as f64 / 2.0 * step_ns,
            per_second: completed / step_ns * 1e9,
            failed_per_second: failed / step_ns * 1e9,
            latency_mean_ns: (completed > 0.0)
                .then(|| mean(|series| &series.latency_sum_us) * 1e3 / completed),
            latency_max_ns: (completed + failed > 0.0).then_some(longest_us * 1e3),
            in_use,
            idle: (mean(|series| &series.open) - in_use).max(0.0),
            waiting: mean(|series| &series.waiting),
        }
    }
}
