//! A scenario, key by key. The doc comments here are also the JSON Schema's descriptions.

mod backend;
mod fault;
mod load;
mod measure;
mod param;
mod pool;
mod request;
mod scratch;
mod step;

use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use backend::{BackendKind, BackendSettings};
pub use fault::{Fault, FaultKind};
pub use load::{Branches, Burst, Load, Phase, Spacing};
pub use measure::{Limits, Measure};
pub use param::{Param, Scalar, ValueRange};
pub use pool::{Baseline, PoolSettings, Validate};
pub use request::Request;
pub use step::{Cost, Fan, FanOut, Prepare, Query, Step};

/// A poolbench scenario. Every key has a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    pub description: String,
    /// Pools and contestants to compare; by default, the usual ones for the backend.
    pub pools: Vec<String>,
    /// Whether bagpool was tuned on this scenario. Reports say so.
    pub bag_tuned: bool,
    /// Settings for every pool.
    pub pool: PoolSettings,
    /// Pools with settings of their own: `pool`, any key of `[pool]`, and the pool's native keys.
    pub contestant: IndexMap<String, IndexMap<String, Value>>,
    pub load: Load,
    pub backend: BackendSettings,
    /// Several make a weighted mix.
    #[serde(rename = "request")]
    pub requests: Vec<Request>,
    #[serde(rename = "fault")]
    pub faults: Vec<Fault>,
    pub measure: Measure,
    pub limits: Limits,
    /// Values to try for any key, named by its dotted path. Every combination runs.
    pub matrix: IndexMap<String, Value>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            description: String::new(),
            pools: Vec::new(),
            bag_tuned: false,
            pool: PoolSettings::default(),
            contestant: IndexMap::new(),
            load: Load::default(),
            backend: BackendSettings::default(),
            requests: vec![Request::default()],
            faults: Vec::new(),
            measure: Measure::default(),
            limits: Limits::default(),
            matrix: IndexMap::new(),
        }
    }
}

impl Scenario {
    /// The JSON Schema of a scenario file, for editors.
    pub fn json_schema() -> Value {
        schemars::schema_for!(Self).to_value()
    }

    /// Every step of every request, at every depth.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.requests.iter().flat_map(|request| Step::walk(&request.steps))
    }

    pub fn queries(&self) -> impl Iterator<Item = &Query> {
        self.steps().filter_map(Step::query)
    }

    pub fn for_each_query(&mut self, change: &impl Fn(&mut Query)) {
        fn visit(steps: &mut [Step], change: &impl Fn(&mut Query)) {
            for step in steps {
                if let Step::Query(query) = step {
                    change(query);
                }
                step.children_mut().iter_mut().for_each(|steps| visit(steps, change));
            }
        }
        self.requests.iter_mut().for_each(|request| visit(&mut request.steps, change));
    }

    /// Every parameter and request variable.
    pub fn params(&self) -> impl Iterator<Item = &Param> {
        let vars = self.requests.iter().flat_map(|request| request.vars.values());
        self.queries().flat_map(|query| &query.params).chain(vars)
    }

    /// The text of each query and each `sample`.
    pub fn request_sql(&self) -> impl Iterator<Item = &str> {
        let samples = self.params().filter_map(Param::sample);
        self.queries().map(|query| query.sql.as_str()).chain(samples)
    }

    /// The measured window. If the scenario gives none, it is long enough for what it describes.
    pub fn duration(&self) -> Duration {
        const USUAL: Duration = Duration::from_secs(1);
        const FOR_FIXED_REQUESTS: Duration = Duration::from_secs(60);
        let fault_ends = self.faults.iter().map(Fault::ends);
        let burst_starts = self.load.bursts.iter().map(|burst| burst.at.0);
        let last_event = fault_ends.chain(burst_starts).max().unwrap_or_default();
        match self.measure.duration {
            Some(duration) => duration.0,
            None if self.load.requests.is_some() => FOR_FIXED_REQUESTS,
            None if self.load.phases.is_empty() => last_event + USUAL,
            None => self.load.phases.iter().map(|phase| phase.lasts.0).sum(),
        }
    }

    /// Whether the window closes as soon as the clients have made their requests.
    pub fn ends_when_done(&self) -> bool {
        self.load.requests.is_some() && self.measure.duration.is_none()
    }

    /// The step of the time series.
    pub fn series_step(&self) -> Duration {
        let expected = if self.ends_when_done() { Duration::from_secs(2) } else { self.duration() };
        self.measure.step.map_or((expected / 100).max(Duration::from_millis(1)), |step| step.0)
    }

    /// Whether anything is set to happen at a given time, so that the window cannot be cut.
    pub fn has_timeline(&self) -> bool {
        !self.faults.is_empty()
            || !self.load.phases.is_empty()
            || !self.load.bursts.is_empty()
            || self.load.requests.is_some()
            || self.requests.iter().any(|request| request.from.or(request.until).is_some())
    }

    /// Whether requests are so short that reading a clock would slow them. Throughput is then
    /// counted in a pass without one, and times are taken in a second pass.
    pub fn counts_without_clock(&self) -> bool {
        self.backend.kind == BackendKind::Null
            && !self.load.is_open()
            && self.load.think.is_zero()
            && !self.has_timeline()
            && !self.has_deadlines()
            && self
                .steps()
                .all(|step| matches!(step, Step::Query(_) | Step::Yield | Step::Transaction(_)))
    }

    pub fn has_deadlines(&self) -> bool {
        self.load.deadline.is_some() || self.requests.iter().any(|kind| kind.deadline.is_some())
    }

    /// Whether a client may give up in the middle of a statement.
    pub fn cancels_requests(&self) -> bool {
        let is_race = |step: &Step| matches!(step, Step::FanOut(it) if it.fan == Fan::Race);
        self.has_deadlines() || self.steps().any(is_race)
    }

    /// Whether a real database is reached through the fault proxy.
    pub fn needs_proxy(&self) -> bool {
        let backend = &self.backend;
        let delays = [backend.connect, backend.round_trip];
        backend.kind.is_real()
            && (!self.faults.is_empty()
                || backend.max_connections.is_some()
                || delays.into_iter().flatten().any(|delay| !delay.is_zero()))
    }

    /// From the start of the warm-up to the close of the last pass.
    pub fn load_time(&self) -> Duration {
        let timed_pass =
            if self.counts_without_clock() { self.duration() / 2 } else { Duration::ZERO };
        self.measure.warmup.0 + self.duration() + timed_pass
    }
}
