//! One trial, as the rules read it.

use std::time::Duration;

use poolbench_spec::{Failure, Measurement, PoolSettings, RequestStats, Scenario, Series, Stage};

use crate::Unit;

/// How much of the window's end shows the state in which the pool was left.
const ENDING: Duration = Duration::from_secs(1);

pub(super) struct Seen<'a> {
    pub scenario: &'a Scenario,
    pub settings: &'a PoolSettings,
    pub measured: &'a Measurement,
}

impl Seen<'_> {
    pub fn max_size(&self) -> Option<u64> {
        self.settings.max_size.map(u64::from)
    }

    pub fn window(&self) -> Duration {
        self.scenario.duration()
    }

    /// Waits that had not ended count as far as they had got.
    pub fn longest_wait(&self) -> Option<Duration> {
        self.measured.acquire.max_ns().map(Duration::from_nanos)
    }

    pub fn request(&self, name: &str) -> Option<&RequestStats> {
        let index = self.scenario.requests.iter().position(|request| request.name == name)?;
        self.measured.by_request.get(index)
    }

    pub fn failures(&self, stage: Stage) -> impl Iterator<Item = &Failure> {
        self.measured.failures.iter().filter(move |failure| failure.stage == stage)
    }

    /// The steps of one time series that fall in the last second.
    pub fn ending(&self, list: fn(&Series) -> &Vec<u64>) -> Option<&[u64]> {
        let series = self.measured.series.as_ref()?;
        let steps = ENDING.as_nanos().checked_div(series.step.0.as_nanos())?.max(1) as usize;
        list(series).rchunks(steps).next()
    }

    /// Whether callers who want more than the whole pool got all of it, with the evidence.
    pub fn full_strength(&self) -> Option<(bool, String)> {
        let (most, size) = (*self.ending(|series| &series.in_use)?.iter().max()?, self.max_size()?);
        Some((most >= size, format!("it lent {most} of its {size} connections at once")))
    }
}

pub(super) fn time(duration: Duration) -> String {
    Unit::Nanos.format(duration.as_nanos() as f64)
}
