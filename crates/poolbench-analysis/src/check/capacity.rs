//! Rules on how a pool shares out its connections.

use std::time::Duration;

use super::seen::{Seen, time};
use super::{Verdict, untested, verdict};
use crate::counted;

/// Fourteen times the wait of a client that is served in turn.
const STARVED: Duration = Duration::from_secs(1);
/// Waking a waiter takes microseconds.
const SPINNING: Duration = Duration::from_millis(1);

pub(super) fn max_size(seen: &Seen) -> Option<Verdict> {
    let (peak, size) = (seen.measured.backend.peak_open?, seen.max_size()?);
    let opened = counted(seen.measured.backend.opened?, "connect");
    Some(verdict(peak <= size, format!("{peak} open at once in {opened}; the maximum is {size}")))
}

pub(super) fn cancellation(seen: &Seen) -> Option<Verdict> {
    let cancelled = seen.measured.counts.cancelled;
    if cancelled == 0 {
        return Some(untested("no caller gave up"));
    }
    let (whole, lent) = seen.full_strength()?;
    Some(verdict(whole, format!("after {} {lent}", counted(cancelled, "cancellation"))))
}

pub(super) fn wakes_waiters(seen: &Seen) -> Option<Verdict> {
    let (counts, wait) = (seen.measured.counts, seen.longest_wait()?);
    if counts.completed == 0 {
        return Some(untested("nothing was lent"));
    }
    // A waiter that only its own timeout wakes may still find room then.
    let woken = counts.completed == counts.requests && wait < seen.settings.acquire_timeout?.0;
    let served = format!("{} of {} were served", counts.completed, counts.requests);
    Some(verdict(woken, format!("{served}; the longest wait was {}", time(wait))))
}

pub(super) fn nested_acquire(seen: &Seen) -> Option<Verdict> {
    let counts = seen.measured.counts;
    let evidence = format!(
        "{} of {} timed out, and {} still waited after {}",
        counts.timeouts,
        counts.requests,
        counts.unfinished,
        time(seen.window())
    );
    Some(verdict(counts.timeouts > 0 && counts.unfinished == 0, evidence))
}

pub(super) fn no_starvation(seen: &Seen) -> Option<Verdict> {
    let wait = seen.longest_wait()?;
    let loans = counted(seen.measured.counts.completed, "loan");
    Some(verdict(wait < STARVED, format!("the longest wait in {loans} was {}", time(wait))))
}

pub(super) fn no_spinning(seen: &Seen) -> Option<Verdict> {
    let cpu = seen.measured.cpu_ns?.checked_div(seen.measured.counts.completed)?;
    let cpu = Duration::from_nanos(cpu);
    Some(verdict(cpu < SPINNING, format!("{} of CPU time for each loan", time(cpu))))
}
