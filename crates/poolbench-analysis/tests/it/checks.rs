//! Whose doing it is when a check is neither passed nor failed.

use poolbench_analysis::{CheckGap, CheckOutcome, Summary};
use poolbench_spec::{Answer, Check, RunKind, RunResult, SettingGap, Status, Style};

use crate::fixture::{named, ok, served};

fn checked(check: Check, keys: &str, answer: &Answer) -> RunResult {
    let scenario = format!("pools = ['a']\nrequest = [{{ name = 'probe' }}]\n{keys}");
    let mut result = named(&check.scenario(), &scenario, |_| answer.clone());
    result.header.kind = RunKind::Check { options: Vec::new() };
    result
}

fn judged(result: &RunResult) -> (CheckOutcome, Option<CheckGap>) {
    let check = Summary::of(result).checks.unwrap().remove(0);
    (check.outcome, check.gap)
}

#[test]
fn a_generic_pool_can_fail_open_transaction_but_only_a_stack_can_pass_it() {
    let outcome = |check, round_trips, met| {
        let mut trial = served(100, 1);
        (trial.backend.round_trips, trial.by_request[0].rows) = (round_trips, Some(met));
        judged(&checked(check, "", &ok(trial)))
    };
    let (generic, stack) = (Some(100), None);
    let no_pass = (CheckOutcome::Unsupported, Some(CheckGap::Manager));
    assert_eq!(outcome(Check::OpenTransaction, generic, 0), no_pass);
    assert_eq!(outcome(Check::OpenTransaction, generic, 3), (CheckOutcome::Fail, None));
    assert_eq!(outcome(Check::OpenTransaction, stack, 0), (CheckOutcome::Pass, None));
    assert_eq!(outcome(Check::LentOnce, generic, 0), (CheckOutcome::Pass, None));
}

#[test]
fn a_setting_is_the_pool_s_gap_unless_its_adapter_says_otherwise() {
    let answer = Answer { unsupported_settings: vec!["keepalive".into()], ..ok(served(1, 1)) };
    let mut result = checked(Check::DeadIdle, "", &answer);
    assert_eq!(judged(&result).1, Some(CheckGap::Pool));
    result.header.pools[0].setting_gaps.insert("keepalive".into(), SettingGap::Adapter);
    assert_eq!(judged(&result).1, Some(CheckGap::Adapter));
}

#[test]
fn a_refusal_is_the_runner_s_gap_and_no_answer_unless_threads_cannot_be_cancelled() {
    let refused = Answer::failed(Status::Unsupported, "no");
    let mut result = checked(Check::Cancellation, "load.deadline = '1ms'", &refused);
    let found = |result: &RunResult| (judged(result).1, Summary::of(result).has_answer());
    assert_eq!(found(&result), (Some(CheckGap::Adapter), false));
    result.header.pools[0].style = Style::Threads;
    assert_eq!(found(&result), (Some(CheckGap::Pool), true));
}
