//! What a reader must know before trusting a figure, and what to do about it.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use poolbench_spec::{Request, RunResult, Scenario, Stage, Status, Step};
use serde::Serialize;

use crate::{Row, Unit, counted, listed};

/// With fewer rounds, a 95% interval is more than twelve standard errors wide on each side.
const ENOUGH_ROUNDS: usize = 3;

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
    MatchedNothing,
    RequestsNotMade,
    GrowingBacklog,
    Dropped,
    Errors,
    Timeouts,
    FewRounds,
}

impl WarningKind {
    pub fn next_step(self) -> &'static str {
        match self {
            Self::PartialRun => "Run it again to the end before relying on it.",
            Self::UnoptimisedBuild => "Build with `--release`, and run it again.",
            Self::Crashed | Self::Hung => "To see it again, run that pool alone with `--pools`.",
            Self::Invalid => "The harness is at fault, not the pool: ask for less load.",
            Self::AlwaysFailed => "Such a row is not ranked: mend the request first.",
            Self::NothingCompleted => "Lengthen `measure.duration`, or shorten the requests.",
            Self::MatchedNothing => {
                "Finding nothing is fast, so such a row is not ranked: check the parameters."
            }
            Self::RequestsNotMade => "Lengthen `measure.duration`, or lower `load.requests`.",
            Self::GrowingBacklog => {
                "That is overload, and a longer run would show worse latency: lower the rate, or \
                 try other sizes with `poolbench sweep`."
            }
            Self::Dropped => "That is overload: lower the rate, or raise `load.backlog`.",
            Self::Errors => "Only successes count towards throughput.",
            Self::Timeouts => "To see if a larger pool would help, run `poolbench sweep`.",
            Self::FewRounds => "For verdicts to rely on, use `--set measure.rounds=5` or more.",
        }
    }

    /// Whether it would make a pool look better than it is.
    fn spoils_ranking(self) -> bool {
        matches!(self, Self::AlwaysFailed | Self::NothingCompleted | Self::MatchedNothing)
    }
}

/// One kind of trouble in one scenario, or in the whole run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub scenario: Option<String>,
    /// Every pool that had it.
    pub pools: Vec<String>,
    /// What happened, with the figures of the first row that had it.
    pub message: String,
    pub next_step: &'static str,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.message, self.next_step)
    }
}

impl Warning {
    /// The gravest first.
    pub(crate) fn all(result: &RunResult, rows: &[Row]) -> Vec<Self> {
        let mut groups: IndexMap<(WarningKind, &str), (String, Vec<&Row>)> = IndexMap::new();
        for row in rows {
            for (kind, what) in troubles(&result.points[row.point].scenario, row) {
                groups.entry((kind, &row.id.scenario)).or_insert((what, Vec::new())).1.push(row);
            }
        }
        let of_rows =
            groups.into_iter().map(|((kind, _), (what, rows))| Self::of(kind, &what, &rows));
        let of_run = run_troubles(result, rows).map(|(kind, message)| Self {
            kind,
            scenario: None,
            pools: Vec::new(),
            message,
            next_step: kind.next_step(),
        });
        let mut warnings: Vec<Self> = of_rows.chain(of_run).collect();
        warnings.sort_by_key(|warning| warning.kind);
        warnings
    }

    fn of(kind: WarningKind, what: &str, rows: &[&Row]) -> Self {
        let names = |rows: &[&Row]| -> IndexSet<String> {
            rows.iter().map(|row| row.id.pool.clone()).collect()
        };
        let (first, rest) = (&rows[0].id, &rows[1..]);
        let others = listed(names(rest).iter().map(|pool| format!("`{pool}`")));
        let also = match rest {
            [] => String::new(),
            _ if rest.iter().all(|row| row.point == rows[0].point) => {
                format!(" Likewise {others}.")
            }
            _ => format!(" Likewise {}, of {others}.", counted(rest.len() as u64, "more row")),
        };
        Self {
            kind,
            scenario: Some(first.scenario.clone()),
            pools: names(rows).into_iter().collect(),
            message: format!("{first} {}.{also}", what.trim_end().trim_end_matches('.')),
            next_step: kind.next_step(),
        }
    }
}

pub(crate) fn spoils_ranking(scenario: &Scenario, row: &Row) -> bool {
    troubles(scenario, row).iter().any(|(kind, _)| kind.spoils_ranking())
}

fn run_troubles(result: &RunResult, rows: &[Row]) -> impl Iterator<Item = (WarningKind, String)> {
    let partial = result.partial.then(|| {
        let trials = counted(result.trials.len() as u64, "trial");
        (
            WarningKind::PartialRun,
            format!("This result is partial: the run stopped after {trials}."),
        )
    });
    let build = &result.header.environment;
    let unoptimised =
        (matches!(&*build.opt_level, "0" | "1") || build.debug_assertions).then(|| {
            let checks = if build.debug_assertions { " with debug assertions" } else { "" };
            let level = &build.opt_level;
            let message =
                format!("This build (opt-level {level}{checks}) slows the pools unevenly.");
            (WarningKind::UnoptimisedBuild, message)
        });
    let fewest = rows.iter().filter(|row| row.is_ok()).map(|row| row.rounds.len()).min();
    let few = fewest.filter(|&rounds| rounds < ENOUGH_ROUNDS).map(|rounds| {
        let effect = if rounds > 1 { "intervals are wide" } else { "there are no intervals" };
        (WarningKind::FewRounds, format!("With {}, {effect}.", counted(rounds as u64, "round")))
    });
    [partial, unoptimised, few].into_iter().flatten()
}

/// Each trouble of a row, with the end of a sentence that begins with the row's name.
fn troubles(scenario: &Scenario, row: &Row) -> Vec<(WarningKind, String)> {
    let reason = row.reason.as_deref().unwrap_or("no reason was given");
    match row.status {
        Status::Unsupported => Vec::new(),
        Status::Crashed => vec![(WarningKind::Crashed, format!("crashed: {reason}"))],
        Status::Hung => vec![(WarningKind::Hung, format!("hung: {reason}"))],
        Status::Invalid => vec![(WarningKind::Invalid, format!("is invalid: {reason}"))],
        Status::Ok => {
            let single = [failures, matched_nothing, requests_not_made, overload];
            single.iter().filter_map(|trouble| trouble(scenario, row)).collect()
        }
    }
}

fn failures(scenario: &Scenario, row: &Row) -> Option<(WarningKind, String)> {
    let counts = row.counts?;
    let cause = |stage: Option<Stage>| {
        let mut causes = row.failures.iter().filter(|cause| cause.code != "timeout");
        let cause = causes.find(|cause| stage.is_none_or(|stage| cause.stage == stage));
        cause.map(|cause| format!(" ({}: {})", cause.code, cause.message))
    };
    let hopeless = row.by_request.iter().find(|kind| kind.completed == 0 && kind.failed > 0);
    let share = |count: u64| Unit::Share.format(count as f64 / counts.requests.max(1) as f64);
    if let Some((kind, cause)) = hopeless.zip(cause(Some(Stage::Statement))) {
        Some((WarningKind::AlwaysFailed, format!("failed every `{}`{cause}", kind.name)))
    } else if counts.completed == 0 && counts.errors + counts.timeouts > 0 {
        let cause = cause(None).unwrap_or_else(|| " by timing out".into());
        Some((WarningKind::AlwaysFailed, format!("failed every request{cause}")))
    } else if counts.completed == 0 {
        Some((WarningKind::NothingCompleted, "completed no request".into()))
    } else if !scenario.faults.is_empty() {
        // These failures are what the scenario is for, and have a table of their own.
        None
    } else if counts.errors > 0 {
        let (share, cause) = (share(counts.errors), cause(None).unwrap_or_default());
        Some((WarningKind::Errors, format!("had errors in {share} of its requests{cause}")))
    } else {
        let what = format!("timed out in {} of its requests", share(counts.timeouts));
        (counts.timeouts > 0).then_some((WarningKind::Timeouts, what))
    }
}

fn matched_nothing(scenario: &Scenario, row: &Row) -> Option<(WarningKind, String)> {
    let mut kinds = row.by_request.iter().zip(&scenario.requests);
    let (kind, _) = kinds.find(|(kind, request)| {
        kind.completed > 0 && kind.rows_returned == Some(0) && should_find_rows(request)
    })?;
    Some((WarningKind::MatchedNothing, format!("got no row from any `{}`", kind.name)))
}

fn should_find_rows(request: &Request) -> bool {
    const ROWLESS: [&str; 9] =
        ["begin", "call", "commit", "discard", "do", "lock", "notify", "rollback", "set"];
    Step::walk(&request.steps).filter_map(Step::query).any(|query| {
        let verb =
            query.sql.split(|letter: char| !letter.is_alphabetic()).find(|it| !it.is_empty());
        verb.is_some_and(|verb| !ROWLESS.iter().any(|rowless| verb.eq_ignore_ascii_case(rowless)))
    })
}

fn requests_not_made(scenario: &Scenario, row: &Row) -> Option<(WarningKind, String)> {
    let clients = f64::from(scenario.load.closed_clients()?);
    let planned = scenario.load.requests? as f64 * clients * row.rounds.len() as f64;
    let made = row.counts?.requests as f64 / planned;
    let what = format!("made only {} of its requests in the window", Unit::Share.format(made));
    (made < 1.0).then_some((WarningKind::RequestsNotMade, what))
}

fn overload(_: &Scenario, row: &Row) -> Option<(WarningKind, String)> {
    let dropped = row.counts?.dropped;
    if dropped > 0 {
        let dropped = counted(dropped, "request");
        return Some((WarningKind::Dropped, format!("filled its backlog, and dropped {dropped}")));
    }
    let growth = Unit::Number.format(row.backlog_growth_per_second?.round());
    let what = format!("did not keep up: its backlog grew by {growth} requests a second");
    row.backlog_growing.then_some((WarningKind::GrowingBacklog, what))
}
