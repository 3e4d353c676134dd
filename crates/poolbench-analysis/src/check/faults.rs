//! Rules on what a pool does when the database misbehaves.

use poolbench_spec::{Fault, Stage};

use super::seen::{Seen, time};
use super::{Verdict, untested, verdict};
use crate::counted;

pub(super) fn timeout_kept(seen: &Seen) -> Option<Verdict> {
    let (wait, timeout) = (seen.longest_wait()?, seen.settings.acquire_timeout?.0);
    let evidence = format!("the longest wait was {}; the timeout is {}", time(wait), time(timeout));
    // Room for a busy machine, but not for a second timeout.
    Some(verdict(wait <= timeout.mul_f64(1.75), evidence))
}

pub(super) fn recovery(seen: &Seen) -> Option<Verdict> {
    let (whole, lent) = seen.full_strength()?;
    let since = seen.window().checked_sub(seen.scenario.faults.iter().map(Fault::ends).max()?)?;
    Some(verdict(whole, format!("{} after the fault {lent}", time(since))))
}

pub(super) fn hung_connect(seen: &Seen) -> Option<Verdict> {
    let served: u64 = seen.ending(|series| &series.completed)?.iter().sum();
    Some(verdict(
        served > 0,
        format!("it served {} in the last second", counted(served, "request")),
    ))
}

pub(super) fn wrong_password(seen: &Seen) -> Option<Verdict> {
    let tells = |message: &str| ["password", "Access denied"].iter().any(|it| message.contains(it));
    let told = seen.failures(Stage::Acquire).max_by_key(|failure| tells(&failure.message));
    Some(told.map_or_else(
        || verdict(false, "no caller got an error".into()),
        |told| verdict(tells(&told.message), format!("callers were told: {}", told.message)),
    ))
}

pub(super) fn dead_not_lent(seen: &Seen) -> Option<Verdict> {
    let failed: u64 = seen.failures(Stage::Statement).map(|failure| failure.count).sum();
    let tried = failed + seen.measured.counts.completed;
    if tried == 0 {
        return Some(untested("nothing was lent"));
    }
    Some(verdict(failed == 0, format!("{failed} of {} failed", counted(tried, "statement"))))
}

pub(super) fn dead_idle(seen: &Seen) -> Option<Verdict> {
    let (closed, dead) = (seen.measured.backend.closed?, seen.settings.min_idle?);
    let evidence = format!("with no caller, it dropped {closed} of {dead} dead connections");
    Some(verdict(closed >= dead.into(), evidence))
}
