//! The behaviours that `poolbench check` looks at. Each has a scenario in `scenarios/checks/`.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::BackendKind;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, VariantArray,
)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    MaxSize,
    LentOnce,
    Cancellation,
    WakesWaiters,
    NestedAcquire,
    NoStarvation,
    NoSpinning,
    OverloadGoodput,
    OutageTimeout,
    OutageRecovery,
    SilentTimeout,
    SilentRecovery,
    HungConnect,
    WrongPassword,
    DeadNotLent,
    DeadIdle,
    ReadOnlyFailover,
    StalePlan,
    OpenTransaction,
    SessionSettings,
    UnfinishedQuery,
    BusyLifetime,
    LifetimeSpread,
    Shrinks,
    SteadyMinimum,
}

impl Check {
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// The name of its built-in scenario.
    pub fn scenario(self) -> String {
        format!("checks/{self}")
    }

    pub fn runs_on(self, backend: BackendKind) -> bool {
        use BackendKind::{Null, Postgres, Sim};
        match self {
            // These need exact counts of connections or of CPU time.
            Self::MaxSize | Self::LifetimeSpread | Self::NoSpinning => backend == Sim,
            // On a real server it would be a storm of abandoned connects.
            Self::Cancellation => backend == Sim,
            Self::SessionSettings | Self::UnfinishedQuery => backend == Postgres,
            Self::ReadOnlyFailover | Self::StalePlan => backend == Postgres,
            Self::LentOnce | Self::OpenTransaction => matches!(backend, Sim | Postgres),
            _ => backend != Null,
        }
    }

    /// Whether the proxy must read its statements, which TLS would hide.
    pub fn needs_plain_text(self) -> bool {
        matches!(self, Self::ReadOnlyFailover | Self::StalePlan)
    }

    /// The common settings without which a pool cannot be held to it.
    pub fn needs(self) -> &'static [&'static str] {
        match self {
            Self::NestedAcquire | Self::OutageTimeout | Self::HungConnect => &["acquire_timeout"],
            Self::SilentTimeout | Self::SilentRecovery => &["acquire_timeout", "validate"],
            Self::DeadNotLent => &["validate"],
            Self::DeadIdle => &["keepalive"],
            Self::BusyLifetime | Self::LifetimeSpread => &["max_lifetime"],
            Self::Shrinks => &["idle_timeout"],
            Self::SteadyMinimum => &["min_idle", "idle_timeout"],
            _ => &[],
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
