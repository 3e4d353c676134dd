//! How long after the last fault a pool serves as it did before the first.

use std::time::Duration;

use poolbench_spec::{Fault, Measurement, Scenario, Series};
use serde::Serialize;

use crate::totals::running_sum;

/// Recovery is judged over a stretch that should hold this many successes, so that chance does
/// not decide it.
const SUCCESSES_TO_JUDGE: f64 = 50.0;
const SHARE_OF_USUAL_RATE: f64 = 0.8;
const EXTRA_SHARE_FAILING: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Recovery {
    /// Rounds that show service before the first fault, and go on after the last.
    pub rounds: usize,
    /// Those in which the pool recovered before the window closed.
    pub recovered: usize,
    /// `None` if the median round never recovered.
    pub median_ns: Option<u64>,
    /// `None` if any round never recovered.
    pub longest_ns: Option<u64>,
}

impl Recovery {
    pub(crate) fn of(scenario: &Scenario, trials: &[&Measurement]) -> Option<Self> {
        let starts = scenario.faults.iter().map(|fault| fault.at.0).min()?;
        let ends = scenario.faults.iter().map(Fault::ends).max()?;
        let series = trials.iter().filter_map(|trial| trial.series.as_ref());
        let mut times: Vec<Option<u64>> = series
            .filter_map(|series| Some(Usual::before(starts, series)?.regained(ends, series)))
            .flatten()
            .collect();
        times.sort_by_key(|time| time.unwrap_or(u64::MAX));
        Some(Self {
            rounds: times.len(),
            recovered: times.iter().flatten().count(),
            longest_ns: *times.last()?,
            median_ns: times[times.len() / 2],
        })
    }
}

/// Service before the first fault, for each step.
struct Usual {
    completed: f64,
    failed: f64,
    most_waiting: u64,
}

impl Usual {
    fn before(fault: Duration, series: &Series) -> Option<Self> {
        let steps = fault.as_nanos().checked_div(series.step.0.as_nanos())? as usize;
        let completed = mean(series.completed.get(..steps)?);
        (completed > 0.0).then(|| Self {
            completed,
            failed: mean(&series.failed[..steps]),
            // The last of these samples is taken just as the fault begins.
            most_waiting: series.waiting[..steps - 1].iter().copied().max().unwrap_or(u64::MAX),
        })
    }

    /// `None` if too little of the window is left to tell, and `Some(None)` if it never was.
    fn regained(&self, fault_ends: Duration, series: &Series) -> Option<Option<u64>> {
        let (step_ns, ends_ns) = (series.step.as_nanos(), fault_ends.as_nanos() as u64);
        let first = ends_ns.div_ceil(step_ns) as usize;
        let left = series.completed.len().checked_sub(first).filter(|&left| left > 0)?;
        let stretch = ((SUCCESSES_TO_JUDGE / self.completed).ceil() as usize).min(left.div_ceil(2));
        let (completed, failed) = (running_sum(&series.completed), running_sum(&series.failed));
        let is_usual = |&start: &usize| {
            let per_step = |sums: &[f64]| (sums[start + stretch] - sums[start]) / stretch as f64;
            series.completed[start] > 0
                && series.waiting[start] <= self.most_waiting
                && per_step(&completed) >= SHARE_OF_USUAL_RATE * self.completed
                && per_step(&failed) <= self.failed + EXTRA_SHARE_FAILING * self.completed
        };
        let start = (first..=series.completed.len() - stretch).find(is_usual);
        Some(start.map(|start| (start as u64).saturating_mul(step_ns) - ends_ns))
    }
}

fn mean(counts: &[u64]) -> f64 {
    counts.iter().map(|&count| count as f64).sum::<f64>() / counts.len() as f64
}
