//! Conclusions that once were wrong, from real runs.

use crate::support::{Sandbox, list, number, row, server};

const STARVED_CLIENTS: &str = "
    pools = ['bag-barging', 'bb8', 'deadpool']
    pool.max_size = 2
    load.clients = 12
    backend = { cores = 8, cpu = '500us', io = '0s' }
    request = [{ steps = [{ query = 'SELECT 1' }] }]
    measure = { rounds = 2, cooldown = '100ms' }";

#[test]
fn pools_that_starve_clients_neither_lead_nor_keep_a_latency_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("test.toml", STARVED_CLIENTS);
    let summary = sandbox.run("run test.toml --set limits.p99=10s --json").exits(1).json();
    let starved =
        ["bag-barging", "bb8", "deadpool"].map(|pool| row(&summary, pool)["starved"] == true);
    assert_eq!(starved, [true, true, false]);
    assert_eq!(summary["standings"][0]["leader"], "deadpool");
    let broken: Vec<_> = list(&summary["broken_limits"]).iter().map(|it| &it["pool"]).collect();
    assert_eq!(broken, ["bag-barging", "bb8"]);
}

#[test]
fn successes_have_their_own_latency_beside_the_deadline() {
    let scenario = "
        pools = ['deadpool']
        load.clients = 2
        request = [{ name = 'quick' }, { name = 'late', deadline = '300ms', steps = [{ hold = '5s' }], weight = 0.2 }]";
    let result = Sandbox::new().measure(scenario, "");
    let p99 = |key: &str| number(&row(&result, "deadpool")[key]["p99"]);
    assert!(p99("success_latency_ns") < 3e8 && p99("latency_ns") >= 3e8, "{}", result["rows"]);
}

#[test]
fn a_run_that_measured_nothing_says_why() {
    let ran = Sandbox::new().run("run cancel-storm --pools r2d2 --quick");
    ran.exits(3).says("nothing was measured: `r2d2` did not run");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_query_that_rightly_finds_nothing_gets_a_note_and_voids_nothing() {
    let sandbox = Sandbox::new();
    let scenario = "
        backend.kind = 'postgres'
        request = [
            { name = 'lookup', weight = 9, steps = [{ query = 'SELECT 1' }] },
            { name = 'banned', steps = [{ query = 'SELECT 1 WHERE false' }] },
        ]";
    sandbox.write("test.toml", scenario);
    let line =
        format!("run test.toml --quick --pools bag,deadpool --json --url '{}'", server("POSTGRES"));
    let summary = sandbox.run(&line).exits(0).json();
    assert!(list(&summary["standings"][0]["unranked"]).is_empty());
    let note =
        list(&summary["warnings"]).iter().find(|it| it["kind"] == "matched-nothing").unwrap();
    assert!(note["message"].as_str().unwrap().contains("`banned`"), "{note}");
}
