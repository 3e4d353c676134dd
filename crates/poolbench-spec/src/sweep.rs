//! What a sweep over pool sizes was asked, and what it saves beside its trials.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{BackendSettings, Point, Scenario, Span};

/// The options of `poolbench sweep`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sweep {
    /// For each instance. If there are none, the sweep chooses them.
    pub sizes: Vec<u32>,
    pub cores: Option<u32>,
    pub disks: Option<u32>,
    /// The share of a connection's time in use that it spends off the server's cores.
    pub blocking: Option<f64>,
    pub goal: Option<Goal>,
    pub instances: Option<u32>,
    /// Whether the trials ran on other machines, whose cores are unknown.
    pub launched: bool,
    /// Filled in after the last trial.
    pub fits: Vec<ModelFit>,
}

impl Sweep {
    pub const SIZE_PARAM: &str = "pool.max_size";
    pub const RATE_PARAM: &str = "load.rate";
    /// Marks a point that serves only to choose sizes. Its value numbers the batch, and batch 0
    /// is one client alone on one connection.
    pub const SCOUT_PARAM: &str = "sweep.scout";

    /// The instances that sizes are given for. On `sim`, one pool stands for all of them.
    pub fn instances_in(&self, scenario: &Scenario) -> u32 {
        self.instances.unwrap_or(scenario.load.instances).max(1)
    }

    /// The most connections that the server has room for, if it has a limit.
    pub fn room_at(point: &Point) -> Option<u32> {
        let available = point.server.as_ref().map(|server| server.available_connections);
        available.into_iter().chain(point.scenario.backend.max_connections).min()
    }

    /// The point's place in the scenario's own matrix.
    pub fn place_of(point: &Point) -> IndexMap<String, Value> {
        let mut params = point.params.clone();
        let added = [Self::SIZE_PARAM, Self::RATE_PARAM, Self::SCOUT_PARAM];
        params.retain(|key, _| !added.contains(&key.as_str()));
        params
    }

    pub fn scouting_batch(point: &Point) -> Option<u64> {
        point.params.get(Self::SCOUT_PARAM)?.as_u64()
    }
}

/// A load to carry, and how quickly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    /// Requests a second, over all instances.
    pub rate: f64,
    pub p99: Span,
}

/// What the parent saw during a trial's window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watched {
    /// The cores that the parent kept busy, which is nearly all the proxy's work.
    pub parent_cores: f64,
    pub activity: Option<Activity>,
}

/// Samples of `pg_stat_activity`: how often one of our connections was found in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    /// On a core, or ready for one.
    pub running: u64,
    /// Waiting for another transaction's lock.
    pub locked: u64,
    /// Waiting for anything else inside the server, such as a disk or the log.
    pub waiting: u64,
    pub idle_in_transaction: u64,
    pub idle: u64,
}

/// The `sim` that comes closest to a real database's curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelFit {
    pub pool: String,
    pub params: IndexMap<String, Value>,
    pub cores: u32,
    /// The mean of an exponential time on a core, for a whole request.
    pub cpu: Span,
    /// The rest of a request's time, as a pure delay.
    pub round_trip: Span,
    pub crowding: f64,
    /// The root mean square of the model's relative errors.
    pub error: f64,
    pub curve: Vec<FittedSize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FittedSize {
    pub size: u32,
    pub per_second: f64,
    /// From the same model, with `crowding` at zero.
    pub per_second_uncrowded: f64,
}

/// Where cores×2+disks holds on `sim`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleMap {
    /// What each slice starts from.
    pub backend: BackendSettings,
    pub slices: Vec<MapSlice>,
}

/// Cores against one other quantity, with the rest held still.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MapSlice {
    pub varies: MapAxis,
    /// One row for each value of `varies`, and in it one cell for each count of cores.
    pub rows: Vec<Vec<MapCell>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MapAxis {
    RoundTrip,
    IoShare,
    Disks,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MapCell {
    pub cores: u32,
    pub disks: u32,
    /// Of a statement's time in the server, the share that is on a disk.
    pub io_share: f64,
    pub round_trip: Span,
    /// The size that the rule names.
    pub size: u32,
    pub share_of_peak: f64,
    /// The smallest size within 5% of the peak.
    pub needed: u32,
}
