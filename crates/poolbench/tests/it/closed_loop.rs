use serde_json::json;

use crate::support::{Sandbox, assert_all_accounted_for, list, measurement, number, row};

/// One client style each: the loops are the same for every pool.
const BOTH_STYLES: [&str; 2] = ["bag", "bag-blocking"];
const POOLS: &str = "--pools bag,bag-blocking";

#[test]
fn rounds_interleave_the_pools_in_an_order_that_the_seed_fixes() {
    let sandbox = Sandbox::new();
    let scenario =
        "backend.kind = 'null'\nload.clients = 1\nmeasure = { warmup = '0s', duration = '5ms' }";
    let order = |seed| {
        let options = format!("--pools bag,deadpool,bb8 --set measure.rounds=6 --seed {seed}");
        let result = sandbox.measure(scenario, &options);
        let turn = |trial: &serde_json::Value| {
            (number(&trial["round"]) as usize, trial["pool"].to_string())
        };
        list(&result["trials"]).iter().map(turn).collect::<Vec<_>>()
    };
    let first = order(1);
    assert_eq!(first, order(1));
    assert_ne!(first, order(2));
    assert!(first.iter().enumerate().all(|(place, (round, _))| *round == place / 3));
    assert!(first.chunks(3).any(|round| round[0].1 != first[0].1), "never shuffled: {first:?}");
}

#[test]
fn a_matrix_gives_a_row_for_each_pool_and_point_and_set_replaces_an_axis() {
    let scenario = r#"
        measure = { warmup = "0s", duration = "20ms" }
        [matrix]
        "load.clients" = [1, 2, 3]
        "pool.max_size" = [1, 2]
    "#;
    let result = Sandbox::new().measure(scenario, "--pools bag --set load.clients=5");
    let params: Vec<_> = list(&result["rows"]).iter().map(|row| row["params"].clone()).collect();
    let point = |size| json!({ "load.clients": 5, "pool.max_size": size });
    assert_eq!(params, [point(1), point(2)]);
}

#[test]
fn throughput_and_latency_follow_from_the_pool_size_and_the_hold() {
    let scenario = r#"
        pool.max_size = 2
        load.clients = 8
        request = [{ steps = [{ hold = "20ms" }] }]
    "#;
    let result = Sandbox::new().measure(scenario, POOLS);
    assert_all_accounted_for(&result);
    for pool in BOTH_STYLES {
        let row = row(&result, pool);
        let rate = number(&row["per_second"]["value"]);
        assert!(rate > 0.0 && rate <= 102.0, "{row}");
        assert!(number(&row["latency_ns"]["mean"]) - number(&row["acquire_ns"]["mean"]) > 15e6);
        assert_eq!((&row["connections_opened"], &row["peak_open"]), (&json!(2), &json!(2)));
        assert!(number(&row["least_served_share"]) > 0.0);
        let series = &measurement(&result, pool)["series"];
        assert_eq!(list(&series["in_use"]).iter().map(number).fold(0.0, f64::max), 2.0);
        assert!(list(&series["waiting"]).contains(&json!(6)));
        assert_eq!(
            list(&series["completed"]).iter().map(number).sum::<f64>(),
            number(&row["completed"])
        );
    }
}

#[test]
fn think_time_slows_clients_and_is_no_part_of_latency() {
    let result = Sandbox::new().measure("load = { clients = 4, think = '100ms' }", POOLS);
    for pool in BOTH_STYLES {
        let row = row(&result, pool);
        assert!((4.0..=44.0).contains(&number(&row["completed"])), "{row}");
        assert!(number(&row["latency_ns"]["p50"]) < 100e6);
    }
}

#[test]
fn requests_are_mixed_by_weight_with_and_without_a_clock() {
    let scenario = r#"
        load.clients = 2
        measure.duration = "300ms"
        request = [{ name = "often", weight = 9 }, { name = "seldom" }]
        matrix."backend.kind" = ["null", "sim"]
    "#;
    let result = Sandbox::new().measure(scenario, "--pools bag");
    assert_all_accounted_for(&result);
    for trial in list(&result["trials"]) {
        let found = &trial["measurement"];
        assert_eq!(found["counted_without_clock"], trial["point"] == 0);
        let [often, seldom] = [0, 1].map(|kind| number(&found["by_request"][kind]["completed"]));
        assert_eq!(often + seldom, number(&found["counts"]["completed"]));
        assert!((0.87..0.93).contains(&(often / (often + seldom))), "{often} to {seldom}");
    }
}

#[test]
fn a_fixed_number_of_requests_is_made_exactly_and_ends_the_trial() {
    let scenario = r#"
        load = { clients = 7, requests = 11 }
        request = [{ steps = [{ query = "SELECT 1", prepare = "plain", repeat = 2 }] }]
    "#;
    let result = Sandbox::new().measure(scenario, POOLS);
    for pool in BOTH_STYLES {
        assert_eq!(row(&result, pool)["completed"], 77);
        assert_eq!(row(&result, pool)["round_trips_per_request"], 2.0);
        assert!(number(&measurement(&result, pool)["window_ns"]) < 20e9);
    }
}

#[test]
fn timeouts_are_counted_and_their_waits_recorded() {
    let scenario = r#"
        pool = { max_size = 1, acquire_timeout = "50ms" }
        load.clients = 4
        measure.duration = "600ms"
        request = [{ steps = [{ hold = "400ms" }] }]
    "#;
    let result = Sandbox::new().measure(scenario, POOLS);
    assert_all_accounted_for(&result);
    for pool in BOTH_STYLES {
        let row = row(&result, pool);
        assert!(number(&row["timeouts"]) >= 3.0 && row["errors"] == 0, "{row}");
        assert!(number(&row["acquire_ns"]["p50"]) >= 45e6);
    }
}

#[test]
fn a_client_that_is_never_served_shows_in_the_longest_wait() {
    let scenario = r#"
        pool.max_size = 1
        load = { clients = 2, keep_connection = true }
        measure = { duration = "200ms", cooldown = "100ms" }
        request = [{ steps = [{ query = "SELECT 1" }] }]
        matrix."backend.kind" = ["null", "sim"]
    "#;
    let result = Sandbox::new().measure(scenario, POOLS);
    assert_all_accounted_for(&result);
    for row in list(&result["rows"]) {
        assert_eq!((&row["status"], &row["fairness"]), (&json!("ok"), &json!(0.5)), "{row}");
        assert!(number(&row["acquire_ns"]["max"]) >= 200e6, "{row}");
    }
}

#[test]
fn a_deadline_cancels_a_request_wherever_it_is() {
    let scenario = r#"
        pool.max_size = 1
        load = { clients = 4, deadline = "20ms" }
        measure.duration = "400ms"
        request = [{ steps = [{ hold = "1h" }] }]
    "#;
    let result = Sandbox::new().measure(scenario, POOLS);
    assert_all_accounted_for(&result);
    let counts = &measurement(&result, "bag")["counts"];
    assert!(number(&counts["cancelled"]) >= 4.0 && counts["completed"] == 0, "{counts}");
    assert_eq!(row(&result, "bag-blocking")["status"], "unsupported");
    assert!(row(&result, "bag-blocking")["latency_ns"]["p50"].is_null());
}

#[test]
fn statements_cost_the_round_trips_that_their_mode_and_the_cache_imply() {
    let scenario = r#"
        pool = { max_size = 1, statement_cache = 10 }
        load = { clients = 1, requests = 400 }
        backend.kind = "null"
        request = [
          { name = "plain", steps = [{ query = "q", prepare = "plain" }] },
          { name = "each", steps = [{ query = "q", prepare = "each-time" }] },
          { name = "fits", steps = [{ query = "q", variants = 8 }] },
          { name = "spills", steps = [{ query = "q", variants = 10000 }] },
          { name = "transaction", steps = [{ transaction = [{ query = "q", prepare = "plain" }] }] },
        ]
        matrix."load.only" = ["plain", "each", "fits", "spills", "transaction"]
    "#;
    let result = Sandbox::new().measure(scenario, "--pools bag");
    for (row, expected) in list(&result["rows"]).iter().zip([1.0, 2.0, 1.02, 2.0, 3.0]) {
        assert!((number(&row["round_trips_per_request"]) - expected).abs() < 0.015, "{row}");
    }
}

#[test]
fn nested_acquires_deadlock_below_the_formula_and_not_at_it() {
    let scenario = r#"
        pool.acquire_timeout = "1s"
        load = { clients = 3, requests = 1 }
        request = [{ steps = [{ barrier = true }, { acquire = [] }] }]
        matrix."pool.max_size" = [3, 4]
    "#;
    let result = Sandbox::new().measure(scenario, POOLS);
    for row in list(&result["rows"]) {
        assert_eq!(row["timeouts"] != 0, row["params"]["pool.max_size"] == 3, "{row}");
    }
}

#[test]
fn a_broken_limit_is_exit_status_1() {
    let sandbox = Sandbox::new();
    sandbox.write("slow.toml", "request = [{ steps = [{ hold = '5ms' }] }]\nlimits.p50 = '1ms'");
    let run = "run slow.toml --pools bag --set measure.rounds=1 --set measure.duration=200ms";
    sandbox.run(run).exits(1);
    sandbox.run(&format!("{run} --set limits.p50=10s")).exits(0);
}

#[test]
fn an_answer_after_the_deadline_is_no_success() {
    let scenario = "load = { clients = 1, requests = 3, deadline = '1ms' }\nrequest = [{ steps = [{ cpu = '5ms' }] }]";
    let result = Sandbox::new().measure(scenario, "--pools bag");
    assert_eq!(measurement(&result, "bag")["counts"]["cancelled"], 3);
}

#[test]
fn a_request_that_never_ends_shows_in_its_own_kinds_latency() {
    let scenario = r#"
        load.clients = 1
        measure = { duration = "200ms", cooldown = "0s" }
        request = [{ name = "quick", until = "0s" }, { name = "endless", from = "0s", steps = [{ hold = "1h" }] }]
    "#;
    let sandbox = Sandbox::new();
    sandbox.write("test.toml", scenario);
    // Its exit status depends on whether the last quick request ends inside the window.
    sandbox.run("run test.toml --pools bag --set measure.rounds=1 --out out").says("Saved in");
    let result = sandbox.result("out");
    assert!(number(&measurement(&result, "bag")["by_request"][1]["latency"]["max_ns"]) > 200e6);
}
