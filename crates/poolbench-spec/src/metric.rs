//! The figures that pools are compared by, held to and quoted for.

use serde::{Deserialize, Serialize};

/// Times are in nanoseconds. A latency is of a whole request, and an acquire is its wait for a
/// connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    PerSecond,
    Timeouts,
    Errors,
    Dropped,
    AcquireMean,
    AcquireP50,
    AcquireP99,
    AcquireP999,
    AcquireMax,
    LatencyMean,
    LatencyP50,
    LatencyP99,
    LatencyP999,
    LatencyMax,
    /// The mean latency, less the mean wait for a connection.
    HeldMean,
    /// Until the last of a fixed number of requests has succeeded.
    TimeToServeAll,
    /// Connections at that moment.
    OpenWhenServed,
    /// Connections as the window closes.
    OpenAtEnd,
    /// From the end of the last fault to the next success.
    ServesAgain,
}

/// What a metric measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Rate,
    /// Added up over the rounds.
    Requests,
    Connections,
    Time,
}

impl Metric {
    pub fn quantity(self) -> Quantity {
        match self {
            Self::PerSecond => Quantity::Rate,
            Self::Timeouts | Self::Errors | Self::Dropped => Quantity::Requests,
            Self::OpenWhenServed | Self::OpenAtEnd => Quantity::Connections,
            Self::AcquireMean
            | Self::AcquireP50
            | Self::AcquireP99
            | Self::AcquireP999
            | Self::AcquireMax
            | Self::LatencyMean
            | Self::LatencyP50
            | Self::LatencyP99
            | Self::LatencyP999
            | Self::LatencyMax
            | Self::HeldMean
            | Self::TimeToServeAll
            | Self::ServesAgain => Quantity::Time,
        }
    }

    pub fn more_is_better(self) -> bool {
        self.quantity() == Quantity::Rate
    }
}
