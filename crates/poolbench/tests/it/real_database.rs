//! The rules for other people's databases, on real servers.

use std::fs;
use std::net::TcpListener;
use std::process::Stdio;
use std::time::{Duration, Instant};

use postgres::{Client, NoTls};
use url::Url;

use crate::support::{
    Ran, Sandbox, assert_all_accounted_for, eventually, list, measurement, number, row, server,
};

/// A database of its own, so that other tests cannot disturb its counts.
pub struct Scratch {
    pub url: String,
    pub client: Client,
}

impl Scratch {
    pub fn new(name: &str) -> Self {
        let mut url = Url::parse(&server("POSTGRES")).unwrap();
        let mut admin = Client::connect(url.as_str(), NoTls).unwrap();
        admin.batch_execute(&format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)")).unwrap();
        admin.batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
        url.set_path(name);
        Self { client: Client::connect(url.as_str(), NoTls).unwrap(), url: url.into() }
    }

    pub fn count(&mut self, sql: &str) -> f64 {
        self.client.query_one(&format!("SELECT ({sql})::float8"), &[]).unwrap().get(0)
    }
}

const BRIEF: &str = "--set measure.rounds=1 --set measure.warmup=200ms --set measure.duration=200ms \
                     --set pool.max_size=2 --set load.clients=4";

#[test]
fn an_unreachable_database_is_exit_status_3_within_seconds() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (sandbox, start) = (Sandbox::new(), Instant::now());
    for kind in ["postgres", "mysql"] {
        let line = format!("run {kind}-select --url {kind}://me:MARKED@127.0.0.1:{port}/db");
        assert!(!sandbox.run(&line).exits(3).says("refused").stderr.contains("MARKED"));
    }
    assert!(start.elapsed() < Duration::from_secs(20) && !sandbox.path("results").exists());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn request_counts_agree_with_the_servers_own() {
    let mut database = Scratch::new("counts");
    database.client.batch_execute("CREATE EXTENSION pg_stat_statements").unwrap();
    let sandbox = Sandbox::new();
    let ran =
        sandbox.run(&format!("run postgres-select --url '{}' --out out {BRIEF}", database.url));
    ran.exits(0).says("database counts: at most 3 connections");
    let result = sandbox.result("out");
    assert_all_accounted_for(&result);
    assert!(
        list(&result["rows"]).iter().all(|row| row["status"] == "ok" && row["errors"] == 0),
        "{result}"
    );

    // These pools need no further pass to count round trips, so every request is in the result.
    database
        .client
        .batch_execute(
            "SELECT pg_stat_statements_reset(0, oid, 0) FROM pg_database WHERE datname = 'counts'",
        )
        .unwrap();
    let result = sandbox.measure(
        &sandbox.run("new postgres-select").stdout,
        &format!("--url '{}' --pools bag,r2d2 {BRIEF}", database.url),
    );
    let ours: f64 = ["bag", "r2d2"]
        .iter()
        .map(|pool| number(&measurement(&result, pool)["completed_overall"]))
        .sum();
    let theirs = database.count(
        "SELECT sum(calls) FROM pg_stat_statements JOIN pg_database ON dbid = oid \
         WHERE datname = 'counts' AND query LIKE 'SELECT proname FROM%'",
    );
    assert_eq!(theirs, ours + 1.0, "one more is the try before the run");
    let lookups = &measurement(&result, "bag")["by_request"][0];
    assert_eq!(lookups["rows"], lookups["completed"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_users_sql_writes_only_when_allowed_and_a_sequence_never_repeats() {
    let mut database = Scratch::new("writes");
    database
        .client
        .batch_execute(
            "CREATE TABLE orders (id integer PRIMARY KEY, same integer CHECK (same = id))",
        )
        .unwrap();
    let scenario = r#"
        backend.kind = "postgres"
        load = { clients = 2, requests = 10, instances = 2 }
        pool.max_size = 1
        [[request]]
        vars.id.sequence = 1
        steps = [{ query = "INSERT INTO orders VALUES ($1, $2)", params = [{ var = "id" }, { var = "id" }] }]
    "#;
    let sandbox = Sandbox::new();
    sandbox.write("test.toml", scenario);
    let url = format!("--url '{}'", database.url);
    sandbox.run(&format!("run test.toml {url}")).exits(2).says("--allow-writes");
    let smuggled = "--set 'request.0.steps=[{ query = \"INSERT INTO orders VALUES (1, 1)\" }]'";
    sandbox.run(&format!("run postgres-select {url} {smuggled}")).exits(2).says("--allow-writes");
    let setup = "--set 'backend.setup=[\"INSERT INTO orders VALUES (1, 1)\"]'";
    sandbox.run(&format!("run postgres-select {url} {setup}")).exits(2).says("--allow-writes");
    assert_eq!(database.count("SELECT count(*) FROM orders"), 0.0);

    let result = sandbox.measure(scenario, &format!("{url} --allow-writes --set measure.rounds=2"));
    assert!(list(&result["rows"]).iter().all(|row| row["completed"] == 40), "{}", result["rows"]);
    assert_eq!(
        database.count("SELECT count(*) FROM orders"),
        40.0 * list(&result["rows"]).len() as f64
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn more_connections_than_the_server_can_spare_are_refused() {
    let line = format!(
        "run postgres-select --url '{}' --set pool.max_size=200 --set load.instances=2",
        server("POSTGRES")
    );
    Sandbox::new().run(&line).exits(2).says("may open 400 connections");
    let line = format!("run postgres-select --url '{}' --max-connections 8", server("POSTGRES"));
    Sandbox::new().run(&line).exits(2).says("needs 1 more to clean up, but --max-connections is 8");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_that_goes_away_ends_the_run_and_no_pool_is_blamed() {
    let database = Scratch::new("vanishing");
    let sandbox = Sandbox::new();
    let line = format!(
        "run postgres-select --url '{}' --pools bag --out out {BRIEF} --set measure.rounds=100",
        database.url
    );
    let run = sandbox.command(&line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| {
        fs::read_to_string(sandbox.path("out/journal.jsonl"))
            .ok()?
            .contains("{\"trial\"")
            .then_some(())
    });
    let mut admin = Client::connect(&server("POSTGRES"), NoTls).unwrap();
    admin.batch_execute("DROP DATABASE vanishing WITH (FORCE)").unwrap();
    Ran::from(run.wait_with_output().unwrap()).exits(3).says("the database was lost");
    let result = sandbox.result("out");
    let trials = list(&result["trials"]);
    assert_eq!(
        (&trials[0]["status"], &trials[trials.len() - 1]["status"]),
        (&"ok".into(), &"invalid".into())
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn running_out_of_file_descriptors_is_not_the_pools_fault() {
    let sandbox = Sandbox::running("bash".into());
    let (poolbench, url) = (crate::support::POOLBENCH, Scratch::new("descriptors").url);
    let options =
        format!("--pools deadpool --json {BRIEF} --set pool.max_size=40 --set load.clients=40");
    let line =
        format!("-c \"ulimit -n 32; '{poolbench}' run postgres-select --url '{url}' {options}\"");
    let summary = sandbox.run(&line).exits(3).json();
    assert_eq!(row(&summary, "deadpool")["status"], "invalid");
    assert!(row(&summary, "deadpool")["reason"].to_string().contains("ulimit -n"));
}

#[test]
#[ignore = "needs MariaDB"]
fn the_mysql_scenario_finds_its_rows_from_tasks_and_threads() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("run mysql-select --url '{}' --out out {BRIEF}", server("MYSQL")))
        .exits(0);
    for pool in ["bag", "r2d2"] {
        let result = sandbox.result("out");
        let lookups = &measurement(&result, pool)["by_request"][0];
        assert!(
            number(&lookups["completed"]) > 0.0 && lookups["rows"] == lookups["completed"],
            "{lookups}"
        );
    }
}

#[test]
#[ignore = "needs PgBouncer"]
fn no_stack_runs_another_clients_statement_through_a_pooler() {
    // Either statement fails if it is given the other's parameters.
    let scenario = r#"
        backend.kind = "postgres"
        pool.max_size = 16
        measure.duration = "300ms"
        [[request]]
        steps = [
            { query = "SELECT $1::int", params = [{ value = 1 }], prepare = "plain" },
            { query = "SELECT $1::int + $2", params = [{ value = 1 }, { value = 2 }], prepare = "plain" },
        ]"#;
    let options = format!("--url '{}' --allow-writes", server("PGBOUNCER"));
    for row in list(&Sandbox::new().measure(scenario, &options)["rows"]) {
        assert!(row["status"] == "ok" && row["errors"] == 0, "{row}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn runs_from_several_machines_can_set_up_at_once() {
    let url = Scratch::new("together").url;
    std::thread::scope(|scope| {
        for name in ["postgres-select", "postgres-tpcb", "postgres-tpcb"] {
            let line = format!("run {name} --url '{url}' --allow-writes --pools bag {BRIEF}");
            scope.spawn(move || Sandbox::new().run(&line).exits(0));
        }
    });
}
