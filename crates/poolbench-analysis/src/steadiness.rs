//! Whether a window shows a running service, or one that is still warming up.

use poolbench_spec::{BackendKind, Measurement, PoolSettings, Prepare, Scenario, Series};

const BLOCKS: usize = 10;
/// The first blocks are compared with the last ones, and those between are left out.
const FIRST_BLOCKS: usize = 2;
const LAST_BLOCKS: usize = 6;
const FEWEST_IN_BLOCK: u64 = 3;
/// In a shorter window, a block is no longer than a turn on a busy core.
const SHORTEST_WINDOW_NS: u64 = 200_000_000;
/// A change must be this many times the noise between blocks, and by at least this factor.
const DEVIATIONS: f64 = 5.0;
const LEAST_CHANGE: f64 = 1.15;
/// With more first uses of a statement than this for each request, they reach the p99.
const MOST_PREPARES: f64 = 0.005;

pub(crate) fn is_still_changing(
    scenario: &Scenario,
    settings: &PoolSettings,
    trial: &Measurement,
) -> bool {
    // An open loop's latency rises under overload, which has a warning of its own.
    let counts = |change: f64| change < 0.0 || !scenario.load.is_open();
    let series = trial.series.as_ref().filter(|_| trial.window_ns >= SHORTEST_WINDOW_NS);
    !scenario.has_timeline()
        && (series.and_then(latency_trend).is_some_and(counts)
            || still_prepares(scenario, settings, trial))
}

/// The statements that each connection comes to keep.
pub(crate) fn cached_statements(scenario: &Scenario) -> u64 {
    let cached = scenario.queries().filter(|query| query.prepare == Prepare::Cached);
    cached.map(|query| u64::from(query.variants)).sum()
}

/// Where all statements fit in the cache and connections last, a running service prepares none.
fn still_prepares(scenario: &Scenario, settings: &PoolSettings, trial: &Measurement) -> bool {
    let room = settings.statement_cache.unwrap_or(PoolSettings::EQUAL_STATEMENT_CACHE);
    let costs_time = scenario.backend.kind != BackendKind::Sim || !scenario.backend.parse.is_zero();
    costs_time
        && cached_statements(scenario) <= room.into()
        && scenario.queries().all(|query| query.prepare != Prepare::EachTime)
        && trial.backend.closed == Some(0)
        && trial.backend.prepares.unwrap_or(0) as f64 > MOST_PREPARES * trial.counts.requests as f64
}

/// The logarithm of the factor by which the mean latency changed, if that is more than noise.
fn latency_trend(series: &Series) -> Option<f64> {
    let steps = series.completed.len();
    let block = |index: usize| {
        let sum = |list: &[u64]| {
            let part = list.get(index * steps / BLOCKS..(index + 1) * steps / BLOCKS);
            part.into_iter().flatten().copied().fold(0, u64::saturating_add)
        };
        let (completed, latency) = (sum(&series.completed), sum(&series.latency_sum_us));
        (completed >= FEWEST_IN_BLOCK && latency > 0)
            .then(|| (latency as f64 / completed as f64).ln())
    };
    let logs: Vec<f64> = (0..BLOCKS).map(block).collect::<Option<_>>()?;
    let (first, last) = (&logs[..FIRST_BLOCKS], &logs[BLOCKS - LAST_BLOCKS..]);
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    // From the steps between neighbours, since the trend itself would widen a plain deviation.
    let squares: Vec<f64> = last.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).collect();
    let weight = 1.0 / FIRST_BLOCKS as f64 + 1.0 / LAST_BLOCKS as f64;
    let noise = (mean(&squares) / 2.0 * weight).sqrt();
    let change = mean(last) - mean(first);
    (change.abs() > (DEVIATIONS * noise).max(LEAST_CHANGE.ln())).then_some(change)
}
