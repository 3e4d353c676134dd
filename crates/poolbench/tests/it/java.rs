//! The runner for Java pools, through the command line.

use std::process::Command;
use std::sync::Once;

use serde_json::json;

use crate::real_database::Scratch;
use crate::support::{Sandbox, list, measurement, number, row, server};

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/jvm/run");

/// The option that adds the runner, which is built first so that tests do not race to do it.
pub fn runner() -> String {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| {
        let output = Command::new(PROGRAM).arg("contestants").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    });
    format!("--runner '{PROGRAM}'")
}

fn on_postgres(name: &str) -> String {
    format!("{} --url '{}'", runner(), server(name))
}

#[test]
#[ignore = "needs Java and Maven"]
fn a_cycle_is_counted_without_a_clock_and_then_timed() {
    let scenario = "pools = ['hikari']\nbackend.kind = 'null'\nload.clients = 2\npool.max_size = 3
        measure.duration = '400ms'";
    let result = Sandbox::new().measure(scenario, &runner());
    let hikari = row(&result, "hikari");
    assert_eq!(measurement(&result, "hikari")["counted_without_clock"], true);
    assert!(hikari["version"].as_str().unwrap().starts_with("7."));
    assert!(number(&hikari["completed"]) > 0.0 && number(&hikari["acquire_ns"]["max"]) > 0.0);
    assert_eq!((&hikari["peak_open"], &hikari["errors"]), (&json!(3), &json!(0)));
}

#[test]
#[ignore = "needs Java and Maven"]
fn every_pool_keeps_its_maximum_and_its_timeouts_are_told_from_errors() {
    let scenario = "pools = ['hikari', 'druid', 'tomcat', 'dbcp2', 'c3p0', 'vibur', 'bonecp']
        backend.kind = 'null'\nload = { clients = 3, requests = 1 }
        pool = { max_size = 2, acquire_timeout = '500ms', validate = 'always' }
        request = [{ steps = [{ query = 'SELECT 1' }, { hold = '2s' }] }]";
    let result = Sandbox::new().measure(scenario, &runner());
    assert_eq!(list(&result["rows"]).len(), 7);
    for row in list(&result["rows"]) {
        let found = ["completed", "timeouts", "errors", "peak_open"].map(|key| number(&row[key]));
        assert_eq!(found, [2.0, 1.0, 0.0, 2.0], "{row}");
        let lacks = if row["pool"] == "bonecp" { json!(["validate"]) } else { json!([]) };
        assert_eq!(row["unsupported_settings"], lacks);
    }
}

#[test]
#[ignore = "needs Java and Maven"]
fn what_the_runner_cannot_do_is_unsupported_and_not_ignored() {
    for (scenario, named) in [
        ("load.rate = 10", "load.rate"),
        ("load.deadline = '1s'", "load.deadline"),
        ("request = [{ name = 'a' }, { name = 'b' }]", "a mix"),
        ("request = [{ steps = [{ discard = true }] }]", "discard"),
        ("request = [{ steps = [{ query = 'SELECT 1', variants = 2 }] }]", "variants"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("test.toml", format!("pools = ['hikari']\nbackend.kind = 'null'\n{scenario}"));
        let ran = sandbox.run(&format!("run test.toml --json {}", runner()));
        let summary = ran.exits(3).says("the Java runner does not support").json();
        let hikari = row(&summary, "hikari");
        assert_eq!(hikari["status"], "unsupported");
        assert!(hikari["reason"].as_str().unwrap().contains(named), "{hikari}");
    }
}

#[test]
#[ignore = "needs Java, Maven and PostgreSQL"]
fn parameters_are_bound_in_sessions_that_are_read_only_and_time_out() {
    let scenario = r#"
        pools = ["druid"]
        backend = { kind = "postgres", statement_timeout = "7s" }
        pool = { max_size = 2, validate = "always" }
        load = { clients = 2, requests = 5, think = "1ms" }
        [[request]]
        steps = [{ params = [{ list = ["$1?"] }, { uniform = [3, 3] }], query = """
            SELECT generate_series(1, $2::int) WHERE $1 = '$1?' AND '{"a": 1}'::jsonb ? 'a'
            AND current_setting('transaction_read_only') = 'on'
            AND current_setting('statement_timeout') = '7s'""" }]"#;
    let result = Sandbox::new().measure(scenario, &on_postgres("POSTGRES_LIMITED"));
    let druid = row(&result, "druid");
    assert_eq!((&druid["completed"], &druid["rows_returned"]), (&json!(10), &json!(30)), "{druid}");
}

#[test]
#[ignore = "needs Java, Maven and PostgreSQL"]
fn a_request_that_a_fault_hangs_is_counted_and_cut_off() {
    let scenario = "pools = ['bonecp']\nbackend.kind = 'postgres'\npool.max_size = 1
        load = { clients = 1, think = '10ms' }\nrequest = [{ steps = [{ query = 'SELECT 1' }] }]
        fault = [{ kind = 'blackhole', at = '1s', lasts = '2s' }]
        measure = { duration = '3s', cooldown = '100ms' }";
    let result = Sandbox::new().measure(scenario, &on_postgres("POSTGRES"));
    let bonecp = row(&result, "bonecp");
    assert_eq!(bonecp["unfinished"], 1, "{bonecp}");
    assert!(number(&bonecp["latency_ns"]["max"]) > 1e9);
    let in_use = &measurement(&result, "bonecp")["series"]["in_use"];
    assert_eq!(list(in_use).last().unwrap(), 1);
}

#[test]
#[ignore = "needs Java, Maven and PostgreSQL"]
fn request_counts_agree_with_the_servers_own() {
    let mut database = Scratch::new("java_counts");
    database.client.batch_execute("CREATE SEQUENCE calls").unwrap();
    let scenario = r#"
        backend.kind = "postgres"
        load.clients = 4
        measure.duration = "300ms"
        request = [{ steps = [{ query = "SELECT nextval('calls')" }] }]"#;
    let options = format!("{} --url '{}' --allow-writes --pools hikari", runner(), database.url);
    // With a fixed number of requests, no further pass counts round trips.
    let result = Sandbox::new().measure(scenario, &format!("{options} --set load.requests=20"));
    let ours = number(&measurement(&result, "hikari")["completed_overall"]);
    assert_eq!(
        database.count("SELECT last_value FROM calls"),
        ours + 1.0,
        "one try before the run"
    );
}
