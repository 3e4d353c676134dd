//! `sweep`. Its simulated databases here are slow and regular, so that a busy machine hardly
//! moves their curves.

use serde_json::{Value, json};
use url::Url;

use crate::real_database::Scratch;
use crate::support::{Ran, Sandbox, list, number, server};

/// Two cores and as long on the network: four connections reach the peak of 50 a second.
const SLOW: &str = r#"
    pools = ["bag"]
    backend = { cores = 2, disks = 0, cpu = "40ms", io = "0s", round_trip = "40ms" }
    load.clients = 1
    measure = { rounds = 1, warmup = "100ms", duration = "800ms", cooldown = "0s" }
    request = [{ steps = [{ query = "SELECT 1" }] }]
"#;
const BRIEF: &str =
    "--set measure.rounds=1 --set measure.duration=400ms --set measure.warmup=100ms";

/// A sweep succeeds exactly if it recommends a size.
#[track_caller]
fn summary_of(ran: Ran) -> Value {
    let summary = ran.json();
    match summary.get("size_for_all").unwrap_or(&summary["sizing"])[0]["recommended"] {
        Value::Null => ran.exits(3).says("no size can be recommended"),
        _ => ran.exits(0),
    };
    summary
}

fn sweep(scenario: &str, options: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("test.toml", scenario);
    let summary = summary_of(sandbox.run(&format!("sweep test.toml --out out --json {options}")));
    (sandbox, summary)
}

fn sizes(entries: &Value) -> Vec<u64> {
    list(entries).iter().map(|at| at["size"].as_u64().unwrap()).collect()
}

#[test]
fn it_chooses_sizes_that_show_the_knee_and_the_rules_and_keeps_the_largest_full() {
    let (sandbox, summary) = sweep(SLOW, "");
    let sizing = &summary["sizing"][0];
    let measured = sizes(&sizing["curve"]);
    assert_eq!((&sizing["pool"], &sizing["rules"][0]["size"]), (&json!("bag"), &json!(4)));
    assert!(sizes(&sizing["rules"]).iter().all(|size| measured.contains(size)), "{sizing}");
    assert!(measured.iter().any(|size| !size.is_power_of_two()), "{measured:?}");
    assert!(number(&sizing["clients"]) > *measured.last().unwrap() as f64);
    assert!(number(&sizing["curve"][0]["share_of_peak"]["value"]) < 0.5, "{sizing}");
    assert!(number(&sizing["recommended"]) >= 4.0, "{sizing}");
    assert_eq!(list(&summary["rows"]).len(), measured.len(), "scouts are no rows");

    assert_eq!(sandbox.run("report out --json").exits(0).json(), summary);
    assert!(sandbox.read("out/throughput-against-pool-size.svg").contains("recommended"));
    assert!(sandbox.read("out/latency-against-pool-size.svg").contains("Waiting for the pool"));
}

#[test]
fn sizes_past_the_servers_limit_are_left_out_and_a_rising_curve_gets_no_answer() {
    let (sandbox, summary) =
        sweep(SLOW, "--cores 64 --sizes 1,3,9 --set backend.max_connections=3");
    let sizing = &summary["sizing"][0];
    assert_eq!(
        (&sizing["finding"], &sizing["recommended"]),
        (&json!("still-rising"), &Value::Null)
    );
    assert_eq!(sizes(&sizing["curve"]).last(), Some(&3));
    assert!(sizes(&sizing["left_out"]).contains(&9) && sizes(&sizing["left_out"]).contains(&128));
    assert!(sandbox.read("out/REPORT.md").contains("still rising"));
}

#[test]
fn a_rule_above_the_sizes_or_the_connections_allowed_is_not_measured() {
    for (options, why) in [
        ("--sizes 1,2", "the largest of `--sizes` is 2"),
        (
            "--max-connections 2",
            "it needs 4 connections, and `--max-connections` leaves room for 2",
        ),
    ] {
        let (_sandbox, summary) = sweep(SLOW, options);
        assert_eq!(summary["sizing"][0]["rules"][0]["not_measured"], why);
    }
}

#[test]
fn a_goal_is_tried_at_its_rate_and_a_simulated_fleet_is_one_pool() {
    let options = "--cores 8 --sizes 1,8 --instances 2 --rate 60 --p99 5s --set load.arrivals=even";
    let (_sandbox, summary) = sweep(SLOW, options);
    let sizing = &summary["sizing"][0];
    assert_eq!(sizing["at_rate"][0]["keeps_up"], false, "two connections carry 25 a second");
    let each = number(&sizing["recommended"]);
    assert!(each >= 3.0 && number(&sizing["fleet"]["total"]) == 2.0 * each, "{sizing}");
    assert_eq!(summary["rows"][0]["peak_open"], 2);
}

/// A request holds a connection for one round trip, and sqlx's two pings for two more.
#[test]
fn with_no_pool_named_the_size_is_enough_for_the_one_with_most_round_trips() {
    let unnamed = SLOW.replace("pools = [\"bag\"]", "");
    let options = "--sizes 4,16 --set backend.cpu=1ms --rate 45 --p99 5s --set load.arrivals=even";
    let (sandbox, summary) = sweep(&unnamed, &format!("{options} --cores 16"));
    let own: Vec<_> = list(&summary["sizing"]).iter().map(|it| it["pool"].clone()).collect();
    assert_eq!(own, ["sqlx", "bb8", "deadpool"]);
    let size = number(&summary["size_for_all"][0]["recommended"]);
    assert!(size > 4.0 && number(&summary["sizing"][2]["recommended"]) <= 4.0, "{summary}");
    let lead = format!("Use {size} connections for `sqlx`, `bb8` and `deadpool` as shipped");
    assert!(sandbox.read("out/REPORT.md").contains(&lead));
}

#[test]
fn the_map_has_the_two_exact_cases_and_is_drawn_again_from_its_result() {
    let sandbox = Sandbox::new();
    let summary = sandbox.run("sweep --map --seed 1 --out out --json").exits(0).json();
    let cells = list(&summary["map"]["slices"][0]["rows"]).iter().flat_map(list);
    let shares: Vec<f64> = cells
        .filter(|cell| {
            cell["cores"] == 4 && ["200us", "5ms"].contains(&cell["round_trip"].as_str().unwrap())
        })
        .map(|cell| number(&cell["share_of_peak"]))
        .collect();
    assert!((shares[0] - 0.945).abs() < 0.015 && (shares[1] - 0.58).abs() < 0.015, "{shares:?}");

    let drawn = sandbox.read("out/report.html");
    std::fs::remove_file(sandbox.path("out/report.html")).unwrap();
    sandbox.run("report out").exits(0);
    assert!(drawn.contains("Disks against cores") && drawn == sandbox.read("out/report.html"));
}

#[test]
fn what_cannot_be_swept_is_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    for (options, words) in [
        ("--sizes 0", "--sizes"),
        ("--rate 100", "--p99"),
        ("--rate NaN --p99 1ms", "requests a second"),
        ("--rate 100 --p99 5", "unit"),
        ("--blocking 1", "0.99"),
        ("--set pool.max_size=1,2", "give --sizes"),
        ("--pools none", "no size"),
        ("--set 'request.0.steps=[{ acquire = [] }]'", "deadlock"),
        (
            "--set 'request.0.steps=[{ hold = \"1ms\" }, { all = [[{ hold = \"1ms\" }]] }]'",
            "deadlock",
        ),
        ("--instances 9 --set backend.max_connections=8", "room for 8"),
        ("postgres-tpcb", "--url"),
        ("postgres-select --map", "on sim"),
    ] {
        sandbox.run(&format!("sweep {options}")).exits(2).says(words);
    }
    assert!(!sandbox.path("results").exists());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_role_with_few_rights_sweeps_a_real_fleet_and_sees_its_locks() {
    let mut database = Scratch::new("sweeping");
    let role =
        "DROP ROLE IF EXISTS sweeper; CREATE ROLE sweeper LOGIN PASSWORD 'x' CONNECTION LIMIT 16;
                CREATE SCHEMA poolbench AUTHORIZATION sweeper";
    database.client.batch_execute(role).unwrap();
    let mut url = Url::parse(&database.url).unwrap();
    url.set_username("sweeper").and(url.set_password(Some("x"))).unwrap();

    let sandbox = Sandbox::new();
    let options =
        format!("--url '{url}' --pools bag --instances 2 --sizes 1,6,50 --cores 1 --json {BRIEF}");
    let tpcb = sandbox.run("new postgres-tpcb").stdout;
    sandbox.write("kept.toml", tpcb.replace("{scratch}.", "poolbench."));
    let one_branch = "--set 'request.0.vars.branch.uniform=[1, 1]'";
    let summary =
        summary_of(sandbox.run(&format!("sweep kept.toml --allow-writes {options} {one_branch}")));
    let sizing = &summary["sizing"][0];
    assert!(sizes(&sizing["left_out"]).contains(&50), "{sizing}");
    let row =
        list(&summary["rows"]).iter().find(|row| row["params"]["pool.max_size"] == 6).unwrap();
    assert_eq!((&row["peak_open"], &row["errors"]), (&json!(12), &json!(0)));
    let crowded = list(&sizing["curve"]).iter().find(|at| at["size"] == 6).unwrap();
    assert!(number(&crowded["activity"]["locked"]) > 0.1, "{crowded}");
    assert_eq!(number(&crowded["activity"]["samples"]) % 12.0, 0.0, "ours, and not the sampler");
    assert_eq!(
        sizing["shares_cores"],
        if cfg!(target_os = "linux") { json!(true) } else { Value::Null }
    );

    assert_eq!(database.count("SELECT count(*) FROM poolbench.history"), 100_000.0);
    let total = |table| format!("(SELECT sum(balance) FROM poolbench.{table})");
    assert_eq!(
        database.count(&format!("SELECT {} - {}", total("accounts"), total("branches"))),
        0.0
    );
}

#[test]
#[ignore = "needs MariaDB"]
fn a_url_alone_sweeps_look_ups_on_its_kind_of_database() {
    let line = format!("sweep --url '{}' --sizes 1,2 --json {BRIEF}", server("MYSQL"));
    let sizing = &summary_of(Sandbox::new().run(&line))["sizing"][0];
    assert_eq!(
        (&sizing["scenario"], &sizing["rules"][0]["basis"]),
        (&json!("mysql-select"), &json!("needs --cores"))
    );
    assert!(number(&sizing["curve"][1]["per_second"]["value"]) > 0.0, "{sizing}");
}
