//! Rules on what one borrower meets of another's. In each scenario a request named `probe` looks.

use std::time::Duration;

use super::{CheckInput, CheckOutcome, Evidence, Untested, Verdict, no_verdict, untested, verdict};

/// Half of what the abandoned query still has to run.
const HELD_UP: Duration = Duration::from_secs(1);

/// poolbench's own connections count what they meet; on PostgreSQL the probe also gets a row.
pub(super) fn no_transaction_met(input: &CheckInput) -> Option<Verdict> {
    let met = input.measured.backend.nested_begins.max(input.request("probe")?.rows)?;
    let loans = input.measured.counts.requests;
    met_by_none(input, met, Evidence::TransactionsMet { met, loans })
}

/// A generic pool can fail by ignoring its manager. If it obeys, the credit is the manager's.
pub(super) fn open_transaction(input: &CheckInput) -> Option<Verdict> {
    match no_transaction_met(input)? {
        (CheckOutcome::Pass, _) if input.is_generic() => no_verdict(Evidence::NotItsManager),
        verdict => Some(verdict),
    }
}

pub(super) fn session_settings(input: &CheckInput) -> Option<Verdict> {
    if input.is_generic() {
        return no_verdict(Evidence::NotItsManager);
    }
    let (met, loans) = (input.request("probe")?.rows?, input.measured.counts.requests);
    met_by_none(input, met, Evidence::SettingsMet { met, loans })
}

pub(super) fn unfinished_query(input: &CheckInput) -> Option<Verdict> {
    if input.is_generic() {
        return no_verdict(Evidence::NotItsManager);
    }
    if input.measured.counts.cancelled == 0 {
        return untested(Untested::NobodyGaveUp);
    }
    let longest = Duration::from_nanos(input.request("probe")?.latency.as_ref()?.max_ns()?);
    verdict(longest < HELD_UP, Evidence::SlowestProbe(longest))
}

fn met_by_none(input: &CheckInput, met: u64, evidence: Evidence) -> Option<Verdict> {
    if met == 0 && input.measured.by_request.iter().any(|request| request.completed == 0) {
        return untested(Untested::RequestNeverSucceeded);
    }
    verdict(met == 0, evidence)
}
