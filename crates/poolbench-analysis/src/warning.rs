//! What a reader must know before trusting a figure.

use poolbench_spec::{Params, RunResult, Status};
use serde::Serialize;

use crate::{Precision, Row, Stopped, Trouble};

/// With fewer rounds, a 95% interval is more than twelve standard errors wide on each side.
const ENOUGH_ROUNDS: usize = 3;

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WarningKind {
    PartialRun,
    UnoptimisedBuild,
    Crashed,
    Hung,
    Invalid,
    AlwaysFailed,
    NothingCompleted,
    Starved,
    CutOff,
    StillChanging,
    RequestsNotMade,
    GrowingBacklog,
    Dropped,
    Errors,
    Timeouts,
    Cancelled,
    MatchedNothing,
    LateTimers,
    FewRounds,
    Imprecise,
}

impl WarningKind {
    /// `None` for a pool that cannot run the scenario, which is no cause for alarm.
    fn of(trouble: &Trouble) -> Option<Self> {
        Some(match trouble {
            Trouble::PartialRun { .. } => Self::PartialRun,
            Trouble::UnoptimisedBuild { .. } => Self::UnoptimisedBuild,
            Trouble::FewRounds { .. } => Self::FewRounds,
            Trouble::Imprecise { .. } => Self::Imprecise,
            Trouble::Status { status, .. } => match status {
                Status::Ok | Status::Unsupported => return None,
                Status::Crashed => Self::Crashed,
                Status::Hung => Self::Hung,
                Status::Invalid => Self::Invalid,
            },
            Trouble::AlwaysFailed { .. } => Self::AlwaysFailed,
            Trouble::NothingCompleted => Self::NothingCompleted,
            Trouble::MissedRows { .. } | Trouble::MatchedNothing { .. } => Self::MatchedNothing,
            Trouble::Starved { .. } => Self::Starved,
            Trouble::CutOff { .. } => Self::CutOff,
            Trouble::StillChanging => Self::StillChanging,
            Trouble::LateTimers => Self::LateTimers,
            Trouble::RequestsNotMade { .. } => Self::RequestsNotMade,
            Trouble::GrowingBacklog { .. } => Self::GrowingBacklog,
            Trouble::Dropped { .. } => Self::Dropped,
            Trouble::Errors { .. } => Self::Errors,
            Trouble::Timeouts { .. } => Self::Timeouts,
            Trouble::Cancelled { .. } => Self::Cancelled,
        })
    }
}

/// One trouble of one row, of one scenario or its request, or of the whole run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub scenario: Option<String>,
    pub params: Params,
    pub pools: Vec<String>,
    #[serde(skip)]
    pub trouble: Trouble,
}

impl Warning {
    pub(crate) fn all(result: &RunResult, rows: &[Row]) -> Vec<Self> {
        let mut warnings: Vec<Self> = run_troubles(result, rows).filter_map(Self::of).collect();
        let mut shared: Vec<Self> = Vec::new();
        for row in rows {
            for mut warning in row.troubles.iter().cloned().filter_map(Self::of) {
                warning.scenario = Some(row.id.scenario.clone());
                if matches!(warning.trouble, Trouble::MatchedNothing { .. } | Trouble::LateTimers) {
                    warning.share_with(&row.id.pool, &mut shared);
                } else {
                    let (params, pools) = (row.id.params.clone(), vec![row.id.pool.clone()]);
                    warnings.push(Self { params, pools, ..warning });
                }
            }
        }
        warnings.extend(shared);
        warnings.sort_by_key(|warning| warning.kind);
        warnings
    }

    pub(crate) fn of_precision(precision: &Precision) -> Option<Self> {
        let budget = match precision.stopped {
            Stopped::BudgetSpent => Some(precision.budget),
            Stopped::RoundLimit => None,
            Stopped::PrecisionReached | Stopped::FixedRounds | Stopped::Unfinished => return None,
        };
        let (rounds, margin) = (precision.rounds, precision.widest?);
        let warning = Self::of(Trouble::Imprecise { budget, rounds, margin })?;
        Some(Self {
            scenario: Some(precision.scenario.clone()),
            params: precision.params.clone(),
            ..warning
        })
    }

    fn of(trouble: Trouble) -> Option<Self> {
        let kind = WarningKind::of(&trouble)?;
        Some(Self { kind, scenario: None, params: Params::new(), pools: Vec::new(), trouble })
    }

    /// The trouble of a request, or of the machine, is told once, however many rows had it.
    fn share_with(self, pool: &str, all: &mut Vec<Self>) {
        let is_same = |it: &&mut Self| it.scenario == self.scenario && it.trouble == self.trouble;
        match all.iter_mut().find(is_same) {
            Some(known) if known.pools.iter().any(|known| known == pool) => {}
            Some(known) => known.pools.push(pool.into()),
            None => all.push(Self { pools: vec![pool.into()], ..self }),
        }
    }
}

fn run_troubles(result: &RunResult, rows: &[Row]) -> impl Iterator<Item = Trouble> {
    let partial = result.partial.then_some(Trouble::PartialRun { trials: result.trials.len() });
    let build = &result.header.environment;
    let (opt_level, debug_assertions) = (build.opt_level.clone(), build.debug_assertions);
    let unoptimised = (matches!(&*opt_level, "0" | "1") || debug_assertions)
        .then_some(Trouble::UnoptimisedBuild { opt_level, debug_assertions });
    let fewest = rows.iter().filter(|row| row.is_ok()).map(|row| row.rounds.len()).min();
    let few = fewest.filter(|&it| it < ENOUGH_ROUNDS).map(|rounds| Trouble::FewRounds { rounds });
    [partial, unoptimised, few].into_iter().flatten()
}
