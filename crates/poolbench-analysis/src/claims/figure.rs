//! The numbers that claims are about, read from single trials.

use std::collections::BTreeMap;

use poolbench_spec::{Fault, Figure, Measurement, RunResult, Scenario};

use crate::totals::seconds;
use crate::{Estimate, Row, Unit};

/// A figure in each round that measured it. What never happened takes an infinite time.
pub(super) type Rounds = BTreeMap<u32, f64>;

pub(super) fn by_round(result: &RunResult, row: &Row, figure: Figure) -> Rounds {
    let scenario = &result.points[row.point].scenario;
    let of_trial = |&trial: &usize| {
        let trial = &result.trials[trial];
        Some((trial.round, read(figure, scenario, trial.answer.measurement.as_ref()?)?))
    };
    row.trials.iter().filter_map(of_trial).collect()
}

/// The middle one of `values`, with the least and the greatest in place of an interval.
pub(super) fn spread(values: impl IntoIterator<Item = f64>) -> Option<Estimate> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let (&least, &greatest) = (values.first()?, values.last()?);
    let middle = values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]);
    let estimate = Estimate { value: middle, low: Some(least), high: Some(greatest) };
    values.iter().all(|value| !value.is_nan()).then_some(estimate)
}

/// A sound row's figure: the median of its rounds, with their least and greatest.
pub fn measured_figure(result: &RunResult, row: &Row, figure: Figure) -> Option<Estimate> {
    spread(by_round(result, row, figure).into_values()).filter(|_| row.is_ok())
}

fn read(figure: Figure, scenario: &Scenario, trial: &Measurement) -> Option<f64> {
    let Measurement { counts, acquire, latency, series, .. } = trial;
    let number = |count: u64| count as f64;
    match figure {
        Figure::PerSecond => Some(number(counts.completed) / seconds(trial)),
        Figure::Timeouts => Some(number(counts.timeouts)),
        Figure::AcquireMean => acquire.mean_ns(),
        Figure::AcquireP50 => acquire.quantile_ns(0.5).map(number),
        Figure::AcquireP99 => acquire.quantile_ns(0.99).map(number),
        Figure::AcquireP999 => acquire.quantile_ns(0.999).map(number),
        Figure::AcquireMax => acquire.max_ns().map(number),
        Figure::LatencyMean => latency.mean_ns(),
        Figure::LatencyMax => latency.max_ns().map(number),
        Figure::HeldMean => Some(latency.mean_ns()? - acquire.mean_ns()?),
        Figure::TimeToServeAll => {
            let all = u64::from(scenario.load.closed_clients()?) * scenario.load.requests?;
            Some(if counts.completed == all { number(trial.window_ns) } else { f64::INFINITY })
        }
        Figure::OpenWhenServed => {
            let series = series.as_ref()?;
            let last = series.completed.iter().rposition(|&completed| completed > 0)?;
            Some(number(series.open[last]))
        }
        Figure::OpenAtEnd => series.as_ref()?.open.last().copied().map(number),
        Figure::ServesAgain => {
            let series = series.as_ref()?;
            let back = scenario.faults.iter().map(Fault::ends).max()?.as_nanos() as f64;
            // A success counts as of the end of its step, so that this never flatters.
            let ends = (1..).map(|steps| f64::from(steps) * number(series.step.as_nanos()));
            let mut served = ends.zip(&series.completed).filter(|&(_, &completed)| completed > 0);
            Some(served.find(|&(end, _)| end > back).map_or(f64::INFINITY, |(end, _)| end - back))
        }
    }
}

pub fn figure_unit(figure: Figure) -> Unit {
    match figure {
        Figure::PerSecond => Unit::PerSecond,
        Figure::Timeouts | Figure::OpenWhenServed | Figure::OpenAtEnd => Unit::Number,
        _ => Unit::Nanos,
    }
}

pub(super) fn name(figure: Figure) -> &'static str {
    match figure {
        Figure::PerSecond => "throughput",
        Figure::Timeouts => "number of timeouts",
        Figure::AcquireMean => "mean wait",
        Figure::AcquireP50 => "median wait",
        Figure::AcquireP99 => "p99 wait",
        Figure::AcquireP999 => "p99.9 wait",
        Figure::AcquireMax => "longest wait",
        Figure::LatencyMean => "mean latency",
        Figure::LatencyMax => "longest request",
        Figure::HeldMean => "mean time with a connection",
        Figure::TimeToServeAll => "time to serve every request",
        Figure::OpenWhenServed => "number of connections at the last answer",
        Figure::OpenAtEnd => "number of connections at the end of the window",
        Figure::ServesAgain => "time from the end of the fault to the next success",
    }
}
