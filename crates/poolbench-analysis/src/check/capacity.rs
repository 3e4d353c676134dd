//! Rules on how a pool shares out its connections.

use std::time::Duration;

use poolbench_spec::{Counts, Step};

use super::{CheckInput, Evidence, Untested, Verdict, untested, verdict};

/// Fourteen times the wait of a client that is served in turn.
const STARVED: Duration = Duration::from_secs(1);
/// Waking a waiter takes microseconds.
const SPINNING: Duration = Duration::from_millis(1);

pub(super) fn max_size(input: &CheckInput) -> Option<Verdict> {
    let backend = input.measured.backend;
    let (peak, connects, max_size) = (backend.peak_open?, backend.opened?, input.max_size()?);
    verdict(peak <= max_size, Evidence::PeakOpen { peak, connects, max_size })
}

pub(super) fn cancellation(input: &CheckInput) -> Option<Verdict> {
    let cancelled = input.measured.counts.cancelled;
    if cancelled == 0 {
        return untested(Untested::NobodyGaveUp);
    }
    let (lent, max_size) = (input.most_lent_at_the_end()?, input.max_size()?);
    verdict(lent >= max_size, Evidence::LentAfterCancellations { cancelled, lent, max_size })
}

pub(super) fn wakes_waiters(input: &CheckInput) -> Option<Verdict> {
    let Counts { requests, completed: served, .. } = input.measured.counts;
    let longest_wait = input.longest_wait()?;
    if served == 0 {
        return untested(Untested::NothingLent);
    }
    // A waiter that only its own timeout wakes may still find room then.
    let woken = served == requests && longest_wait < input.settings.acquire_timeout?.0;
    verdict(woken, Evidence::WaitersServed { served, requests, longest_wait })
}

pub(super) fn nested_acquire(input: &CheckInput) -> Option<Verdict> {
    let Counts { requests, timeouts, unfinished, .. } = input.measured.counts;
    let evidence = Evidence::Deadlock { timeouts, requests, unfinished, window: input.window() };
    verdict(timeouts > 0 && unfinished == 0, evidence)
}

pub(super) fn no_starvation(input: &CheckInput) -> Option<Verdict> {
    let (wait, loans) = (input.longest_wait()?, input.measured.counts.completed);
    verdict(wait < STARVED, Evidence::LongestWait { wait, loans })
}

pub(super) fn no_spinning(input: &CheckInput) -> Option<Verdict> {
    let cpu = input.measured.cpu_ns?.checked_div(input.measured.counts.completed)?;
    let cpu = Duration::from_nanos(cpu);
    verdict(cpu < SPINNING, Evidence::CpuForEachLoan(cpu))
}

pub(super) fn overload_goodput(input: &CheckInput) -> Option<Verdict> {
    let Step::Hold(hold) = input.scenario.requests.first()?.steps.first()? else { return None };
    let possible = (input.max_size()? as f64 * input.window().div_duration_f64(hold.mean())) as u64;
    let served = input.measured.counts.completed;
    verdict(served * 2 >= possible, Evidence::ServedInTime { served, possible })
}
