//! Warnings and broken limits, and what to do about them.

use poolbench_analysis::{BrokenLimit, Margin, Trouble, Warning};
use poolbench_spec::{Failure, Status};

use super::{Unit, counted, margin, metric_name, names, place, row_name, time};

pub fn message(warning: &Warning) -> String {
    let what = what_happened(&warning.trouble);
    match &warning.scenario {
        Some(scenario) if warning.pools.is_empty() => {
            format!("The run of {} {what}.", place(scenario, &warning.params))
        }
        Some(scenario) => {
            format!("{} in {} {what}.", names(&warning.pools), place(scenario, &warning.params))
        }
        None => format!("This run {what}."),
    }
}

/// The end of a sentence whose subject is a pool, or a run.
pub fn what_happened(trouble: &Trouble) -> String {
    let share = |share: &f64| Unit::Share.format(*share);
    match trouble {
        Trouble::PartialRun { trials } => {
            format!("is partial: it stopped after {}", counted(*trials as u64, "trial"))
        }
        Trouble::UnoptimisedBuild { opt_level, debug_assertions } => {
            let checks = if *debug_assertions { " with debug assertions" } else { "" };
            format!(
                "used a slow build (opt-level {opt_level}{checks}), which slows the pools unevenly"
            )
        }
        Trouble::FewRounds { rounds: 0 | 1 } => {
            "had only 1 round, so there are no intervals".into()
        }
        Trouble::FewRounds { rounds } => format!("had only {rounds} rounds, so intervals are wide"),
        Trouble::Imprecise { budget, rounds, margin: Margin { metric, reached, wanted } } => {
            let rounds = counted((*rounds).into(), "round");
            let end = budget.map_or(format!("reached the limit of {rounds}"), |budget| {
                format!("spent its budget of {} in {rounds}", time(budget.0))
            });
            let (metric, goal) = (metric_name(*metric), margin(*wanted));
            match *reached {
                reached if reached <= *wanted => format!("{end}, too few to confirm its {goal}"),
                ..1.0 => {
                    format!(
                        "{end}: the answer is known to {} in {metric}, and not {goal}",
                        margin(*reached)
                    )
                }
                _ => format!("{end}: the answer is only rough in {metric}"),
            }
        }
        Trouble::Status { status, reason } => {
            format!("{}: {}", status_verb(*status), given_reason(reason.as_deref()))
        }
        Trouble::AlwaysFailed { request: Some(request), cause } => {
            format!("failed every `{request}`{}", in_brackets(cause.as_ref()))
        }
        Trouble::AlwaysFailed { request: None, cause: None } => {
            "failed every request by running out of time".into()
        }
        Trouble::AlwaysFailed { request: None, cause } => {
            format!("failed every request{}", in_brackets(cause.as_ref()))
        }
        Trouble::NothingCompleted => "completed no request in a whole window".into(),
        Trouble::MissedRows { request } => {
            format!("got no row from any `{request}`, although other pools did")
        }
        Trouble::MatchedNothing { request, sql } => {
            format!("got no row from the request `{request}` (`{}`)", sql.replace('`', "'"))
        }
        Trouble::Starved { longest_wait_ns } => {
            let wait = Unit::Nanos.format(*longest_wait_ns as f64);
            format!("starved clients: one waited {wait} while others were served again and again")
        }
        Trouble::CutOff { requests } => {
            let requests = counted(*requests, "request");
            format!("had {requests} unfinished at the end, so its true p99 is higher than shown")
        }
        Trouble::StillChanging => "was still warming up while it was measured".into(),
        Trouble::LateTimers => {
            "may look slower than is true: poolbench's own timers woke late by a notable part of a request"
                .into()
        }
        Trouble::RequestsNotMade { share_made } => {
            format!("made only {} of its requests in the window", share(share_made))
        }
        Trouble::GrowingBacklog { per_second } => {
            let growth = Unit::Number.format(per_second.round());
            format!("did not keep up: its backlog grew by {growth} requests a second")
        }
        Trouble::Dropped { requests } => {
            format!("filled its backlog, and dropped {}", counted(*requests, "request"))
        }
        Trouble::Errors { share: part, cause } => {
            format!("had errors in {} of its requests{}", share(part), in_brackets(cause.as_ref()))
        }
        Trouble::Timeouts { share: part } => {
            format!("timed out in {} of its requests", share(part))
        }
        Trouble::Cancelled { share: part } => {
            format!("missed the deadline in {} of its requests", share(part))
        }
    }
}

pub fn next_step(trouble: &Trouble) -> &'static str {
    match trouble {
        Trouble::PartialRun { .. } => "Run it again to the end before relying on it.",
        Trouble::UnoptimisedBuild { .. } => "Build with `--release`, and run it again.",
        Trouble::FewRounds { .. } => {
            "For verdicts to rely on, run 5 rounds or more, as a whole run does by default."
        }
        Trouble::Imprecise { budget: Some(_), .. } => {
            "Raise `measure.budget`, or use a quieter machine."
        }
        Trouble::Imprecise { budget: None, .. } => "Lengthen `measure.duration`.",
        Trouble::Status { status: Status::Invalid, .. } => {
            "The pool is not at fault. Remove that cause, and run it again."
        }
        Trouble::Status { .. } => "To see it again, run that pool alone with `--pools`.",
        Trouble::AlwaysFailed { .. } => "Such a row is not ranked: fix the cause first.",
        Trouble::NothingCompleted => "Lengthen `measure.duration`, or shorten the requests.",
        Trouble::MissedRows { .. } => "Finding nothing is fast, so such a row is not ranked.",
        Trouble::MatchedNothing { .. } => {
            "That is fine if it should find nothing. If not, check its parameters: finding \
             nothing is faster than finding a row."
        }
        Trouble::Starved { .. } => {
            "Percentiles hide such waits, so look at the maximum. Use a pool that serves in \
             order, or a larger one."
        }
        Trouble::CutOff { .. } => "Leave out `--quick`, or lengthen `measure.cooldown`.",
        Trouble::StillChanging => {
            "These are not the figures of a running service. Leave out `--quick`, or lengthen \
             `measure.warmup`."
        }
        Trouble::LateTimers => "The machine is busy, or the requests are very short.",
        Trouble::RequestsNotMade { .. } => "Lengthen `measure.duration`, or lower `load.requests`.",
        Trouble::GrowingBacklog { .. } => {
            "That is overload, and a longer run would show worse latency: lower the rate, or try \
             other sizes with `poolbench sweep`."
        }
        Trouble::Dropped { .. } => "That is overload: lower the rate, or raise `load.backlog`.",
        Trouble::Errors { .. } => "Only successes count towards throughput.",
        Trouble::Timeouts { .. } | Trouble::Cancelled { .. } => {
            "To see if a larger pool would help, run `poolbench sweep`."
        }
    }
}

pub(crate) fn status_verb(status: Status) -> &'static str {
    match status {
        Status::Ok => "ran",
        Status::Unsupported => "did not run",
        Status::Invalid => "is invalid",
        Status::Hung => "hung",
        Status::Crashed => "crashed",
    }
}

/// A runner's own words, ready to end a sentence.
pub(crate) fn given_reason(reason: Option<&str>) -> &str {
    reason.map_or("no reason was given", |reason| reason.trim_end().trim_end_matches('.'))
}

pub(crate) fn in_brackets(cause: Option<&Failure>) -> String {
    cause.map(|cause| format!(" ({}: {})", cause.code, cause.message)).unwrap_or_default()
}

pub fn broken_limit(broken: &BrokenLimit) -> String {
    let BrokenLimit {
        id,
        limit,
        metric,
        allowed,
        measured,
        starved,
        cut_off,
        fell_behind,
        failed_share,
    } = broken;
    let unit = Unit::of(*metric);
    let why = match *measured {
        None => "it has no valid figure".into(),
        Some(measured) if *cut_off => {
            format!("it had at least {}, and some requests had not ended", unit.format(measured))
        }
        Some(measured) if *starved => {
            format!("it starved clients, whose waits its {} leaves out", unit.format(measured))
        }
        Some(_) if *fell_behind => match failed_share {
            Some(share) => format!("{} of its requests failed", Unit::Share.format(*share)),
            None => "its backlog was growing".into(),
        },
        Some(measured) => {
            let failures = failed_share.map(|share| {
                format!(", counting the {} of its requests that failed", Unit::Share.format(share))
            });
            format!(
                "it had {}{}",
                unit.format_beside(measured, *allowed),
                failures.unwrap_or_default()
            )
        }
    };
    let allowed = unit.format_beside(*allowed, measured.unwrap_or(*allowed));
    format!("{} broke the limit of {allowed} on {limit}: {why}.", row_name(id))
}
