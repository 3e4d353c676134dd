//! Times that are only lower bounds, because the trial ended before their requests did.

use poolbench_spec::{CutOff, Latencies, Scenario, Trial};

use crate::timing::timing_of;

/// Fewer cut-off requests than this share of those above a percentile move it by under a bucket
/// or two, however long they take.
const NOTABLE_SHARE: f64 = 0.1;
/// A percentile is known to within its bucket.
const BUCKET: f64 = 1.01;

/// A runner need not report it. Then any unfinished request that lasted a cool-down may be one.
pub(crate) fn of_trial(scenario: &Scenario, trial: &Trial) -> CutOff {
    let Some(measured) = &trial.answer.measurement else { return CutOff::default() };
    measured.cut_off.unwrap_or_else(|| {
        let cooldown = timing_of(scenario, trial).cooldown.as_nanos();
        let is_long = measured.latency.max_ns() >= Some(cooldown) && scenario.faults.is_empty();
        let long = if is_long {
            measured.latency.histogram().count_between(cooldown, u64::MAX)
        } else {
            0
        };
        CutOff {
            requests: long.min(measured.counts.unfinished),
            shortest_ns: is_long.then_some(cooldown),
        }
    })
}

/// Whether that quantile of `times` would be higher if every request had been followed to its end.
pub(crate) fn reaches(cut_off: CutOff, times: &Latencies, quantile: f64) -> bool {
    let above = (1.0 - quantile) * times.count() as f64;
    let Some((shortest, value)) = cut_off.shortest_ns.zip(times.quantile_ns(quantile)) else {
        return false;
    };
    cut_off.requests as f64 > NOTABLE_SHARE * above && shortest as f64 <= value as f64 * BUCKET
}
