//! One trial, as the rules read it.

use std::time::Duration;

use poolbench_spec::{Failure, Measurement, PoolSettings, RequestStats, Scenario, Series, Stage};

/// How much of the window's end shows the state in which the pool was left.
const ENDING: Duration = Duration::from_secs(1);

pub(super) struct CheckInput<'a> {
    pub scenario: &'a Scenario,
    pub settings: &'a PoolSettings,
    pub measured: &'a Measurement,
}

impl CheckInput<'_> {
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

    /// The most connections that were lent at once in the last second.
    pub fn most_lent_at_the_end(&self) -> Option<u64> {
        self.ending(|series| &series.in_use)?.iter().copied().max()
    }

    /// Whether the pool lends poolbench's own connections, whose round trips the backend counts.
    pub fn is_generic(&self) -> bool {
        self.measured.backend.round_trips.is_some()
    }
}
