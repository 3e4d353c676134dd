//! The regression gate: a new result against an old one. `docs/ci.md` gives its rules.

mod across;
mod differences;
mod health;
mod interleaved;
mod speed;

use serde::Serialize;

pub use speed::Speed;

use crate::{BrokenLimit, Metric, Row, RowId, Summary};

/// What counts as a regression.
#[derive(Clone, Debug)]
pub struct Gate {
    /// The loss of speed that is allowed, above 0 and below 1.
    pub threshold: f64,
    /// Pools that are the same in both runs, and so show how the machine drifted.
    pub anchors: Vec<String>,
    /// By default, the figure that ranks each point.
    pub metric: Option<Metric>,
}

impl Gate {
    fn is_anchor(&self, row: &Row) -> bool {
        self.anchors.contains(&row.id.pool)
    }

    fn metric_at(&self, summary: &Summary, row: &Row) -> Metric {
        let ranking = summary.standing(row.point).map(|standing| standing.metric);
        self.metric.or(ranking).unwrap_or(Metric::PerSecond)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("these cannot be compared: {0}")]
pub struct Incomparable(String);

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub outcome: GateOutcome,
    pub threshold: f64,
    /// `interleaved`, `anchored` or `direct`.
    pub method: &'static str,
    pub anchors: Vec<String>,
    pub rows: Vec<Compared>,
    /// A sentence for each check that fails, or is missing, and did not fail before.
    pub failed_checks: Vec<String>,
    /// Of the new rows.
    pub broken_limits: Vec<BrokenLimit>,
    /// In the scenarios, the pools, the machines and the builds.
    pub differences: Vec<String>,
    /// How many rounds should decide the rows that are too noisy.
    pub rounds_needed: Option<usize>,
}

/// From the mildest to the one that outweighs the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GateOutcome {
    Pass,
    Undecided,
    Fail,
}

#[derive(Clone, Debug, Serialize)]
pub struct Compared {
    #[serde(flatten)]
    pub id: RowId,
    pub change: Change,
    /// Why its speed was not judged.
    pub reason: Option<String>,
    pub speed: Option<Speed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Faster,
    NoClearChange,
    /// Clearly slower, and clearly by less than the threshold.
    SlightlySlower,
    Slower,
    TooNoisy,
    /// It moved as the other pools did, or stood still while they all moved.
    Drifted,
    /// It now hangs, crashes, cannot run or has errors.
    Broken,
    Missing,
    /// The harness spoilt one of the two rows.
    Invalid,
    /// An anchor, a reference, or a row with no sound figure from before.
    NotJudged,
}

impl Change {
    pub fn outcome(self) -> GateOutcome {
        match self {
            Self::Slower | Self::Broken | Self::Missing => GateOutcome::Fail,
            Self::TooNoisy | Self::Drifted | Self::Invalid => GateOutcome::Undecided,
            _ => GateOutcome::Pass,
        }
    }
}

impl Compared {
    fn unmeasured(row: &Row, change: Change, reason: impl Into<String>) -> Self {
        Self { id: row.id.clone(), change, reason: Some(reason.into()), speed: None }
    }
}

impl Comparison {
    fn new(gate: &Gate, method: &'static str, rows: Vec<Compared>) -> Self {
        let noisy = rows.iter().filter(|row| row.change == Change::TooNoisy);
        Self {
            outcome: GateOutcome::Undecided,
            threshold: gate.threshold,
            method,
            anchors: gate.anchors.clone(),
            rounds_needed: noisy.filter_map(|row| row.speed?.rounds_needed).max(),
            rows,
            failed_checks: Vec::new(),
            broken_limits: Vec::new(),
            differences: Vec::new(),
        }
    }

    /// Having judged nothing is no pass.
    fn decided(self, checks_compared: usize) -> Self {
        let judged = self.rows.iter().filter(|row| row.change != Change::NotJudged);
        let worst = judged.map(|row| row.change.outcome()).max();
        let outcome = match worst {
            _ if !self.failed_checks.is_empty() || !self.broken_limits.is_empty() => {
                GateOutcome::Fail
            }
            Some(worst) => worst,
            None if checks_compared > 0 => GateOutcome::Pass,
            None => GateOutcome::Undecided,
        };
        Self { outcome, ..self }
    }
}
