//! A check's evidence, and the command that shows it again.

use poolbench_analysis::{Evidence, JudgedCheck, Untested};

use super::trouble::given_reason;
use super::{counted, listed, setting_gap, time};

/// `options` are those of the run that bear on an outcome.
pub fn command(check: &JudgedCheck, options: &[String]) -> String {
    let words = ["poolbench", "check", &check.name.to_string(), "--pools", &check.pool];
    let words = words.into_iter().chain(options.iter().map(String::as_str));
    shlex::try_join(words).unwrap_or_default()
}

pub fn evidence(check: &JudgedCheck) -> String {
    let JudgedCheck { evidence, trials, agreeing_trials, .. } = check;
    let rounds =
        (*trials > 1).then(|| format!(" (the outcome of {agreeing_trials} of {trials} trials)"));
    seen(evidence) + &rounds.unwrap_or_default()
}

fn seen(evidence: &Evidence) -> String {
    let at_once = |lent, max_size| format!("it lent {lent} of its {max_size} connections at once");
    match *evidence {
        Evidence::Unapplied(ref gaps) => {
            listed(gaps.iter().map(|(setting, gap)| setting_gap(setting, *gap)))
        }
        Evidence::CannotBeCancelled => {
            "a thread that waits for this pool cannot be cancelled".into()
        }
        Evidence::Refused(ref reason) => {
            format!("our adapter or runner cannot run it: {}", given_reason(Some(reason)))
        }
        Evidence::NotItsManager => {
            "that is up to the connection manager, and here the manager is poolbench's. Check \
             the pool's deployed stack with `--url`"
                .into()
        }
        Evidence::Untested(ref why) => untested(why),
        Evidence::Hung(ref reason) => format!("it hung: {reason}"),
        Evidence::Crashed(ref reason) => format!("it crashed: {reason}"),
        Evidence::PeakOpen { peak, connects, max_size } => format!(
            "{peak} were open at once, in {}; the maximum is {max_size}",
            counted(connects, "connect")
        ),
        Evidence::LentAfterCancellations { cancelled, lent, max_size } => {
            format!("after {} {}", counted(cancelled, "cancellation"), at_once(lent, max_size))
        }
        Evidence::WaitersServed { served, requests, longest_wait } => {
            format!(
                "{served} of {requests} were served; the longest wait was {}",
                time(longest_wait)
            )
        }
        Evidence::Deadlock { timeouts, requests, unfinished, window } => format!(
            "{timeouts} of {requests} timed out, and {unfinished} still waited after {}",
            time(window)
        ),
        Evidence::LongestWait { wait, loans } => {
            format!("the longest wait in {} was {}", counted(loans, "borrow"), time(wait))
        }
        Evidence::CpuForEachLoan(cpu) => format!("each borrow took {} of CPU time", time(cpu)),
        Evidence::ServedInTime { served, possible } => {
            format!(
                "it served {} in time, of {possible} that it could have",
                counted(served, "request")
            )
        }
        Evidence::WritesRefused { failed, tried, since } => format!(
            "{} after the failover, {failed} of the last second's {} failed",
            time(since),
            counted(tried, "write")
        ),
        Evidence::WaitAgainstTimeout { wait, timeout } => {
            format!("the longest wait was {}; the timeout is {}", time(wait), time(timeout))
        }
        Evidence::LentAfterFault { since, lent, max_size } => {
            format!("{} after the fault {}", time(since), at_once(lent, max_size))
        }
        Evidence::ServedInLastSecond(served) => {
            format!("it served {} in the last second", counted(served, "request"))
        }
        Evidence::LoginError(Some(ref message)) => format!("callers were told: {message}"),
        Evidence::LoginError(None) => "no caller got an error".into(),
        Evidence::StatementsFailed { failed, tried } => {
            format!("{failed} of {} failed", counted(tried, "statement"))
        }
        Evidence::DeadDropped { dropped, dead } => {
            format!("with no caller, it dropped {dropped} of {dead} dead connections")
        }
        Evidence::TransactionsMet { met, loans } => {
            format!("{met} of {} found another's transaction open", counted(loans, "borrower"))
        }
        Evidence::SettingsMet { met, loans } => {
            format!("{met} of {} found another's setting", counted(loans, "borrower"))
        }
        Evidence::SlowestProbe(longest) => {
            format!("the slowest `SELECT 1` after it took {}", time(longest))
        }
        Evidence::Replaced { times, window, lifetime } => format!(
            "its one connection was replaced {} in {}; the lifetime is {}",
            counted(times, "time"),
            time(window),
            time(lifetime)
        ),
        Evidence::FewestOpen { fewest: 0, max_size } => {
            format!("all {max_size} connections were closed at the same time")
        }
        Evidence::FewestOpen { fewest, max_size } => {
            format!("at least {fewest} of {max_size} connections were open at all times")
        }
        Evidence::Shrank { left, peak, after, idle_timeout } => format!(
            "{left} of {peak} were open after {}; the idle timeout is {}",
            time(after),
            time(idle_timeout)
        ),
        Evidence::ClosedWhileIdle { closed, minimum, window } => format!(
            "it closed {} in {} without load; the minimum is {minimum}",
            counted(closed, "connection"),
            time(window)
        ),
    }
}

fn untested(why: &Untested) -> String {
    match why {
        Untested::TrialFailed(reason) => {
            format!("the trial is invalid ({})", given_reason(Some(reason)))
        }
        Untested::FigureMissing => "a figure that the check needs was not measured".into(),
        Untested::NobodyGaveUp => "no caller gave up".into(),
        Untested::NothingLent => "nothing was lent".into(),
        Untested::RequestNeverSucceeded => "a kind of request never succeeded".into(),
        Untested::FewRetired { retired, max_size } => {
            format!("the pool replaced {retired} of {max_size} connections, too few to tell")
        }
        Untested::NeverGrew => "the pool never grew".into(),
    }
}
