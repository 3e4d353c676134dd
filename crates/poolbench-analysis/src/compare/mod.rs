//! The regression gate: a new result against an old one. `docs/ci.md` gives its rules.

mod across;
mod differences;
mod health;
mod interleaved;
mod speed;

use poolbench_spec::{BackendKind, Failure, Metric, Status};
use serde::Serialize;

pub use differences::{RunDifference, Scope, ValueChange};
pub use health::CheckRegression;
pub(crate) use interleaved::OLD;
pub use speed::{RoundsNeeded, Speed};

use crate::{BrokenLimit, Eligibility, Row, RowId, Summary, Trouble};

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

    /// A pool whose latency was not ranked in the old result is judged by its throughput.
    fn metric_for(&self, summary: &Summary, old: &Row) -> Metric {
        let ranking = summary.standing(old.point).map(|standing| standing.metric);
        let ranking = ranking.filter(|&metric| old.is_ranked_by(metric));
        let asked = self.metric.filter(|&metric| {
            !matches!(old.eligibility(metric), Eligibility::Starved | Eligibility::FellBehind)
        });
        asked.or(ranking).unwrap_or(Metric::PerSecond)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Incomparable {
    DifferentVerbs,
    NothingInCommon,
    /// In the work, the build or the machine.
    Differences(Vec<ValueChange>),
    UnknownAnchor {
        anchor: String,
        known: Vec<String>,
    },
    ChangedAnchor(Box<ValueChange>),
    /// One result was given, and it has no pool of an old build.
    NoOldBuild,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Interleaved,
    Anchored,
    Direct,
}

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub outcome: GateOutcome,
    pub threshold: f64,
    pub method: Method,
    pub anchors: Vec<String>,
    /// Each one that the new rows ran on.
    pub backends: Vec<BackendKind>,
    pub rows: Vec<Compared>,
    /// Of the new rows.
    pub broken_limits: Vec<BrokenLimit>,
    #[serde(skip)]
    pub failed_checks: Vec<CheckRegression>,
    #[serde(skip)]
    pub differences: Vec<RunDifference>,
    /// To decide the rows that are too noisy.
    pub rounds_needed: Option<RoundsNeeded>,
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
    /// Why the verdict does not follow from its speed alone.
    #[serde(skip)]
    pub reason: Option<ChangeReason>,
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
    /// It moved as the unchanged pools did, or stood still while they all moved.
    Drifted,
    /// It now hangs, crashes, cannot run, fails requests or starves clients.
    Broken,
    Missing,
    /// The harness made one of the two rows invalid.
    Invalid,
    /// An anchor, a reference, or a row with no valid figure from before.
    NotJudged,
}

impl Change {
    pub fn outcome(self) -> GateOutcome {
        match self {
            Self::Slower | Self::Broken | Self::Missing => GateOutcome::Fail,
            Self::TooNoisy | Self::Drifted | Self::Invalid => GateOutcome::Undecided,
            Self::Faster | Self::NoClearChange | Self::SlightlySlower | Self::NotJudged => {
                GateOutcome::Pass
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ChangeReason {
    OnlyIn(Side),
    Invalid(Side, Option<String>),
    /// It had the same status before.
    StillNotOk(Status),
    /// A trouble that it did not have before.
    Now(Trouble),
    MoreFailures {
        before: u64,
        now: u64,
        cause: Option<Failure>,
    },
    /// It kept up before, and now its latency cannot be ranked.
    FellBehind,
    NoValidFigureBefore,
    NoFigure(Metric),
    Anchor,
    Reference,
    NoValidAnchor,
    OthersSlowedToo,
    OthersGained,
}

impl ChangeReason {
    fn change(&self) -> Change {
        match self {
            Self::OnlyIn(Side::Old) => Change::Missing,
            Self::Now(_) | Self::MoreFailures { .. } | Self::FellBehind => Change::Broken,
            Self::Invalid(..) | Self::NoFigure(_) | Self::NoValidAnchor => Change::Invalid,
            Self::OthersSlowedToo | Self::OthersGained => Change::Drifted,
            Self::OnlyIn(Side::New)
            | Self::StillNotOk(_)
            | Self::NoValidFigureBefore
            | Self::Anchor
            | Self::Reference => Change::NotJudged,
        }
    }
}

impl Compared {
    fn because(row: &Row, reason: ChangeReason) -> Self {
        Self { id: row.id.clone(), change: reason.change(), reason: Some(reason), speed: None }
    }

    /// Keeps its figures.
    fn overruled(self, reason: ChangeReason) -> Self {
        Self { change: reason.change(), reason: Some(reason), ..self }
    }
}

impl Comparison {
    fn new(gate: &Gate, method: Method, new: &Summary, rows: Vec<Compared>) -> Self {
        let noisy = rows.iter().filter(|row| row.change == Change::TooNoisy);
        let is_used = |kind: &BackendKind| new.standings.iter().any(|it| it.backend == *kind);
        Self {
            outcome: GateOutcome::Undecided,
            threshold: gate.threshold,
            method,
            anchors: gate.anchors.clone(),
            backends: BackendKind::ALL.into_iter().filter(is_used).collect(),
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
