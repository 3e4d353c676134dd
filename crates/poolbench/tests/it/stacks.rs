//! The deployed stacks, each with its own driver, on a real PostgreSQL.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use poolbench_spec::{
    Answer, GO, Overrides, PROTOCOL, PoolInfo, Source, Target, TrialMessage, TrialRequest,
};
use url::Url;

use crate::pools::assert_serves_mixed_requests;
use crate::real_database::Scratch;
use crate::support::{Sandbox, list, measurement, number, row, server};

const STACKS: &str = "bagpool-postgres,deadpool-postgres,bb8-postgres,r2d2-postgres,sqlx-postgres";

fn on(url: &str) -> String {
    format!("--set backend.kind=postgres --url '{url}'")
}

/// Each of `queries`, a TOML table without its braces, must give one row in every stack.
#[track_caller]
fn assert_each_finds_a_row(url: &str, queries: &[String], options: &str) {
    let steps: Vec<_> = queries.iter().map(|query| format!("{{ {query} }}")).collect();
    let scenario = format!(
        "pool.max_size = 1\nload = {{ clients = 1, requests = 2 }}\nrequest = [{{ steps = [{}] }}]",
        steps.join(", ")
    );
    let result = Sandbox::new().measure(&scenario, &format!("{} {options}", on(url)));
    for stack in STACKS.split(',') {
        let measured = measurement(&result, stack);
        let rows = &measured["by_request"][0]["rows"];
        assert_eq!(*rows, 2 * queries.len(), "{stack}: {}", measured["failures"]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_stack_serves_transactions_and_replaces_discarded_connections() {
    assert_serves_mixed_requests(STACKS, &on(&server("POSTGRES")));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_stack_binds_every_type_in_every_way() {
    let mut database = Scratch::new("stack_types");
    let types = "CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN age AS int";
    database.client.batch_execute(types).unwrap();
    let cases = [
        ("$1::int2 = 7", "{ value = 7 }"),
        ("$1::int4 = -7", "{ value = -7 }"),
        ("$1::int8 = 5000000000", "{ value = 5000000000 }"),
        ("$1::float8 = 0.5", "{ value = 0.5 }"),
        ("$1::numeric = 12.34", "{ value = '12.34' }"),
        ("$1::bool", "{ value = true }"),
        ("$1::text = 'é'", "{ value = 'é' }"),
        ("$1::uuid::text LIKE 'a0ee%0a11'", "{ value = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' }"),
        ("$1::timestamptz = '2024-02-29 11:00Z'", "{ value = '2024-02-29T12:00:00+01:00' }"),
        ("$1::date = '2024-02-29'", "{ value = '2024-02-29' }"),
        ("$1::jsonb ->> 'a' = '1'", "{ value = { a = 1 } }"),
        ("$1::int IS NULL", "{ null = true }"),
        ("$1::mood = 'calm'", "{ value = 'calm' }"),
        ("$1::age = 40", "{ value = 40 }"),
    ];
    for prepare in ["cached", "each-time", "plain"] {
        let queries = cases.map(|(test, param)| {
            format!("query = \"SELECT 1 WHERE {test}\", params = [{param}], prepare = '{prepare}'")
        });
        assert_each_finds_a_row(&database.url, &queries, "");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_stack_is_read_only_and_has_the_statement_timeout_however_it_connects() {
    let sql = "SELECT 1 WHERE current_setting('transaction_read_only')::bool \
               AND current_setting('statement_timeout') = '7s'";
    for name in ["POSTGRES", "POSTGRES_LIMITED", "POSTGRES_SOCKET"] {
        // A delay brings in the proxy.
        for proxy in ["", "--set backend.round_trip=100us"] {
            let options = format!("--set backend.statement_timeout=7s {proxy}");
            assert_each_finds_a_row(&server(name), &[format!("query = \"{sql}\"")], &options);
        }
    }
}

#[test]
#[ignore = "needs PgBouncer"]
fn every_stack_works_through_pgbouncer() {
    // Many clients and unlike statements, so that one run on the wrong connection would fail.
    let scenario = r#"
        pool = { max_size = 6, acquire_timeout = "1m" }
        load = { clients = 6, requests = 50 }
        [[request]]
        steps = [{ query = "SELECT $1::int", params = [{ value = 1 }], prepare = "plain" }]
        [[request]]
        steps = [
          { query = "SELECT $1::text, $2::int", params = [{ value = "a" }, { value = 1 }], prepare = "plain" },
          { query = "BEGIN", prepare = "plain" },
          { query = "SELECT $1::int", params = [{ value = 1 }], prepare = "plain" },
          { query = "SAVEPOINT still_in_the_transaction", prepare = "plain" },
          { query = "COMMIT", prepare = "plain" },
        ]
    "#;
    let result = Sandbox::new().measure(scenario, &on(&server("PGBOUNCER_LIMITED")));
    for stack in STACKS.split(',') {
        let failures = &measurement(&result, stack)["failures"];
        assert_eq!(row(&result, stack)["completed"], 300, "{stack}: {failures}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn round_trips_are_levelled_under_equal_and_as_shipped_under_defaults() {
    let scenario = r#"
        pool.max_size = 1
        load.clients = 1
        measure.duration = "300ms"
        request = [{ steps = [{ query = "SELECT 1" }] }]
    "#;
    // The plain call prepares, executes and closes. As shipped, bb8 and r2d2 also ping.
    let shipped = [2.0..3.5, 2.0..3.5, 3.0..4.5, 3.0..4.5, 3.0..3.5];
    let equal = [1.0..1.2, 1.0..1.2, 1.0..1.2, 1.0..1.2, 2.0..2.4];
    for (settings, expected) in [("equal", equal), ("defaults", shipped)] {
        let options = format!("{} --set pool.settings={settings}", on(&server("POSTGRES")));
        let result = Sandbox::new().measure(scenario, &options);
        for (stack, expected) in STACKS.split(',').zip(expected) {
            let counted = number(&row(&result, stack)["round_trips_per_request"]).round();
            assert!(expected.contains(&counted), "{stack}, {settings}: {counted}");
        }
    }
}

/// Runs a stack's trial by the runner protocol. The command line would refuse a wrong
/// certificate itself, before any stack had met it.
fn trial_without_preflight(stack: &str, url: &Url) -> Answer {
    let scenario = r#"
        pool = { max_size = 1, min_idle = 0, acquire_timeout = "3s" }
        load = { clients = 1, requests = 1 }
        backend.kind = "postgres"
        request = [{ steps = [{ query = "SELECT 1 FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl" }] }]
    "#;
    let sandbox = Sandbox::new();
    let pools = sandbox.run("list --json").json()["pools"].take();
    let pools: Vec<PoolInfo> = serde_json::from_value(pools).unwrap();
    let source = Source::parse("tls", "tls", scenario).unwrap();
    let point = source.plan(&Overrides::default(), &pools).unwrap().remove(0);
    let target = Target {
        url: poolbench_spec::Secret::new(url.as_str()),
        proxy_port: None,
        writable: false,
        behind_pooler: false,
        session_name: None,
        client_check_interval: None,
        max_sessions: None,
        parameter_types: Default::default(),
        samples: Default::default(),
    };
    let request = TrialRequest {
        protocol: PROTOCOL,
        entrant: point.entrant(stack).unwrap().clone(),
        scenario: point.scenario,
        seed: 1,
        target: Some(target),
        instance: 0,
        sequence_offset: 0,
    };
    let mut child =
        sandbox.command("trial").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let request = serde_json::to_string(&request).unwrap();
    writeln!(child.stdin.as_mut().unwrap(), "{request}\n{GO}").unwrap();
    let last = BufReader::new(child.stdout.take().unwrap()).lines().last().unwrap().unwrap();
    child.wait().unwrap();
    match serde_json::from_str(&last).unwrap() {
        TrialMessage::Answer(answer) => *answer,
        TrialMessage::Ready => panic!("{stack} gave no answer"),
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_stack_verifies_as_much_of_a_certificate_as_sslmode_says() {
    // The certificate names only localhost. One row means an encrypted session.
    let cases = [
        ("localhost", "verify-full", "CA", Some(1)),
        ("localhost", "verify-full", "WRONG_CA", None),
        ("127.0.0.1", "verify-full", "CA", None),
        ("127.0.0.1", "verify-ca", "CA", Some(1)),
        ("localhost", "verify-ca", "WRONG_CA", None),
        ("localhost", "disable", "CA", Some(0)),
    ];
    let try_all = |stack| {
        for (host, mode, root, rows) in cases {
            let mut url = Url::parse(&server("POSTGRES")).unwrap();
            url.set_host(Some(host)).unwrap();
            url.set_query(Some(&format!("sslmode={mode}&sslrootcert={}", server(root))));
            let measured = trial_without_preflight(stack, &url).measurement.unwrap();
            let got = measured.by_request[0].rows.filter(|_| measured.counts.completed > 0);
            assert_eq!(got, rows, "{stack}, {host}, {mode}, {root}: {:?}", measured.failures);
            assert_eq!(measured.backend.opened, Some(rows.is_some().into()), "{stack}");
        }
    };
    std::thread::scope(|scope| {
        for stack in STACKS.split(',') {
            scope.spawn(move || try_all(stack));
        }
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn deadpool_postgres_passes_the_checks_of_inheritance_with_custom_recycling() {
    let custom =
        "--pools deadpool-postgres --set contestant.deadpool-postgres.recycling_method=custom";
    let line = format!(
        "check open-transaction session-settings {custom} --url '{}' --json",
        server("POSTGRES")
    );
    let summary = Sandbox::new().run(&line).exits(0).json();
    let outcomes: Vec<_> = list(&summary["checks"]).iter().map(|cell| &cell["outcome"]).collect();
    assert_eq!(outcomes, ["pass", "pass"]);
}
