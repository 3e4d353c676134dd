//! `[backend]`: what connections talk to.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{DatabaseUrl, Delay, Span};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum BackendKind {
    /// Does nothing, at once.
    Null,
    /// A queueing model of a database.
    Sim,
    Postgres,
    Mysql,
}

impl BackendKind {
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    pub fn is_real(self) -> bool {
        match self {
            Self::Postgres | Self::Mysql => true,
            Self::Null | Self::Sim => false,
        }
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BackendSettings {
    pub kind: BackendKind,
    /// A real database. `--url` and `POOLBENCH_URL` take its place.
    pub url: Option<DatabaseUrl>,
    /// SQL to run once on a real database, before the first trial. It needs `--allow-writes`.
    /// A table named `{scratch}.NAME` goes into a new schema, which is dropped at the end.
    pub setup: Vec<String>,
    /// Set on a real database's server, for each statement.
    pub statement_timeout: Span,
    /// The time to connect. On `sim`, 5 ms by default; on a real database, added by the proxy.
    pub connect: Option<Delay>,
    /// Paid by each statement, prepare and ping. On `sim`, 200 µs by default; on a real
    /// database, added by the proxy.
    pub round_trip: Option<Delay>,
    /// Further connects are refused, as PostgreSQL refuses them.
    pub max_connections: Option<u32>,
    /// `sim`: the server's cores.
    pub cores: u32,
    /// `sim`: the server's disks.
    pub disks: u32,
    /// `sim`: each statement's time on one of the cores.
    pub cpu: Delay,
    /// `sim`: each statement's time on one of the disks.
    pub io: Delay,
    /// `sim`: the time on a core to parse and plan a statement that is not yet prepared.
    pub parse: Delay,
    /// `sim`: extra CPU cost as active statements outnumber the cores.
    pub crowding: f64,
}

impl Default for BackendSettings {
    fn default() -> Self {
        Self {
            kind: BackendKind::Sim,
            url: None,
            setup: Vec::new(),
            statement_timeout: Span::secs(30),
            connect: None,
            round_trip: None,
            max_connections: None,
            cores: 4,
            disks: 1,
            cpu: Delay::Exponential(Span::millis(2)),
            io: Delay::Exponential(Span::micros(400)),
            parse: Delay::ZERO,
            crowding: 0.0,
        }
    }
}

impl BackendSettings {
    /// The time that `sim` takes to connect, or that the proxy adds.
    pub fn connect_delay(&self) -> Delay {
        self.connect.unwrap_or(self.on_sim(Span::millis(5)))
    }

    /// The round trip of `sim`, or what the proxy adds to a real one.
    pub fn round_trip_delay(&self) -> Delay {
        self.round_trip.unwrap_or(self.on_sim(Span::micros(200)))
    }

    fn on_sim(&self, delay: Span) -> Delay {
        if self.kind == BackendKind::Sim { Delay::Fixed(delay) } else { Delay::ZERO }
    }
}
