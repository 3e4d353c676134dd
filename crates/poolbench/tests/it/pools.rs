//! The adapters: every pool on every backend, and the truth of what is said about each.

use serde_json::{Value, json};

use crate::support::{Sandbox, example, list, measurement, number, row, server};

const GENERIC: &str = "bag,bag-blocking,bag-fair,bag-barging,bag-no-affinity,deadpool,bb8,r2d2,\
                       sqlx,mobc,asyncband,lock-fair,lock-unfair,none";

/// Every way in which a request can leave its connection.
pub const MIXED: &str = r#"
    pool.max_size = 2
    load.clients = 3
    measure = { warmup = "0s" }
    load.requests = 30

    [[request]]
    steps = [{ query = "SELECT 1" }, { transaction = [{ query = "SELECT 2", prepare = "each-time" }] }]
    [[request]]
    steps = [{ transaction = [{ query = "SELECT 3", prepare = "plain" }] }, { discard = true }]
"#;

#[track_caller]
pub fn assert_serves_mixed_requests(pools: &str, options: &str) {
    let patient = "--set pool.acquire_timeout=1m";
    let result = Sandbox::new().measure(MIXED, &format!("--pools {pools} {patient} {options}"));
    for pool in pools.split(',') {
        let (row, measured) = (row(&result, pool), measurement(&result, pool));
        assert_eq!((&row["status"], &row["completed"]), (&json!("ok"), &json!(90)), "{row}");
        let discards = number(&measured["by_request"][1]["completed"]);
        assert!(number(&row["connections_opened"]) >= discards, "{pool} kept a discarded one");
    }
}

#[test]
fn every_pool_serves_on_null_and_sim() {
    assert_serves_mixed_requests(GENERIC, "--set backend.kind=null");
    assert_serves_mixed_requests(GENERIC, "--set backend.connect=1ms --set backend.cpu=100us");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_pool_serves_on_postgres() {
    let url = server("POSTGRES");
    assert_serves_mixed_requests(GENERIC, &format!("--set backend.kind=postgres --url '{url}'"));
}

#[test]
#[ignore = "needs MariaDB"]
fn every_pool_serves_on_mysql() {
    let url = server("MYSQL");
    assert_serves_mixed_requests(GENERIC, &format!("--set backend.kind=mysql --url '{url}'"));
}

const ONE_STATEMENT: &str = r#"
    pool.max_size = 1
    load = { clients = 1, requests = 200 }
    backend = { cpu = "0s", io = "0s" }
    request = [{ steps = [{ query = "SELECT 1" }] }]
"#;

#[test]
fn round_trips_are_one_for_the_statement_and_one_for_each_ping() {
    for (validate, pings) in [("never", 0.0), ("1h", 0.0), ("always", 1.0)] {
        let pools = "bag,bag-blocking,deadpool,sqlx,mobc,asyncband";
        let pools =
            if validate == "1h" { pools.into() } else { format!("{pools},bb8,r2d2,lock-fair") };
        let options = format!("--pools {pools} --set pool.validate={validate}");
        let result = Sandbox::new().measure(ONE_STATEMENT, &options);
        for pool in pools.split(',') {
            let expected = 1.0 + pings + if pool == "sqlx" { 1.0 } else { 0.0 };
            let counted = number(&row(&result, pool)["round_trips_per_request"]);
            assert!((counted - expected).abs() < 0.05, "{pool}, {validate}: {counted}");
        }
    }
}

#[test]
fn a_pool_starts_with_exactly_its_minimum_however_long_that_takes() {
    let scenario = r#"
        backend.connect = "100ms"
        load = { clients = 1, requests = 1 }
        measure = { duration = "100ms", step = "10ms" }
        request = [{ steps = [{ wait = "1ms" }] }]
        pool = { max_size = 20, min_idle = 5 }
        contestant.r2d2.acquire_timeout = "50ms"
        contestant.bag.acquire_timeout = "50ms"
    "#;
    let pools = "bag,bag-blocking,deadpool,bb8,r2d2,sqlx";
    let result = Sandbox::new().measure(scenario, &format!("--pools {pools}"));
    for pool in pools.split(',') {
        assert_eq!(measurement(&result, pool)["series"]["open"][0], 5, "{pool}");
        assert_eq!(row(&result, pool)["connections_opened"], 5, "{pool}");
    }
}

fn trial<'a>(result: &'a Value, pool: &str) -> &'a Value {
    list(&result["trials"]).iter().find(|trial| trial["pool"] == pool).unwrap()
}

#[test]
fn settings_that_a_pool_lacks_are_listed() {
    let scenario = r#"
        pool = { validate = "1s", connect_timeout = "1s", idle_timeout = "1m", max_lifetime = "1m", keepalive = "1m" }
        load = { clients = 1, requests = 1 }
    "#;
    let result = Sandbox::new().measure(scenario, "--pools bag,deadpool,bb8,sqlx,mobc");
    for (pool, lacks) in [
        ("bag", json!([])),
        ("deadpool", json!(["min_idle", "idle_timeout", "max_lifetime", "keepalive"])),
        ("bb8", json!(["validate", "connect_timeout", "keepalive"])),
        ("sqlx", json!(["connect_timeout", "keepalive"])),
        ("mobc", json!(["min_idle", "connect_timeout", "keepalive"])),
    ] {
        assert_eq!(row(&result, pool)["unsupported_settings"], lacks, "{pool}");
    }
    assert_eq!(trial(&result, "bb8")["settings"]["validate"], "always");
}

#[test]
fn shipped_defaults_are_left_alone_and_recorded() {
    let scenario = r#"
        pool.settings = "defaults"
        load = { clients = 1, requests = 1 }
    "#;
    let result = Sandbox::new().measure(scenario, "");
    for (pool, key, value) in [
        ("bag", "validate", "500ms"),
        ("deadpool", "acquire_timeout", "never"),
        ("bb8", "acquire_timeout", "30s"),
        ("r2d2", "min_idle", "10"),
        ("sqlx", "validate", "always"),
    ] {
        assert_eq!(trial(&result, pool)["settings"][key], value, "{pool}");
    }
    assert_eq!(row(&result, "r2d2")["connections_opened"], 10);
    assert_eq!(row(&result, "sqlx")["connections_opened"], 1);
}

#[test]
fn versions_are_those_that_cargo_resolved() {
    let lock = include_str!("../../../../Cargo.lock");
    let listed = Sandbox::new().run("list --json").exits(0).json();
    for (pool, package) in [
        ("bag", "bagpool"),
        ("deadpool", "deadpool"),
        ("sqlx", "sqlx-core"),
        ("r2d2-postgres", "r2d2_postgres"),
    ] {
        let pool = list(&listed["pools"]).iter().find(|listed| listed["name"] == pool).unwrap();
        let entry = format!("name = \"{package}\"\nversion = {}\n", pool["version"]);
        let after = lock.split_once(&entry).unwrap_or_else(|| panic!("{pool}")).1;
        assert_eq!(pool["source"] == "path", !after.starts_with("source"), "{pool}");
    }
}

#[test]
fn a_users_own_pool_gets_the_whole_command_line() {
    let sandbox = Sandbox::running(example("own_pool"));
    let result = sandbox.measure(MIXED, "--pools mine,deadpool");
    assert_eq!(row(&result, "mine")["completed"], 90);
    assert_eq!(row(&result, "mine")["unsupported_settings"], json!(["min_idle"]));
    let checked = sandbox.run("check max-size dead-idle --pools mine --json").exits(0).json();
    let outcomes: Vec<_> = list(&checked["checks"]).iter().map(|cell| &cell["outcome"]).collect();
    assert_eq!(outcomes, ["pass", "unsupported"]);
}

#[test]
fn deadpool_and_asyncband_get_the_same_timeout_around_a_silent_ping() {
    let line = "check silent-timeout --pools deadpool,asyncband --json";
    let summary = Sandbox::new().run(line).exits(0).json();
    let outcomes: Vec<_> = list(&summary["checks"]).iter().map(|cell| &cell["outcome"]).collect();
    assert_eq!(outcomes, ["pass", "pass"]);
}
