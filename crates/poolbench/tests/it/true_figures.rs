//! Workloads for which the first warm-up, window or cool-down is too short.

use serde_json::Value;

use crate::support::{Sandbox, list, number, row};

fn p99_ms(row: &Value) -> f64 {
    number(&row["latency_ns"]["p99"]) / 1e6
}

fn has_warning(result: &Value, kind: &str) -> bool {
    list(&result["warnings"]).iter().any(|warning| warning["kind"] == kind)
}

/// Each of 16 connections must meet 10 statements, and each first use takes 30 ms.
#[test]
fn the_warm_up_lasts_until_statements_are_prepared() {
    let scenario = "pools = ['deadpool']\npool.max_size = 16\nload.rate = 400\n\
         backend = { cores = 16, cpu = '1ms', io = '0s', parse = '30ms' }\n\
         request = [{ steps = [{ query = 'SELECT 1', variants = 10 }] }]";
    let warm = Sandbox::new().measure(scenario, "");
    let prepares = number(&row(&warm, "deadpool")["prepares_per_request"]);
    assert!(prepares < 0.006 && !has_warning(&warm, "still-changing"), "{warm}");

    let cold = Sandbox::new().measure(scenario, "--set measure.warmup=100ms");
    assert!(p99_ms(row(&cold, "deadpool")) > 30.0 && has_warning(&cold, "still-changing"));
    assert_eq!(row(&cold, "deadpool")["timing"]["warmup"], "100ms");
}

#[test]
fn clients_in_lockstep_get_their_true_rate_in_any_window() {
    let scenario = "pools = ['deadpool']\npool.max_size = 8\nload.clients = 8\n\
         backend = { cores = 8, cpu = '600ms', io = '0s', round_trip = '0s' }\n\
         request = [{ steps = [{ query = 'SELECT 1' }] }]";
    // Whole requests would give 16 a second in the first window, and none in the second.
    for window in ["1s", "200ms"] {
        let options = format!("--set measure.warmup=200ms --set measure.duration={window}");
        let result = Sandbox::new().measure(scenario, &options);
        let rate = number(&row(&result, "deadpool")["per_second"]["value"]);
        assert!((rate / (8.0 / 0.6) - 1.0).abs() < 0.1, "{rate} in {window}");
    }
}

#[test]
fn a_latency_is_followed_to_its_end_or_shown_as_a_bound() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "queue.toml",
        "pools = ['deadpool']\npool = { max_size = 1, acquire_timeout = '30s' }\nload.clients = 200\n\
         backend = { cpu = '20ms', io = '0s', round_trip = '0s' }\nlimits.p99 = '3s'\n\
         measure = { rounds = 1, warmup = '200ms', duration = '1s' }\n\
         request = [{ steps = [{ query = 'SELECT 1' }] }]",
    );
    sandbox.run("run queue.toml --out whole").exits(1).says("needs longer trials");
    let whole = sandbox.result("whole");
    assert!(p99_ms(row(&whole, "deadpool")) > 3_900.0, "{whole}");
    assert_eq!(row(&whole, "deadpool")["latency_is_lower_bound"], false);

    let ran = sandbox.run("run queue.toml --out cut --set measure.cooldown=200ms").exits(1);
    let cut = sandbox.result("cut");
    assert!(p99_ms(row(&cut, "deadpool")) < 3_000.0 && has_warning(&cut, "cut-off"), "{cut}");
    assert!(row(&cut, "deadpool")["latency_is_lower_bound"] == true && ran.stdout.contains('≥'));
}

#[test]
fn a_pool_that_its_timeout_keeps_empty_is_not_ranked_against_a_full_one() {
    let scenario = "pool = { max_size = 2, acquire_timeout = '20ms' }\nbackend.connect = '200ms'";
    let result = Sandbox::new().measure(scenario, "--pools bag,deadpool --quick");
    assert_eq!(row(&result, "deadpool")["status"], "unsupported");
    assert!(result["standings"][0]["winner"].is_null());
}
