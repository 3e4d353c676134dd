//! The verdicts of `poolbench check`; `docs/checks.md` gives each one's rule.

mod capacity;
mod evidence;
mod faults;
mod inheritance;
mod input;
mod upkeep;

use indexmap::IndexMap;
use poolbench_spec::{Check, NOT_BUILT, RunResult, SettingGap, Status, Style, Trial};
use serde::Serialize;

pub use evidence::{Evidence, Untested};

use self::input::CheckInput;
use crate::Row;

/// From the mildest to the one that outweighs the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckOutcome {
    /// Neither; [`CheckGap`] says why.
    Unsupported,
    Pass,
    Fail,
}

/// Where the reason lies for a check that is neither passed nor failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckGap {
    /// The pool lacks what the check is about.
    Pool,
    /// Our adapter, or the pool's runner, lacks it.
    Adapter,
    /// The check would test poolbench's manager, and not the pool.
    Manager,
    /// The trial did not bring about what the check looks at.
    Trial,
}

/// One pool, held to one check.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JudgedCheck {
    pub pool: String,
    pub name: Check,
    pub outcome: CheckOutcome,
    pub gap: Option<CheckGap>,
    /// Why this pool is known to fail this check, as its adapter says.
    pub cause: Option<String>,
    #[serde(skip)]
    pub evidence: Evidence,
    #[serde(skip)]
    pub trials: usize,
    /// Those that had this outcome.
    #[serde(skip)]
    pub agreeing_trials: usize,
}

type Verdict = (CheckOutcome, Evidence);

fn verdict(holds: bool, evidence: Evidence) -> Option<Verdict> {
    Some((if holds { CheckOutcome::Pass } else { CheckOutcome::Fail }, evidence))
}

fn no_verdict(evidence: Evidence) -> Option<Verdict> {
    Some((CheckOutcome::Unsupported, evidence))
}

fn untested(reason: Untested) -> Option<Verdict> {
    no_verdict(Evidence::Untested(reason))
}

impl JudgedCheck {
    /// By check, and then in the order of the pools. One failing trial fails its cell.
    pub(crate) fn all(result: &RunResult, rows: &[Row]) -> Vec<Self> {
        let of_check = |check: Check| {
            let (scenario, mut pools) = (check.scenario(), IndexMap::<_, Vec<&Row>>::new());
            for row in rows.iter().filter(|row| row.id.scenario == scenario) {
                pools.entry(&row.id.pool).or_default().push(row);
            }
            pools.into_values().filter_map(move |rows| Self::of(check, &rows, result))
        };
        Check::ALL.into_iter().flat_map(of_check).collect()
    }

    fn of(check: Check, rows: &[&Row], result: &RunResult) -> Option<Self> {
        let trials = rows.iter().flat_map(|&row| row.trials.iter().map(move |&it| (row, it)));
        let verdicts: Vec<Verdict> =
            trials.filter_map(|(row, it)| judge(check, result, row, &result.trials[it])).collect();
        let (outcome, evidence) = verdicts.iter().max_by_key(|(outcome, _)| outcome)?.clone();
        let info = result.header.pool(&rows[0].implementation);
        let cause = info.and_then(|info| info.known_failures.get(&check.to_string()));
        Some(Self {
            pool: rows[0].id.pool.clone(),
            name: check,
            outcome,
            gap: gap(&evidence),
            cause: cause.filter(|_| outcome == CheckOutcome::Fail).cloned(),
            evidence,
            trials: verdicts.len(),
            agreeing_trials: verdicts.iter().filter(|(other, _)| *other == outcome).count(),
        })
    }

    /// Whether it says something of the pool, if only that the check does not apply to it.
    pub fn is_answer(&self) -> bool {
        matches!(self.gap, None | Some(CheckGap::Pool))
    }
}

fn gap(evidence: &Evidence) -> Option<CheckGap> {
    Some(match evidence {
        Evidence::Unapplied(gaps) if gaps.iter().all(|(_, gap)| *gap == SettingGap::Adapter) => {
            CheckGap::Adapter
        }
        Evidence::Unapplied(_) | Evidence::CannotBeCancelled => CheckGap::Pool,
        Evidence::Refused(_) => CheckGap::Adapter,
        Evidence::NotItsManager => CheckGap::Manager,
        Evidence::Untested(_) => CheckGap::Trial,
        _ => return None,
    })
}

fn judge(check: Check, result: &RunResult, row: &Row, trial: &Trial) -> Option<Verdict> {
    let (point, answer) = (&result.points[trial.point], &trial.answer);
    let needs = ["max_size"].iter().chain(check.needs());
    let unapplied = needs.filter_map(|&key| Some((key.to_owned(), *row.setting_gaps.get(key)?)));
    let unapplied: Vec<_> = unapplied.collect();
    let blocks =
        result.header.pool(&row.implementation).is_some_and(|it| it.style == Style::Threads);
    let reason = answer.reason.clone().unwrap_or_default();
    match (answer.status, &answer.measurement) {
        _ if !unapplied.is_empty() => no_verdict(Evidence::Unapplied(unapplied)),
        (Status::Unsupported, _) if blocks && point.scenario.has_deadlines() => {
            no_verdict(Evidence::CannotBeCancelled)
        }
        (Status::Unsupported, _) => no_verdict(Evidence::Refused(reason)),
        (Status::Hung, _) => verdict(false, Evidence::Hung(reason)),
        (Status::Crashed, _) if !reason.starts_with(NOT_BUILT) => {
            verdict(false, Evidence::Crashed(reason))
        }
        (Status::Crashed | Status::Invalid, _) | (Status::Ok, None) => {
            untested(Untested::TrialFailed(reason))
        }
        (Status::Ok, Some(measured)) => {
            let settings = &point.entrant(&trial.pool)?.settings;
            let input = CheckInput { scenario: &point.scenario, settings, measured };
            rule(check)(&input).or_else(|| untested(Untested::FigureMissing))
        }
    }
}

/// A rule gives `None` if a setting or figure is missing.
fn rule(check: Check) -> fn(&CheckInput) -> Option<Verdict> {
    match check {
        Check::MaxSize => capacity::max_size,
        Check::Cancellation => capacity::cancellation,
        Check::WakesWaiters => capacity::wakes_waiters,
        Check::NestedAcquire => capacity::nested_acquire,
        Check::NoStarvation => capacity::no_starvation,
        Check::NoSpinning => capacity::no_spinning,
        Check::OverloadGoodput => capacity::overload_goodput,
        Check::OutageTimeout | Check::SilentTimeout => faults::timeout_kept,
        Check::OutageRecovery | Check::SilentRecovery => faults::recovery,
        Check::HungConnect => faults::hung_connect,
        Check::WrongPassword => faults::wrong_password,
        Check::DeadNotLent => faults::no_statement_failed,
        Check::DeadIdle => faults::dead_idle,
        Check::ReadOnlyFailover => faults::read_only_failover,
        Check::StalePlan => faults::stale_plan,
        Check::LentOnce => inheritance::no_transaction_met,
        Check::OpenTransaction => inheritance::open_transaction,
        Check::SessionSettings => inheritance::session_settings,
        Check::UnfinishedQuery => inheritance::unfinished_query,
        Check::BusyLifetime => upkeep::busy_lifetime,
        Check::LifetimeSpread => upkeep::lifetime_spread,
        Check::Shrinks => upkeep::shrinks,
        Check::SteadyMinimum => upkeep::steady_minimum,
    }
}
