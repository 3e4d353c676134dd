use crate::support::{Sandbox, assert_all_accounted_for, list, measurement, number};

/// The median latency of a lone client's request, in units of 50 ms, for tasks and for threads.
fn assert_takes(units: f64, step: &str, options: &str) {
    let scenario =
        format!("load = {{ clients = 1, requests = 3 }}\nrequest = [{{ steps = [{step}] }}]");
    let result = Sandbox::new().measure(&scenario, &format!("--pools bag,bag-blocking {options}"));
    assert_all_accounted_for(&result);
    for row in list(&result["rows"]) {
        let took = number(&row["latency_ns"]["p50"]) / 50e6;
        assert!(
            row["completed"] == 3 && (units - 0.02..units + 0.9).contains(&took),
            "{took}: {row}"
        );
    }
}

const FOUR_AT_ONCE: &str = "{ all = [[{ hold = '50ms' }]], repeat = 4 }";

#[test]
fn branches_run_in_turn_or_at_once() {
    assert_takes(4.0, "{ serial = [[{ hold = '50ms' }]], repeat = 4 }", "");
    assert_takes(1.0, FOUR_AT_ONCE, "");
}

#[test]
fn each_branch_takes_a_connection_and_their_request_none() {
    assert_takes(2.0, FOUR_AT_ONCE, "--set pool.max_size=2");
}

#[test]
fn a_race_ends_with_its_first_answer() {
    assert_takes(1.0, "{ race = [[{ hold = '1s' }], [{ wait = '50ms' }]] }", "");
}

#[test]
fn a_race_is_not_won_by_a_failure() {
    let step = "{ race = [[{ discard = true }, { query = 'q' }], [{ wait = '50ms' }]] }";
    assert_takes(1.0, step, "");
}

#[test]
fn branches_wait_for_a_worker_only_if_there_is_a_queue() {
    let two = "{ all = [[{ hold = '100ms' }]], repeat = 2 }";
    assert_takes(4.0, two, "--set load.branches=queue --set load.workers=1");
    let spaced = "--set load.branches=caller-runs --set load.workers=1 --set load.think=50ms";
    assert_takes(2.0, two, spaced);
}

#[test]
fn a_cpu_step_burns_cpu_and_a_wait_does_not() {
    let sandbox = Sandbox::new();
    let cpu_ns = |step| {
        let scenario = format!(
            "load = {{ clients = 1, requests = 4 }}\nrequest = [{{ steps = [{{ {step} = '50ms' }}] }}]"
        );
        number(&measurement(&sandbox.measure(&scenario, "--pools bag"), "bag")["cpu_ns"])
    };
    assert!(cpu_ns("cpu") >= 200e6);
    assert!(cpu_ns("wait") < 100e6);
}
