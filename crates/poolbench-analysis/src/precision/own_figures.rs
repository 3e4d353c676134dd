//! How far a row's own throughput and p99 can be trusted.

use poolbench_spec::{Metric, Scenario};

use super::{LOOSER_FOR_P99, Margin};
use crate::Row;

pub(super) const OWN_FIGURES: [Metric; 2] = [Metric::PerSecond, Metric::LatencyP99];

/// `None` with one round.
pub(super) fn own_margin(scenario: &Scenario, row: &Row, metric: Metric) -> Option<Margin> {
    let mut reached = row.estimate(metric)?.margin()?;
    if metric == Metric::LatencyP99 {
        reached = reached.max(row.latency.sampling_margin(0.99)?);
    }
    Some(Margin { metric, reached, wanted: allowed(scenario, metric) })
}

fn allowed(scenario: &Scenario, metric: Metric) -> f64 {
    scenario.measure.precision() * if metric == Metric::LatencyP99 { LOOSER_FOR_P99 } else { 1.0 }
}

/// Whether the harness's own timers may have moved either figure by more than its precision. No
/// number of rounds takes that out.
pub(crate) fn is_off_by_timers(scenario: &Scenario, row: &Row) -> bool {
    OWN_FIGURES.into_iter().any(|metric| has_timer_error(scenario, row, metric))
}

fn has_timer_error(scenario: &Scenario, row: &Row, metric: Metric) -> bool {
    /// Timers that are late mean a busy machine, which loses about as much again between sleeps.
    const UNSEEN_LOSS: f64 = 2.0;
    let (error, time) = if metric == Metric::LatencyP99 {
        let lag = row.generator_lag_ns.map_or(0.0, |lag| lag.p99 as f64);
        (lag + row.delay_error_p99_ns.unwrap_or(0.0), row.latency_ns.map(|times| times.p99 as f64))
    } else {
        let loss = row.delay_loss_ns.filter(|_| !scenario.load.is_open()).unwrap_or(0.0);
        let think = scenario.load.think.mean().as_nanos() as f64;
        (UNSEEN_LOSS * loss, row.wait_and_rest_ns().map(|(_, rest)| rest + think))
    };
    error > 0.0 && time.is_some_and(|time| error > (time - error) * allowed(scenario, metric))
}

pub(crate) fn imprecise_figures(scenario: &Scenario, row: &Row) -> Vec<Metric> {
    let is_rough = |&metric: &Metric| {
        own_margin(scenario, row, metric).is_some_and(|margin| margin.reached > margin.wanted)
            || has_timer_error(scenario, row, metric)
    };
    OWN_FIGURES.into_iter().filter(is_rough).collect()
}
