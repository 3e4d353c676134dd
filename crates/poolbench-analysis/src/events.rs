//! Figures of the one event that a trial follows: a burst of requests, or a fault.

use poolbench_spec::{Fault, Measurement, Scenario, Series};

/// What never happened took an infinite time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Events {
    pub time_to_serve_all_ns: Option<f64>,
    pub open_when_served: Option<f64>,
    pub open_at_end: Option<f64>,
    pub serves_again_ns: Option<f64>,
}

impl Events {
    pub fn of(scenario: &Scenario, trial: &Measurement) -> Self {
        let series = trial.series.as_ref();
        Self {
            time_to_serve_all_ns: time_to_serve_all(scenario, trial),
            open_when_served: series.and_then(open_when_served),
            open_at_end: series.and_then(|series| Some(*series.open.last()? as f64)),
            serves_again_ns: series.and_then(|series| serves_again(scenario, series)),
        }
    }
}

fn time_to_serve_all(scenario: &Scenario, trial: &Measurement) -> Option<f64> {
    let all = u64::from(scenario.load.closed_clients()?).saturating_mul(scenario.load.requests?);
    Some(if trial.counts.completed == all { trial.window_ns as f64 } else { f64::INFINITY })
}

fn open_when_served(series: &Series) -> Option<f64> {
    let last = series.completed.iter().rposition(|&completed| completed > 0)?;
    Some(*series.open.get(last)? as f64)
}

fn serves_again(scenario: &Scenario, series: &Series) -> Option<f64> {
    let back = scenario.faults.iter().map(Fault::ends).max()?.as_nanos() as f64;
    // A success counts as of the end of its step, so that this never flatters.
    let ends = (1..).map(|steps| f64::from(steps) * series.step.as_nanos() as f64);
    let mut served = ends.zip(&series.completed).filter(|&(_, &completed)| completed > 0);
    Some(served.find(|&(end, _)| end > back).map_or(f64::INFINITY, |(end, _)| end - back))
}
