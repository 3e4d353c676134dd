//! `[[fault]]`: what goes wrong, and when.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub kind: FaultKind,
    /// From the start of the measured window.
    #[serde(default)]
    pub at: Span,
    /// A `reset` or `read-only` needs none, and then happens once. A `schema-change` has none.
    #[serde(default)]
    pub lasts: Span,
    /// `slow-connect`: how much longer a connect takes. Default: until the fault ends.
    pub delay: Option<Span>,
    /// `limit`: the most connections that the server accepts.
    pub max_connections: Option<u32>,
}

impl Fault {
    pub fn ends(&self) -> Duration {
        self.at.0 + self.lasts.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    /// Holds traffic, and then delivers it.
    Stall,
    /// Turns away new connections.
    Refuse,
    /// Closes each connection that is open, or opened while it lasts.
    Reset,
    /// Silences for ever each connection that is open, or opened while it lasts.
    Blackhole,
    /// Delays new connections.
    SlowConnect,
    /// Turns away new connections beyond `max_connections`.
    Limit,
    /// Turns away new connections as if their password were wrong.
    WrongPassword,
    /// Refuses writes for ever on each connection that is open, or opened while it lasts.
    ReadOnly,
    /// Makes every statement that is prepared by then stale.
    SchemaChange,
}

impl FaultKind {
    /// These need PostgreSQL, and a proxy that can read its statements.
    pub fn fails_statements(self) -> bool {
        matches!(self, Self::ReadOnly | Self::SchemaChange)
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
