//! How long each part of a trial lasts, and which parts the run may lengthen.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Scenario, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    pub warmup: Span,
    pub duration: Span,
    pub cooldown: Span,
}

impl Timing {
    pub fn of(scenario: &Scenario) -> Self {
        let (warmup, cooldown) = (scenario.measure.warmup, scenario.measure.cooldown);
        Self { warmup, duration: Span(scenario.duration()), cooldown }
    }

    /// The longer of each part.
    pub fn max(self, other: Self) -> Self {
        Self {
            warmup: self.warmup.max(other.warmup),
            duration: self.duration.max(other.duration),
            cooldown: self.cooldown.max(other.cooldown),
        }
    }

    pub fn apply(self, scenario: &mut Scenario) {
        (scenario.measure.warmup, scenario.measure.cooldown) = (self.warmup, self.cooldown);
        if self.duration.0 != scenario.duration() {
            scenario.measure.duration = Some(self.duration);
        }
    }
}

/// The keys of `[measure]` that the user left to poolbench.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adjustable {
    pub warmup: bool,
    pub duration: bool,
    pub cooldown: bool,
    /// If so, `measure.rounds` is only how many the run starts with.
    #[serde(default)]
    pub rounds: bool,
}

impl Adjustable {
    /// `measure` is the table as it was written. What happens at a set time is not moved, and a
    /// request that a fault hangs is not waited for.
    pub(crate) fn of(measure: &Value, scenario: &Scenario) -> Self {
        let is_steady = !scenario.has_timeline();
        Self {
            warmup: measure["warmup"].is_null() && is_steady,
            duration: measure["duration"].is_null() && measure["step"].is_null() && is_steady,
            cooldown: measure["cooldown"].is_null() && scenario.faults.is_empty(),
            rounds: measure["rounds"].is_null() && !scenario.limits.depend_on_rounds(),
        }
    }
}
