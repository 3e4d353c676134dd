//! Rules on when a pool closes healthy connections.

use super::seen::{Seen, time};
use super::{Verdict, untested, verdict};
use crate::counted;

pub(super) fn busy_lifetime(seen: &Seen) -> Option<Verdict> {
    let (closed, lifetime) =
        (seen.measured.backend.closed?, seen.settings.max_lifetime?.duration()?);
    let due = seen.window().div_duration_f64(lifetime);
    let evidence = format!(
        "its one connection was replaced {} in {}; the lifetime is {}",
        counted(closed, "time"),
        time(seen.window()),
        time(lifetime)
    );
    Some(verdict(closed as f64 >= due / 2.0, evidence))
}

pub(super) fn lifetime_spread(seen: &Seen) -> Option<Verdict> {
    let (closed, size) = (seen.measured.backend.closed?, seen.max_size()?);
    if closed <= size / 2 {
        return Some(untested(&format!("it retired {closed} of {size} connections")));
    }
    let fewest = *seen.measured.series.as_ref()?.open.iter().min()?;
    Some(verdict(fewest >= size / 3, format!("at the worst, {fewest} of {size} were left open")))
}

pub(super) fn shrinks(seen: &Seen) -> Option<Verdict> {
    let (series, minimum) = (seen.measured.series.as_ref()?, u64::from(seen.settings.min_idle?));
    let Some(last_above) = series.open.iter().rposition(|&open| open > minimum) else {
        return Some(untested("it never grew"));
    };
    let (peak, left) = (*series.open.iter().max()?, *series.open.last()?);
    let evidence = format!(
        "{left} of {peak} were open after {}; the idle timeout is {}",
        time(series.step.0.saturating_mul(last_above as u32 + 1)),
        time(seen.settings.idle_timeout?.duration()?)
    );
    Some(verdict(left <= minimum, evidence))
}

pub(super) fn steady_minimum(seen: &Seen) -> Option<Verdict> {
    let (closed, minimum) = (seen.measured.backend.closed?, u64::from(seen.settings.min_idle?));
    let evidence = format!(
        "idle for {} with a minimum of {minimum}, it closed {}",
        time(seen.window()),
        counted(closed, "connection")
    );
    // A borrow may make a pool open a spare, which it is right to close again.
    Some(verdict(closed < minimum, evidence))
}
