//! Regressions that need no statistics: rows that broke, and checks that now fail.

use poolbench_spec::{Check, Counts, Metric, Status};

use super::{ChangeReason, Side};
use crate::{CheckOutcome, Eligibility, JudgedCheck, Row, Trouble};

/// Where failures are part of the scenario, their share must double, and grow by this much.
const NOTABLE_SHARE: f64 = 0.01;

/// Whether its speed by `metric` means anything. A reference's does, though it is never ranked.
pub(super) fn has_speed(row: &Row, metric: Metric) -> bool {
    let is_valid = row.is_ranked_by(metric) || (row.role.is_reference() && row.did_work());
    is_valid && row.served_in_every_round()
}

/// The verdict on a row that only the new run has.
pub(super) fn of_new(new: &Row) -> ChangeReason {
    match new.status {
        Status::Ok | Status::Unsupported => ChangeReason::OnlyIn(Side::New),
        Status::Invalid => ChangeReason::Invalid(Side::New, new.reason.clone()),
        Status::Hung | Status::Crashed => ChangeReason::Now(what_broke(new)),
    }
}

/// Why a row's speed is beside the point, or `None` if its speed is to be judged.
pub(super) fn of_pair(old: &Row, new: &Row, metric: Metric) -> Option<ChangeReason> {
    let starved = new.troubles.iter().find(|it| matches!(it, Trouble::Starved { .. }));
    Some(if new.status == Status::Invalid {
        ChangeReason::Invalid(Side::New, new.reason.clone())
    } else if !new.is_ok() && new.status == old.status {
        ChangeReason::StillNotOk(new.status)
    } else if !new.is_ok() {
        ChangeReason::Now(what_broke(new))
    } else if old.status == Status::Invalid {
        ChangeReason::Invalid(Side::Old, old.reason.clone())
    } else if let Some(starved) = starved.filter(|_| old.did_work() && !old.starved) {
        ChangeReason::Now(starved.clone())
    } else if !has_speed(old, metric) {
        ChangeReason::NoValidFigureBefore
    } else if let Some(failures) = more_failures(old, new) {
        failures
    } else if new.eligibility(metric) == Eligibility::FellBehind {
        ChangeReason::FellBehind
    } else if !has_speed(new, metric) {
        ChangeReason::Now(what_broke(new))
    } else {
        return None;
    })
}

fn what_broke(row: &Row) -> Trouble {
    row.flaw().cloned().unwrap_or(Trouble::NothingCompleted)
}

fn more_failures(old: &Row, new: &Row) -> Option<ChangeReason> {
    let failures = |row: &Row| {
        let Counts { timeouts, errors, dropped, .. } = row.counts.unwrap_or_default();
        let count = timeouts.saturating_add(errors).saturating_add(dropped);
        (count, row.share_of_ended(count).unwrap_or(0.0))
    };
    let ((before, old_share), (now, new_share)) = (failures(old), failures(new));
    let has_grown = new_share > (2.0 * old_share).max(old_share + NOTABLE_SHARE);
    (has_grown || (before == 0 && now > 0)).then(|| ChangeReason::MoreFailures {
        before,
        now,
        cause: new.failures.first().cloned(),
    })
}

/// A check that passed and now does not, or that did not fail and now does.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckRegression {
    pub pool: String,
    pub check: Check,
    /// `None` if the new run lacks it.
    pub now: Option<JudgedCheck>,
}

pub(super) fn failed_checks<'a>(
    old: impl Iterator<Item = (&'a str, &'a JudgedCheck)>,
    new: &[JudgedCheck],
) -> Vec<CheckRegression> {
    let regression = |(pool, old): (&str, &JudgedCheck)| {
        let now = new.iter().find(|new| new.pool == pool && new.name == old.name);
        let is_worse = match (old.outcome, now.map(|new| new.outcome)) {
            (CheckOutcome::Pass, now) => now != Some(CheckOutcome::Pass),
            (CheckOutcome::Unsupported, now) => now == Some(CheckOutcome::Fail),
            (CheckOutcome::Fail, _) => false,
        };
        is_worse.then(|| CheckRegression { pool: pool.into(), check: old.name, now: now.cloned() })
    };
    old.filter_map(regression).collect()
}
