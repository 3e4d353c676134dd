//! What a sweep over pool sizes was asked, and what it saves beside its trials.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Point, Scenario, Span};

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
    /// The most connections that the user allows on the server, over all instances.
    pub max_connections: Option<u32>,
    /// Whether no pool was named, so that one size is wanted for the pools in common use.
    pub usual_pools: bool,
}

impl Sweep {
    pub const SIZE_PARAM: &str = "pool.max_size";
    pub const RATE_PARAM: &str = "load.rate";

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
        let added = [Self::SIZE_PARAM, Self::RATE_PARAM];
        params.retain(|key, _| !added.contains(&key.as_str()));
        params
    }
}

/// What a sweep ran a point for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SweepPhase {
    /// One client on one connection, which gives the rules their inputs.
    SingleClient,
    /// Short trials that only choose sizes, in batches numbered from 1.
    Scouting(u64),
    /// With enough clients to keep the largest size full.
    Saturated,
    /// At the goal's rate.
    AtRate,
}

impl SweepPhase {
    /// Whether it only prepares the trials that give the answer.
    pub fn is_preparation(self) -> bool {
        matches!(self, Self::SingleClient | Self::Scouting(_))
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
    /// From a further pass that is not timed, after the first round.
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
