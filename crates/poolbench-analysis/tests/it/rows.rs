//! The figures of a row.

use poolbench_analysis::Summary;
use poolbench_spec::{Answer, Measurement, Service, Status};
use serde_json::{Value, json};

use crate::fixture::{ok, rates, result, served, times, with_cancelled};

const TWO_ROUNDS: &str = "pools = ['a']\nmeasure.rounds = 2";

#[test]
fn counts_are_totals_and_percentiles_come_from_merged_histograms() {
    let result = result(TWO_ROUNDS, |turn| {
        let (count, nanos) = [(98, 100), (2, 9000)][turn.round];
        let mut trial =
            Measurement { latency: times(vec![nanos; count]), ..served(count as u64, 0) };
        trial.backend.opened = Some(4);
        trial.backend.peak_open = Some(3 + turn.round as u64);
        (trial.backend.round_trips, trial.cpu_ns) = (Some(100), Some(500));
        ok(trial)
    });
    let row = &json!(Summary::of(&result))["rows"][0];
    assert_eq!(
        row["latency_ns"],
        json!({ "mean": 278.0, "p50": 100, "p99": 9000, "p999": 9000, "max": 9000 })
    );
    assert_eq!((&row["completed"], &row["per_second"]["value"]), (&json!(100), &json!(50.0)));
    assert_eq!((&row["connections_opened"], &row["peak_open"]), (&json!(8), &json!(4)));
    assert_eq!(
        (&row["round_trips_per_request"], &row["cpu_ns_per_request"]),
        (&json!(2.0), &json!(10.0))
    );
}

#[test]
fn what_was_not_measured_is_null() {
    let result = result(TWO_ROUNDS, |_| Answer::failed(Status::Unsupported, "no threads"));
    let row = &json!(Summary::of(&result))["rows"][0];
    assert_eq!((&row["status"], &row["reason"]), (&json!("unsupported"), &json!("no threads")));
    let figures = "per_second acquire_ns latency_ns completed timeouts errors connections_opened \
                   peak_open round_trips_per_request cpu_ns_per_request fairness";
    for figure in figures.split(' ') {
        assert_eq!(row.get(figure), Some(&Value::Null), "{figure}");
    }
}

#[test]
fn a_row_takes_the_worst_status_of_its_trials_and_is_in_no_ratio() {
    let result = result("pools = ['a', 'b']", |turn| match (turn.pool, turn.round) {
        ("a", 1) => Answer::failed(Status::Invalid, "late"),
        ("a", 3) => Answer::failed(Status::Hung, "stuck"),
        _ => ok(served(100, 1)),
    });
    let summary = Summary::of(&result);
    assert_eq!(
        (summary.rows[0].status, summary.rows[0].reason.as_deref()),
        (Status::Hung, Some("stuck"))
    );
    assert!(summary.ratios.is_empty());
}

#[test]
fn the_proxy_s_count_of_round_trips_is_used_where_one_trial_has_it() {
    let mut result = rates(&[("a", &[10, 10, 10])]);
    result.trials[1].proxied_round_trips_per_request = Some(2.0);
    assert_eq!(Summary::of(&result).rows[0].round_trips_per_request, Some(2.0));
}

#[test]
fn fairness_is_jain_s_index() {
    // Two clients, with 30 and 10 completions.
    let service = Some(Service { clients: 2, sum_of_squares: 1000.0, least: 10 });
    let summary =
        Summary::of(&result(TWO_ROUNDS, |_| ok(Measurement { service, ..served(40, 1) })));
    assert_eq!(
        (summary.rows[0].fairness, summary.rows[0].least_served_share),
        (Some(0.8), Some(0.5))
    );
}

#[test]
fn limits_bind_the_pools_named_and_a_row_that_is_not_ok_breaks_them() {
    let scenario = "pools = ['fine', 'slow', 'hung', 'free']
        limits = { pools = ['fine', 'slow', 'hung'], per_second = 100, p99 = '1ms' }";
    let result = result(scenario, |turn| match turn.pool {
        "fine" => ok(served(100, 1_000_000)),
        "hung" if turn.round == 0 => Answer::failed(Status::Hung, "stuck"),
        "hung" => ok(served(500, 1)),
        _ => ok(served(99, 2_000_000)),
    });
    let broken = Summary::of(&result).broken_limits;
    let found: Vec<_> = broken.iter().map(|it| (&*it.id.pool, it.limit, it.measured)).collect();
    assert_eq!(
        found,
        [
            ("slow", "per_second", Some(99.0)),
            ("slow", "p99", Some(2e6)),
            ("hung", "per_second", None),
            ("hung", "p99", None),
        ]
    );
}

#[test]
fn with_failures_the_successes_have_their_own_latency_if_it_was_recorded() {
    let row =
        |trial: Measurement| Summary::of(&result(TWO_ROUNDS, |_| ok(trial.clone()))).rows.remove(0);
    let late = with_cancelled(served(600, 40), 400);
    let p99s = |trial| {
        let row = row(trial);
        (row.latency_ns.unwrap().p99, row.success_latency_ns.map(|times| times.p99))
    };
    assert_eq!(row(late.clone()).served_share(), Some(0.6));
    assert_eq!(p99s(late.clone()), (1_000_000_000, Some(40)));
    assert_eq!(p99s(Measurement { success_latency: None, ..late }), (1_000_000_000, None));
    assert_eq!(p99s(served(600, 40)), (40, Some(40)));
}

#[test]
fn a_run_has_an_answer_only_if_some_row_says_something_of_its_pool() {
    let has_answer = |first: Answer| {
        let result = result("pools = ['a', 'b']", |turn| match turn.pool {
            "a" => first.clone(),
            _ => Answer::failed(Status::Unsupported, "no"),
        });
        Summary::of(&result).has_answer()
    };
    assert!(has_answer(ok(served(1, 1))));
    assert!(has_answer(Answer::failed(Status::Hung, "stuck")));
    assert!(has_answer(ok(with_cancelled(served(0, 1), 9))));
    assert!(!has_answer(ok(served(0, 1))));
    for status in [Status::Unsupported, Status::Invalid, Status::Crashed] {
        assert!(!has_answer(Answer::failed(status, "why")), "{status:?}");
    }
}
