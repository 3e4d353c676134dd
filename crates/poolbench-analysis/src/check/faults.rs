//! Rules on what a pool does when the database misbehaves.

use poolbench_spec::{Fault, Stage};

use super::{CheckInput, Evidence, Untested, Verdict, no_verdict, untested, verdict};

pub(super) fn timeout_kept(input: &CheckInput) -> Option<Verdict> {
    let (wait, timeout) = (input.longest_wait()?, input.settings.acquire_timeout?.0);
    // Room for a busy machine, but not for a second timeout.
    verdict(wait <= timeout.mul_f64(1.75), Evidence::WaitAgainstTimeout { wait, timeout })
}

pub(super) fn recovery(input: &CheckInput) -> Option<Verdict> {
    let (lent, max_size) = (input.most_lent_at_the_end()?, input.max_size()?);
    let since = input.window().checked_sub(input.scenario.faults.iter().map(Fault::ends).max()?)?;
    verdict(lent >= max_size, Evidence::LentAfterFault { since, lent, max_size })
}

pub(super) fn hung_connect(input: &CheckInput) -> Option<Verdict> {
    let served: u64 = input.ending(|series| &series.completed)?.iter().sum();
    verdict(served > 0, Evidence::ServedInLastSecond(served))
}

pub(super) fn wrong_password(input: &CheckInput) -> Option<Verdict> {
    let tells = |message: &str| ["password", "Access denied"].iter().any(|it| message.contains(it));
    let messages = input.failures(Stage::Acquire).map(|failure| failure.message.as_str());
    let told = messages.max_by_key(|message| tells(message));
    verdict(told.is_some_and(tells), Evidence::LoginError(told.map(Into::into)))
}

pub(super) fn no_statement_failed(input: &CheckInput) -> Option<Verdict> {
    let failed: u64 = input.failures(Stage::Statement).map(|failure| failure.count).sum();
    let tried = failed + input.measured.counts.completed;
    if tried == 0 {
        return untested(Untested::NothingLent);
    }
    verdict(failed == 0, Evidence::StatementsFailed { failed, tried })
}

pub(super) fn dead_idle(input: &CheckInput) -> Option<Verdict> {
    let (dropped, dead) = (input.measured.backend.closed?, input.settings.min_idle?.into());
    verdict(dropped >= dead, Evidence::DeadDropped { dropped, dead })
}

pub(super) fn read_only_failover(input: &CheckInput) -> Option<Verdict> {
    if input.is_generic() {
        return no_verdict(Evidence::NotItsManager);
    }
    let failed: u64 = input.ending(|series| &series.failed)?.iter().sum();
    let tried = failed + input.ending(|series| &series.completed)?.iter().sum::<u64>();
    if tried == 0 {
        return untested(Untested::NothingLent);
    }
    let since = input.window().checked_sub(input.scenario.faults.iter().map(Fault::ends).max()?)?;
    verdict(failed == 0, Evidence::WritesRefused { failed, tried, since })
}

pub(super) fn stale_plan(input: &CheckInput) -> Option<Verdict> {
    if input.is_generic() {
        no_verdict(Evidence::NotItsManager)
    } else {
        no_statement_failed(input)
    }
}
