//! Rules on what one borrower meets of another's. In each scenario a request named `probe` looks.

use std::time::Duration;

use super::seen::{Seen, time};
use super::{Outcome, Verdict, untested, verdict};
use crate::counted;

/// Half of what the abandoned query still has to run.
const HELD_UP: Duration = Duration::from_secs(1);

/// poolbench's own connections count what they meet; on PostgreSQL the probe also gets a row.
pub(super) fn transaction(seen: &Seen) -> Option<Verdict> {
    let met = seen.measured.backend.nested_begins.max(seen.request("probe")?.rows)?;
    Some(met_by(seen, met, "another's transaction"))
}

pub(super) fn session_settings(seen: &Seen) -> Option<Verdict> {
    let met = seen.request("probe")?.rows?;
    Some(left_to_the_driver(seen).unwrap_or_else(|| met_by(seen, met, "another's setting")))
}

pub(super) fn unfinished_query(seen: &Seen) -> Option<Verdict> {
    if seen.measured.counts.cancelled == 0 {
        return Some(untested("no caller gave up"));
    }
    let longest = Duration::from_nanos(seen.request("probe")?.latency.as_ref()?.max_ns()?);
    let evidence = format!("the slowest `SELECT 1` after it took {}", time(longest));
    Some(left_to_the_driver(seen).unwrap_or(verdict(longest < HELD_UP, evidence)))
}

fn met_by(seen: &Seen, met: u64, what: &str) -> Verdict {
    if met == 0 && seen.measured.by_request.iter().any(|request| request.completed == 0) {
        return untested("a kind of request never succeeded");
    }
    let loans = counted(seen.measured.counts.requests, "loan");
    verdict(met == 0, format!("{met} of {loans} met {what}"))
}

/// A generic pool lends poolbench's own connections, whose round trips the backend counts.
fn left_to_the_driver(seen: &Seen) -> Option<Verdict> {
    let reason = "this is up to a driver and its manager, and the pool has none of its own";
    seen.measured.backend.round_trips.map(|_| (Outcome::Unsupported, reason.into()))
}
