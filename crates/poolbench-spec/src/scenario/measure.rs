//! `[measure]` and `[limits]`: how long to look, and what counts as too slow.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Percent, Span};

const USUAL_PRECISION: f64 = 0.03;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Measure {
    /// Load that is not measured. Default: 200 ms, or longer until the figures are steady.
    pub warmup: Span,
    /// The measured window. Default: 1 s, or as long as the phases, faults or requests need.
    pub duration: Option<Span>,
    /// The longest that load goes on after the window, so that its last requests can end.
    /// Default: 1 s, or up to 60 s if the p99 would be cut off.
    pub cooldown: Span,
    /// Trials of each pool at each point. Default: 5, and more until `precision` is reached or
    /// `budget` is spent.
    pub rounds: u32,
    /// How closely the figures that decide the answer must be known. Default: "3%".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precision: Option<Percent>,
    /// The longest time to spend on the scenario, if 3 rounds fit in it. Default: 60 s, if 5 rounds
    /// fit; for a sweep, 270 s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Span>,
    /// The step of the time series, 250 µs or more. Default: a hundredth of the window.
    pub step: Option<Span>,
}

impl Default for Measure {
    fn default() -> Self {
        Self {
            warmup: Span::millis(200),
            duration: None,
            cooldown: Span::secs(1),
            rounds: 5,
            precision: None,
            budget: None,
            step: None,
        }
    }
}

impl Measure {
    /// As a share: 0.03 is 3%.
    pub fn precision(&self) -> f64 {
        self.precision.map_or(USUAL_PRECISION, Percent::share)
    }
}

/// A row that breaks one of these makes the run exit with status 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The pools that are held to the limits. Default: all.
    pub pools: Vec<String>,
    /// The fewest successes a second.
    pub per_second: Option<f64>,
    /// The longest median latency.
    pub p50: Option<Span>,
    pub p99: Option<Span>,
    pub p999: Option<Span>,
    /// The longest 99th percentile of the wait for a connection.
    pub acquire_p99: Option<Span>,
    /// The most timeouts, over all rounds.
    pub timeouts: Option<u64>,
    pub errors: Option<u64>,
    pub dropped: Option<u64>,
}

impl Limits {
    /// Whether a limit on a total would grow stricter with each further round.
    pub(crate) fn depend_on_rounds(&self) -> bool {
        [self.timeouts, self.errors, self.dropped].iter().any(|&most| most > Some(0))
    }
}
