//! The messages between poolbench and a trial's process; `docs/runners.md` gives their order.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Entrant, Measurement, Scalar, Scenario, Secret, Span};

/// The version of these messages.
pub const PROTOCOL: u32 = 1;

/// The line that poolbench writes to start a trial that is ready.
pub const GO: &str = "\"go\"";

/// How the reason of a crashed trial begins if its pool never came to be.
pub const NOT_BUILT: &str = "the pool could not be built";

/// The first line on a trial's standard input. It has no `Debug`, since it holds a password.
#[derive(Clone, Serialize, Deserialize)]
pub struct TrialRequest {
    pub protocol: u32,
    /// The pool to run, with its settings.
    pub entrant: Entrant,
    /// One matrix point, with every default filled in.
    pub scenario: Scenario,
    pub seed: u64,
    pub target: Option<Target>,
    /// Which of `scenario.load.instances` this is, from 0.
    pub instance: u32,
    /// How many values earlier trials took from each `sequence` parameter.
    pub sequence_offset: u64,
}

/// The real database of a trial, and what was learnt from it before the run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    /// With its password.
    #[serde(serialize_with = "Secret::send")]
    pub url: Secret,
    /// If given, connect to this loopback port in place of the URL's address.
    pub proxy_port: Option<u16>,
    /// Whether sessions may write. If not, they are made read-only on the server.
    pub writable: bool,
    /// Whether a pooler such as PgBouncer is in between. Sessions then get no settings, since a
    /// pooler refuses them at start-up, and would pass a later `SET` on to its other clients.
    #[serde(default)]
    pub behind_pooler: bool,
    /// Marks each session as this trial's, so that poolbench can end those and no others.
    #[serde(default)]
    pub session_name: Option<String>,
    /// PostgreSQL's `client_connection_check_interval`, if the server takes one.
    #[serde(default)]
    pub client_check_interval: Option<Span>,
    /// The most sessions that this instance may have on the server, counting those that it has
    /// closed in the middle of a statement. Given only if the scenario cancels requests.
    #[serde(default)]
    pub max_sessions: Option<u32>,
    /// The server's type for each parameter (an OID, on PostgreSQL), by SQL text.
    pub parameter_types: IndexMap<String, Vec<u32>>,
    /// The values of each `sample` parameter, by its SQL text.
    pub samples: IndexMap<String, Vec<Scalar>>,
}

/// A line on a trial's standard output.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialMessage {
    /// The pool is built and filled, and the clients wait for [`GO`].
    Ready,
    Answer(Box<Answer>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// The pool cannot run this scenario.
    Unsupported,
    /// The harness, not the pool, made the figures wrong.
    Invalid,
    Hung,
    Crashed,
}

/// How a trial ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub status: Status,
    /// Why the status is not `ok`.
    pub reason: Option<String>,
    /// The settings that the pool really ran with.
    #[serde(default)]
    pub settings: IndexMap<String, String>,
    /// Settings that were asked for, and that the pool lacks.
    #[serde(default)]
    pub unsupported_settings: Vec<String>,
    pub measurement: Option<Measurement>,
}

impl Answer {
    /// A trial that measured nothing.
    pub fn failed(status: Status, reason: impl Into<String>) -> Self {
        Self {
            status,
            reason: Some(reason.into()),
            settings: IndexMap::new(),
            unsupported_settings: Vec::new(),
            measurement: None,
        }
    }
}
