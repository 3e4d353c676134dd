//! Regressions that need no statistics: rows that broke, and checks that now fail.

use poolbench_spec::{Counts, Status};

use super::{Change, Compared};
use crate::{Checked, Outcome, Row, Summary, counted};

/// Where failures are part of the scenario, their share must double, and grow by this much.
const NOTABLE_SHARE: f64 = 0.01;

/// A row, and whether its requests did their work.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub row: &'a Row,
    pub is_ranked: bool,
}

impl<'a> Side<'a> {
    pub fn of(row: &'a Row, summary: &Summary) -> Self {
        let is_ranked =
            summary.standing(row.point).is_some_and(|it| !it.unranked.contains(&row.id.pool));
        Self { row, is_ranked }
    }

    /// Whether each round has a speed with a logarithm.
    pub fn is_sound(self) -> bool {
        let served = self.row.rounds.iter().all(|round| round.per_second > Some(0.0));
        self.row.is_ok() && self.is_ranked && served && !self.row.rounds.is_empty()
    }
}

/// The verdict on a row whose speed is beside the point, or `None` if its speed is to be judged.
pub(super) fn verdict(old: Option<Side>, new: Side) -> Option<Compared> {
    let row = new.row;
    let reason = row.reason.as_deref().unwrap_or("it gave no reason");
    let was = old.map(|old| old.row.status);
    let (change, reason) = match (row.status, old) {
        (Status::Invalid, _) => (Change::Invalid, format!("the new row is invalid: {reason}")),
        (Status::Ok, Some(old)) => return against_the_old(old, new),
        (Status::Ok | Status::Unsupported, None) => (Change::NotJudged, "it is new".into()),
        (status, _) if was == Some(status) => (Change::NotJudged, format!("as before: {reason}")),
        (Status::Unsupported, _) => (Change::Broken, format!("it can no longer run: {reason}")),
        (Status::Hung, _) => (Change::Broken, format!("it now hangs: {reason}")),
        (Status::Crashed, _) => (Change::Broken, format!("it now crashes: {reason}")),
    };
    Some(Compared::unmeasured(row, change, reason))
}

fn against_the_old(old: Side, new: Side) -> Option<Compared> {
    let (change, reason) = match more_failures(old.row, new.row) {
        _ if old.row.status == Status::Invalid => {
            (Change::Invalid, "the old row is invalid".into())
        }
        _ if !old.is_sound() => (Change::NotJudged, "it had no sound figure before".into()),
        Some(failures) => (Change::Broken, failures),
        None if !new.is_sound() => (Change::Broken, "its requests no longer do their work".into()),
        None => return None,
    };
    Some(Compared::unmeasured(new.row, change, reason))
}

fn more_failures(old: &Row, new: &Row) -> Option<String> {
    let failures = |row: &Row| {
        let Counts { requests, timeouts, errors, dropped, .. } = row.counts.unwrap_or_default();
        let count = timeouts.saturating_add(errors).saturating_add(dropped);
        (count, count as f64 / requests.max(1) as f64)
    };
    let ((before, old_share), (now, new_share)) = (failures(old), failures(new));
    let has_grown = new_share > (2.0 * old_share).max(old_share + NOTABLE_SHARE);
    (has_grown || (before == 0 && now > 0)).then(|| {
        let cause = new.failures.first().map(|it| format!(" ({}: {})", it.code, it.message));
        format!(
            "{} failed, against {before} before{}",
            counted(now, "request"),
            cause.unwrap_or_default()
        )
    })
}

/// A sentence for each check that did not fail in `old`, and is now failed, untested or missing.
pub(super) fn failed_checks<'a>(
    old: impl Iterator<Item = (&'a str, &'a Checked)>,
    new: &[Checked],
) -> Vec<String> {
    let regression = |(pool, old): (&str, &Checked)| {
        let check = old.name;
        let new = new.iter().find(|new| new.pool == pool && new.name == check);
        match (old.outcome, new.map(|new| (new.outcome, &new.evidence))) {
            (Outcome::Pass | Outcome::Unsupported, Some((Outcome::Fail, evidence))) => {
                Some(format!("`{pool}` now fails `{check}`: {evidence}."))
            }
            (Outcome::Pass, Some((Outcome::Unsupported, evidence))) => {
                Some(format!("`{pool}` no longer passes `{check}`: {evidence}."))
            }
            (Outcome::Pass, None) => {
                Some(format!("`{pool}` was not put to `{check}`, which it passed."))
            }
            _ => None,
        }
    };
    old.filter_map(regression).collect()
}
