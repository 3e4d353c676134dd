//! What went wrong in a row or a run, with the figures that show it.

use poolbench_spec::{Counts, Failure, Metric, Request, Scenario, Span, Stage, Status, Step};

use crate::precision::is_off_by_timers;
use crate::{Margin, RequestRow, Row};

/// With fewer requests, finding no row where other pools find them may be chance.
const REQUESTS_TO_JUDGE: u64 = 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    PartialRun {
        trials: usize,
    },
    UnoptimisedBuild {
        opt_level: String,
        debug_assertions: bool,
    },
    FewRounds {
        rounds: usize,
    },
    /// The run stopped short of its precision: at this budget, or else at the most rounds.
    Imprecise {
        budget: Option<Span>,
        rounds: u32,
        margin: Margin,
    },
    /// The row's status is not `ok`.
    Status {
        status: Status,
        reason: Option<String>,
    },
    /// Every request of one kind failed, or else every request. With no cause, they timed out.
    AlwaysFailed {
        request: Option<String>,
        cause: Option<Failure>,
    },
    NothingCompleted,
    /// A kind of request never got a row, although it did with other pools.
    MissedRows {
        request: String,
    },
    /// A kind of request never got a row, which may be its right answer.
    MatchedNothing {
        request: String,
        sql: String,
    },
    Starved {
        longest_wait_ns: u64,
    },
    /// The p99 is only a lower bound.
    CutOff {
        requests: u64,
    },
    StillChanging,
    /// The generator and the simulated delays were late by a notable part of a request.
    LateTimers,
    RequestsNotMade {
        share_made: f64,
    },
    GrowingBacklog {
        per_second: f64,
    },
    Dropped {
        requests: u64,
    },
    Errors {
        share: f64,
        cause: Option<Failure>,
    },
    Timeouts {
        share: f64,
    },
    Cancelled {
        share: f64,
    },
}

impl Trouble {
    /// Whether the row's figures would make its pool look better than it is.
    pub(crate) fn voids_figures(&self) -> bool {
        matches!(
            self,
            Self::Status { .. }
                | Self::AlwaysFailed { .. }
                | Self::NothingCompleted
                | Self::MissedRows { .. }
        )
    }

    /// `peers` are all the rows of its point.
    pub(crate) fn all(scenario: &Scenario, row: &Row, peers: &[Row]) -> Vec<Self> {
        if !row.is_ok() {
            return vec![Self::Status { status: row.status, reason: row.reason.clone() }];
        }
        let counts = row.counts.unwrap_or_default();
        let mut troubles = match did_no_work(row, counts) {
            Some(trouble) => vec![trouble],
            // Under faults, failures are what the scenario is for, and have a table of their own.
            None if !scenario.faults.is_empty() => Vec::new(),
            None => failures(row, counts),
        };
        let kinds = row.by_request.iter().zip(&scenario.requests);
        troubles.extend(kinds.filter_map(|(kind, request)| no_rows(kind, request, peers)));
        let longest_wait = row.acquire_ns.filter(|_| row.starved);
        troubles.extend(longest_wait.map(|waits| Self::Starved { longest_wait_ns: waits.max }));
        let is_cut_off = row.is_lower_bound(Metric::LatencyP99) && scenario.faults.is_empty();
        troubles.extend(is_cut_off.then_some(Self::CutOff { requests: row.cut_off.requests }));
        troubles.extend(row.still_changing.then_some(Self::StillChanging));
        troubles.extend(is_off_by_timers(scenario, row).then_some(Self::LateTimers));
        troubles.extend(requests_not_made(scenario, row, counts));
        troubles.extend(overload(row, counts));
        troubles
    }
}

/// The commonest cause that is not a timeout.
fn error_of(row: &Row, stage: Option<Stage>) -> Option<Failure> {
    let mut errors = row.failures.iter().filter(|cause| cause.code != "timeout");
    errors.find(|cause| stage.is_none_or(|stage| cause.stage == stage)).cloned()
}

fn did_no_work(row: &Row, counts: Counts) -> Option<Trouble> {
    let hopeless = row.by_request.iter().find(|kind| kind.completed == 0 && kind.failed > 0);
    if let Some((kind, cause)) = hopeless.zip(error_of(row, Some(Stage::Statement))) {
        Some(Trouble::AlwaysFailed { request: Some(kind.name.clone()), cause: Some(cause) })
    } else if counts.completed > 0 || row.per_second.is_some_and(|rate| rate.value > 0.0) {
        None
    } else if [counts.errors, counts.timeouts, counts.cancelled] == [0; 3] {
        Some(Trouble::NothingCompleted)
    } else {
        Some(Trouble::AlwaysFailed { request: None, cause: error_of(row, None) })
    }
}

fn failures(row: &Row, counts: Counts) -> Vec<Trouble> {
    let share = |count: u64| row.share_of_ended(count).filter(|_| count > 0);
    let failures = [
        share(counts.errors).map(|share| Trouble::Errors { share, cause: error_of(row, None) }),
        share(counts.timeouts).map(|share| Trouble::Timeouts { share }),
        share(counts.cancelled).map(|share| Trouble::Cancelled { share }),
    ];
    failures.into_iter().flatten().collect()
}

fn no_rows(kind: &RequestRow, request: &Request, peers: &[Row]) -> Option<Trouble> {
    let is_empty = kind.completed > 0 && kind.rows_returned == Some(0);
    let sql = could_give_rows(request).filter(|_| is_empty)?.into();
    let mut elsewhere = peers.iter().flat_map(|peer| &peer.by_request);
    let others_find_rows = elsewhere
        .any(|other| other.name == kind.name && other.rows_returned > Some(other.completed / 2));
    let request = kind.name.clone();
    Some(if others_find_rows && kind.completed >= REQUESTS_TO_JUDGE {
        Trouble::MissedRows { request }
    } else {
        Trouble::MatchedNothing { request, sql }
    })
}

/// The first of its statements that is of a kind that gives rows.
fn could_give_rows(request: &Request) -> Option<&str> {
    const ROWLESS: [&str; 9] =
        ["begin", "call", "commit", "discard", "do", "lock", "notify", "rollback", "set"];
    Step::walk(&request.steps).filter_map(Step::query).map(|query| query.sql.trim()).find(|sql| {
        let verb = sql.split(|letter: char| !letter.is_alphabetic()).find(|it| !it.is_empty());
        verb.is_some_and(|verb| !ROWLESS.iter().any(|rowless| verb.eq_ignore_ascii_case(rowless)))
    })
}

fn requests_not_made(scenario: &Scenario, row: &Row, counts: Counts) -> Option<Trouble> {
    let clients = f64::from(scenario.load.closed_clients()?);
    let planned = scenario.load.requests? as f64 * clients * row.rounds.len() as f64;
    let share_made = counts.requests as f64 / planned;
    (share_made < 1.0).then_some(Trouble::RequestsNotMade { share_made })
}

fn overload(row: &Row, counts: Counts) -> Option<Trouble> {
    if counts.dropped > 0 {
        return Some(Trouble::Dropped { requests: counts.dropped });
    }
    let per_second = row.backlog_growth_per_second.filter(|_| row.backlog_growing)?;
    Some(Trouble::GrowingBacklog { per_second })
}
