use serde_json::Value;

use crate::support::{Sandbox, assert_all_accounted_for, list, measurement, number, row};

fn offered(result: &Value, pool: &str) -> f64 {
    number(&measurement(result, pool)["arrivals"]["offered"])
}

#[test]
fn arrivals_follow_the_rate_the_ramps_and_the_bursts() {
    let sandbox = Sandbox::new();
    for (load, expected, slack) in [
        ("rate = 500, arrivals = 'even'", 500.0, 0.0),
        ("rate = 2000", 2000.0, 150.0),
        ("phases = [{ rate = 0, to = 800, lasts = '500ms' }], arrivals = 'even'", 200.0, 1.0),
        (
            "phases = [{ rate = 800, to = 0, lasts = '500ms' }, { rate = 0, lasts = '100ms' }, { rate = 100, lasts = '200ms' }], arrivals = 'even'",
            220.0,
            1.0,
        ),
        ("bursts = [{ at = '100ms', requests = 30 }, { requests = 20 }]", 50.0, 0.0),
        ("rate = 100, arrivals = 'even', bursts = [{ requests = 20 }]", 120.0, 0.0),
    ] {
        let result =
            sandbox.measure(&format!("load = {{ {load} }}"), "--pools bag,bag-blocking --seed 1");
        assert_all_accounted_for(&result);
        assert!(
            (offered(&result, "bag") - expected).abs() <= slack,
            "{load}: {}",
            offered(&result, "bag")
        );
        assert_eq!(offered(&result, "bag"), offered(&result, "bag-blocking"), "one seed, one load");
    }
}

/// A tenth of the requests arrive in the stall, so the slowest 1% are those from its first 50 ms.
#[test]
fn a_stall_shows_in_the_tail_and_not_in_the_median() {
    let scenario = r#"
        pool.max_size = 32
        load = { rate = 2000, arrivals = "even" }
        backend = { cores = 4, cpu = "200us", io = "0s" }
        request = [{ steps = [{ query = "SELECT 1" }] }]
        fault = [{ kind = "stall", at = "1s", lasts = "500ms" }]
        measure.duration = "5s"
    "#;
    let result = Sandbox::new().measure(scenario, "--pools bag");
    assert_all_accounted_for(&result);
    let row = row(&result, "bag");
    assert!(number(&row["latency_ns"]["p99"]) > 440e6, "{row}");
    assert!(number(&row["latency_ns"]["p50"]) < 440e6, "{row}");
    let completed = list(&measurement(&result, "bag")["series"]["completed"]);
    assert!(completed[23..30].iter().all(|count| count == 0), "{completed:?}");
}

#[test]
fn overload_fills_a_bounded_backlog_and_drops_the_rest() {
    let scenario = r#"
        pool.max_size = 1
        load = { rate = 1000, backlog = 300 }
        request = [{ steps = [{ hold = "10ms" }] }]
        measure.cooldown = "0s"
    "#;
    let result = Sandbox::new().measure(scenario, "--pools bag,bag-blocking");
    assert_all_accounted_for(&result);
    for pool in ["bag", "bag-blocking"] {
        let counts = &measurement(&result, pool)["counts"];
        // One that ends just after the window makes room for another that was due inside it.
        assert!((280.0..=320.0).contains(&number(&counts["unfinished"])), "{counts}");
        assert!(number(&counts["dropped"]) > 500.0 && counts["timeouts"] == 0, "{counts}");
        assert!(number(&measurement(&result, pool)["latency"]["max_ns"]) > 900e6);
    }
}

#[test]
fn a_rate_that_the_generator_cannot_make_is_invalid() {
    let scenario =
        "backend.kind = 'null'\nload.rate = 1e9\nmeasure = { duration = '200ms', cooldown = '0s' }";
    let sandbox = Sandbox::new();
    sandbox.write("test.toml", scenario);
    let ran = sandbox.run("run test.toml --pools bag,bag-blocking --set measure.rounds=1 --json");
    for row in list(&ran.exits(3).says("nothing was measured").json()["rows"]) {
        assert_eq!(row["status"], "invalid");
        assert!(row["reason"].as_str().unwrap().contains("generator fell behind"));
    }
}

#[test]
fn requests_join_and_leave_the_mix_at_their_times() {
    let scenario = r#"
        load = { rate = 1000, arrivals = "even" }
        request = [{ name = "early", until = "0s" }, { name = "late", from = "300ms", until = "500ms" }]
    "#;
    let result = Sandbox::new().measure(scenario, "--pools bag");
    assert_eq!(offered(&result, "bag"), 200.0);
    assert_eq!(measurement(&result, "bag")["by_request"][1]["completed"], 200);
}

#[test]
fn the_time_that_a_burst_takes_to_start_is_not_lag() {
    let result = Sandbox::new().measure("load.bursts = [{ requests = 5000 }]", "--pools control");
    let lag = &measurement(&result, "control")["arrivals"]["lag"];
    assert_eq!(number(&lag["sum_ns"]), number(&lag["max_ns"]), "more than one sample");
}
