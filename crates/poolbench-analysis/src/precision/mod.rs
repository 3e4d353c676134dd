//! How well the answer is known, and which rows must run again to know it better.

mod claims;
mod own_figures;
mod question;
mod run;
mod sweep;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use poolbench_spec::{MAX_ROUNDS, Metric, Params, Point, RunKind, RunResult, Span, Sweep};
use serde::Serialize;

pub(crate) use self::own_figures::{imprecise_figures, is_off_by_timers};
pub(crate) use self::question::FEWEST_ROUNDS;
use self::question::Question;
use crate::{Row, Summary};

/// A run that stops at a precision tends to stop when its rounds agree by chance, and plain
/// intervals then hold the truth as seldom as 92 times in 100. This much wider, they do in 94 to 97.
pub(crate) const ALLOWANCE_FOR_STOPPING: f64 = 1.1;
/// One p99 is far noisier than a throughput, and is held to this many times the precision.
const LOOSER_FOR_P99: f64 = 3.0;
/// Rows beside an open question run in one round of this many. So their rounds span the same
/// time as the others', and a machine that drifts does not move them apart.
const SETTLED_RUN_EVERY: u32 = 4;

/// An index into [`RunResult::points`], and the name of a pool there.
type RowKey = (usize, String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stopped {
    PrecisionReached,
    BudgetSpent,
    /// At the most rounds that a run may have.
    RoundLimit,
    FixedRounds,
    /// The run is partial, or still under way.
    Unfinished,
}

/// Half the width of a 95% interval, as a share: of the figure, or in a sweep of the peak.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Margin {
    pub metric: Metric,
    pub reached: f64,
    pub wanted: f64,
}

/// For one scenario; in a sweep, for one point of its matrix.
#[derive(Clone, Debug, Serialize)]
pub struct Precision {
    pub scenario: String,
    pub params: Params,
    pub stopped: Stopped,
    /// The most that any row has.
    pub rounds: u32,
    pub budget: Span,
    /// Of the figures that decide the answer, the one furthest from its precision.
    pub widest: Option<Margin>,
    /// If not, no row had a figure to be precise about.
    #[serde(skip)]
    pub had_questions: bool,
    /// Indices into [`RunResult::points`].
    #[serde(skip)]
    pub points: BTreeSet<usize>,
    #[serde(skip)]
    open: BTreeSet<RowKey>,
    #[serde(skip)]
    beside_open: BTreeSet<RowKey>,
}

impl Precision {
    pub(crate) fn all(result: &RunResult, summary: &Summary) -> Vec<Self> {
        let mut groups: IndexMap<_, Vec<&Row>> = IndexMap::new();
        for row in &summary.rows {
            let place = serde_json::json!(place_of(&result.points[row.point])).to_string();
            groups.entry((&row.id.scenario, place)).or_default().push(row);
        }
        groups.values().map(|rows| Self::of(result, summary, rows)).collect()
    }

    fn of(result: &RunResult, summary: &Summary, rows: &[&Row]) -> Self {
        let point = &result.points[rows[0].point];
        let questions = match &result.header.kind {
            RunKind::Run => run::questions(result, summary, rows),
            RunKind::Reproduce(_) => claims::questions(result, summary, rows),
            RunKind::Sweep(sweep) => sweep::questions(result, summary, rows, sweep.goal),
            RunKind::Check { .. } | RunKind::Map { .. } => Vec::new(),
        };
        let can_grow = |question: &&Question| question.rows.iter().any(|it| it.rounds_were_chosen);
        let open = questions.iter().filter(|question| question.is_open()).filter(can_grow);
        let all_can_wait = open.clone().all(|question| question.can_wait);
        let (open, waiting): (Vec<_>, Vec<_>) = open.partition(|it| all_can_wait || !it.can_wait);
        let [open, waiting]: [BTreeSet<RowKey>; 2] = [open, waiting]
            .map(|it| it.iter().flat_map(|it| &it.rows).map(|row| key(row)).collect());
        // In a sweep each pool has a curve of its own, which no other pool's rounds can bend.
        let is_beside = |row: &&&Row| {
            open.iter().any(|(_, pool)| point.phase.is_none() || *pool == row.id.pool)
        };
        let last_rounds = rows.iter().filter_map(|row| row.rounds.last());
        let rounds = last_rounds.map(|last| last.round + 1).max().unwrap_or(0);
        let stopped = match () {
            () if !rows.iter().any(|row| row.rounds_were_chosen) => Stopped::FixedRounds,
            () if result.partial => Stopped::Unfinished,
            () if open.is_empty() => Stopped::PrecisionReached,
            () if rounds >= MAX_ROUNDS => Stopped::RoundLimit,
            () => Stopped::BudgetSpent,
        };
        let excess = |margin: &Margin| margin.reached / margin.wanted;
        let margins = questions.iter().filter(|it| !it.is_decided).map(|it| it.margin);
        Self {
            scenario: point.name.clone(),
            params: place_of(point),
            stopped,
            rounds,
            budget: point.budget(),
            widest: margins.max_by(|one, other| excess(one).total_cmp(&excess(other))),
            had_questions: !questions.is_empty(),
            points: rows.iter().map(|row| row.point).collect(),
            beside_open: rows
                .iter()
                .filter(is_beside)
                .filter(|it| it.is_ok())
                .map(|it| key(it))
                .chain(waiting)
                .collect(),
            open,
        }
    }

    /// Whether an open question is made from this pool's row at this point.
    pub fn is_open(&self, point: usize, pool: &str) -> bool {
        self.open.contains(&(point, pool.into()))
    }

    /// Whether this pool takes part at this point, in a round that is added.
    pub fn needs(&self, point: usize, pool: &str, round: u32) -> bool {
        let is_full_round = (round + 1).is_multiple_of(SETTLED_RUN_EVERY);
        self.is_open(point, pool)
            || (is_full_round && self.beside_open.contains(&(point, pool.into())))
    }
}

fn key(row: &Row) -> RowKey {
    (row.point, row.id.pool.clone())
}

fn place_of(point: &Point) -> Params {
    point.phase.map(|_| Sweep::place_of(point)).unwrap_or_default()
}
