//! The verdicts of `poolbench check`; `docs/checks.md` gives each one's rule.

mod capacity;
mod faults;
mod inheritance;
mod seen;
mod upkeep;

use std::collections::BTreeMap;

use poolbench_spec::{Check, NOT_BUILT, Point, RunResult, Status, Trial};
use serde::Serialize;

use self::seen::Seen;
use crate::listed;

/// From the mildest to the one that outweighs the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The pool lacks what the check is about, or the trial could not show it.
    Unsupported,
    Pass,
    Fail,
}

/// One pool, held to one check.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Checked {
    pub pool: String,
    pub name: Check,
    pub outcome: Outcome,
    pub evidence: String,
    /// Why this pool is known to fail this check.
    pub cause: Option<String>,
    /// The command that shows it again.
    pub command: String,
}

type Verdict = (Outcome, String);

fn verdict(holds: bool, evidence: String) -> Verdict {
    (if holds { Outcome::Pass } else { Outcome::Fail }, evidence)
}

/// The trial did not bring about what the check wants to look at.
fn untested(reason: &str) -> Verdict {
    (Outcome::Unsupported, format!("not put to the test: {reason}"))
}

impl Checked {
    /// By check, and then in the order of the pools. One failing trial fails its cell.
    pub(crate) fn all(result: &RunResult, options: &[String]) -> Vec<Self> {
        let check_of =
            |point: &Point| Check::ALL.into_iter().find(|it| it.scenario() == point.name);
        let checks: Vec<_> = result.points.iter().map(check_of).collect();
        let mut cells: BTreeMap<(Check, usize), Vec<&Trial>> = BTreeMap::new();
        for trial in &result.trials {
            let entrants = &result.points[trial.point].entrants;
            let place = entrants.iter().position(|entrant| entrant.name == trial.pool);
            if let Some(cell) = checks[trial.point].zip(place) {
                cells.entry(cell).or_default().push(trial);
            }
        }
        cells
            .iter()
            .filter_map(|(&(check, _), trials)| Self::of(check, trials, result, options))
            .collect()
    }

    fn of(check: Check, trials: &[&Trial], result: &RunResult, options: &[String]) -> Option<Self> {
        let judged = |trial: &&Trial| judge(check, &result.points[trial.point], trial);
        let verdicts: Vec<Verdict> = trials.iter().filter_map(judged).collect();
        let (outcome, mut evidence) = verdicts.iter().max_by_key(|(outcome, _)| outcome)?.clone();
        let agreeing = verdicts.iter().filter(|(other, _)| *other == outcome).count();
        if verdicts.len() > 1 {
            evidence += &format!(" (the outcome of {agreeing} of {} trials)", verdicts.len());
        }
        let point = &result.points[trials[0].point];
        let entrant = point.entrant(&trials[0].pool)?;
        let info = result.header.pools.iter().find(|info| info.name == entrant.pool);
        let cause = info.and_then(|info| info.known_failures.get(&check.to_string()));
        Some(Self {
            pool: entrant.name.clone(),
            name: check,
            outcome,
            evidence,
            cause: cause.filter(|_| outcome == Outcome::Fail).cloned(),
            command: command(check, &entrant.name, options),
        })
    }
}

fn command(check: Check, pool: &str, options: &[String]) -> String {
    let words = ["poolbench", "check", &check.to_string(), "--pools", pool];
    let words = words.into_iter().chain(options.iter().map(String::as_str));
    shlex::try_join(words).unwrap_or_default()
}

fn judge(check: Check, point: &Point, trial: &Trial) -> Option<Verdict> {
    let answer = &trial.answer;
    let reason = answer.reason.clone().unwrap_or_default();
    let needs = ["max_size"].iter().chain(check.needs());
    let lacks: Vec<_> =
        needs.filter(|&key| answer.unsupported_settings.iter().any(|other| other == key)).collect();
    Some(match (answer.status, &answer.measurement) {
        _ if !lacks.is_empty() => (Outcome::Unsupported, format!("it lacks {}", listed(lacks))),
        (Status::Unsupported, _) => (Outcome::Unsupported, reason),
        (Status::Hung, _) => (Outcome::Fail, format!("it hung: {reason}")),
        (Status::Crashed, _) if reason.starts_with(NOT_BUILT) => untested(&reason),
        (Status::Crashed, _) => (Outcome::Fail, format!("it crashed: {reason}")),
        (Status::Invalid, _) | (Status::Ok, None) => untested(&reason),
        (Status::Ok, Some(measured)) => {
            let settings = &point.entrant(&trial.pool)?.settings;
            let seen = Seen { scenario: &point.scenario, settings, measured };
            rule(check)(&seen).unwrap_or_else(|| untested("a figure that it needs is missing"))
        }
    })
}

/// A rule gives `None` if a setting or figure is missing.
fn rule(check: Check) -> fn(&Seen) -> Option<Verdict> {
    match check {
        Check::MaxSize => capacity::max_size,
        Check::Cancellation => capacity::cancellation,
        Check::WakesWaiters => capacity::wakes_waiters,
        Check::NestedAcquire => capacity::nested_acquire,
        Check::NoStarvation => capacity::no_starvation,
        Check::NoSpinning => capacity::no_spinning,
        Check::OutageTimeout | Check::SilentTimeout => faults::timeout_kept,
        Check::OutageRecovery | Check::SilentRecovery => faults::recovery,
        Check::HungConnect => faults::hung_connect,
        Check::WrongPassword => faults::wrong_password,
        Check::DeadNotLent => faults::dead_not_lent,
        Check::DeadIdle => faults::dead_idle,
        Check::LentOnce | Check::OpenTransaction => inheritance::transaction,
        Check::SessionSettings => inheritance::session_settings,
        Check::UnfinishedQuery => inheritance::unfinished_query,
        Check::BusyLifetime => upkeep::busy_lifetime,
        Check::LifetimeSpread => upkeep::lifetime_spread,
        Check::Shrinks => upkeep::shrinks,
        Check::SteadyMinimum => upkeep::steady_minimum,
    }
}
