//! `[load]`: who makes requests, and when.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Delay, Span};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Load {
    /// A closed loop: each client makes a request, thinks, and makes the next. Default: 64.
    pub clients: Option<u32>,
    pub think: Delay,
    /// Each client makes this many requests, all starting as the window opens, and stops.
    pub requests: Option<u64>,
    /// Each client borrows once, and runs all its requests on that connection.
    pub keep_connection: bool,
    /// An open loop: requests a second, in total, however long they take.
    pub rate: Option<f64>,
    /// An open loop whose rate changes.
    pub phases: Vec<Phase>,
    /// Requests that arrive at one moment, on top of any rate.
    pub bursts: Vec<Burst>,
    pub arrivals: Spacing,
    /// The most requests under way in an open loop. Further ones are dropped, and counted.
    pub backlog: u32,
    /// The threads that serve an open loop on a blocking pool.
    pub request_threads: u32,
    /// Cancels a request, wherever it is, this long after its start.
    pub deadline: Option<Delay>,
    /// Runs only the request of this name. In a matrix, it compares requests in place of mixing them.
    pub only: Option<String>,
    /// Async worker threads. Default: the machine's cores.
    pub threads: Option<u32>,
    /// What runs the branches of `all` and `race` steps.
    pub branches: Branches,
    /// How many workers run branches, unless they are tasks. Default: the machine's cores.
    pub workers: Option<u32>,
    /// Application instances, each with its own pool. They share the clients or the rate.
    pub instances: u32,
}

impl Default for Load {
    fn default() -> Self {
        Self {
            clients: None,
            think: Delay::ZERO,
            requests: None,
            keep_connection: false,
            rate: None,
            phases: Vec::new(),
            bursts: Vec::new(),
            arrivals: Spacing::Poisson,
            backlog: 10_000,
            request_threads: 200,
            deadline: None,
            only: None,
            threads: None,
            branches: Branches::Tasks,
            workers: None,
            instances: 1,
        }
    }
}

impl Load {
    pub const DEFAULT_CLIENTS: u32 = 64;

    pub fn is_open(&self) -> bool {
        self.rate.is_some() || !self.phases.is_empty() || !self.bursts.is_empty()
    }

    /// One instance's part of `total`.
    pub fn share_of(&self, instance: u32, total: u32) -> u32 {
        total / self.instances + u32::from(instance < total % self.instances)
    }

    /// The clients of a closed loop, over all instances.
    pub fn closed_clients(&self) -> Option<u32> {
        (!self.is_open()).then(|| self.clients.unwrap_or(Self::DEFAULT_CLIENTS))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Phase {
    pub rate: f64,
    /// Ramps evenly from `rate` to this.
    pub to: Option<f64>,
    pub lasts: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Burst {
    /// From the start of the measured window.
    #[serde(default)]
    pub at: Span,
    pub requests: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Spacing {
    Even,
    Poisson,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Branches {
    /// A new task for each branch; with a blocking pool, a new thread.
    Tasks,
    /// A fixed set of threads, with a queue.
    Queue,
    /// A fixed set of threads with no queue: when all are busy, the caller runs the branch.
    CallerRuns,
}
