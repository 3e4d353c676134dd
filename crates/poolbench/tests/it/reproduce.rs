use std::fs;

use poolbench_spec::{Benchmark, Params, Source};
use serde::Deserialize;
use serde_json::Value;

use crate::java::runner;
use crate::support::{Sandbox, list, server};

fn verdicts(summary: &Value) -> Vec<&str> {
    list(&summary["claims"]).iter().map(|claim| claim["verdict"].as_str().unwrap()).collect()
}

/// A misspelt name would otherwise show only as a claim that is never run.
#[test]
fn every_claim_and_figure_names_what_its_scenario_runs() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/published");
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let source = Source::parse("", "", &fs::read_to_string(&file).unwrap()).unwrap();
        let benchmark = Benchmark::deserialize(source.document()).unwrap();
        let check = |scenario: &str, at: &Params, pools: &[&String]| {
            for document in [false, true].map(|quick| benchmark.document(scenario, quick)) {
                let runs = |pool: &&String| list(&document["pools"]).iter().any(|it| it == *pool);
                let has = |(key, value)| list(&document["matrix"][key]).contains(value);
                assert!(pools.iter().all(runs) && at.iter().all(has), "{file:?} {at:?} {pools:?}");
            }
        };
        for claim in &benchmark.claims {
            let over = claim.over.clone().unwrap_or_default();
            let pools: Vec<_> =
                claim.pools.iter().chain(&over.pools).chain(&claim.gap_to).collect();
            check(&claim.scenario, &claim.at, &pools);
            check(&claim.scenario, &over.at, &pools);
            assert!(claim.at_least.or(claim.at_most).is_some(), "{} has no bound", claim.claim);
        }
        for figures in benchmark.figures.iter().filter(|it| !it.published.is_empty()) {
            let by_pool = || figures.published.keys().collect();
            let pools: Vec<_> = figures.along.as_ref().map_or_else(by_pool, |it| vec![&it.pool]);
            check(&figures.scenario, &figures.at, &pools);
        }
    }
}

#[test]
fn clients_deadlock_one_connection_below_the_formula_and_the_saved_result_says_so_again() {
    let sandbox = Sandbox::new();
    let summary = sandbox.run("reproduce pool-locking --quick --out out --json").exits(0).json();
    assert_eq!(verdicts(&summary), ["holds"; 4], "{}", summary["claims"]);
    assert_eq!(sandbox.run("report out --json").exits(0).json()["claims"], summary["claims"]);
}

#[test]
fn without_java_or_a_database_the_rest_runs_and_each_missing_claim_has_its_command() {
    let sandbox = Sandbox::new();
    let line = "reproduce spike --quick --pools bag,bag-blocking --out out --json";
    let summary = sandbox.run(line).exits(0).says("--runner scripts/jvm/run").json();
    let claims = list(&summary["claims"]).iter();
    let (ran, missing): (Vec<_>, Vec<_>) = claims.partition(|it| it["database"] == "simulated");
    assert_eq!((ran.len(), missing.len()), (2, 4));
    assert!(ran.iter().all(|claim| claim["measured"].is_string() && claim["command"].is_null()));
    for claim in missing {
        assert_eq!((&claim["verdict"], &claim["measured"]), (&"not-run".into(), &Value::Null));
        let command = claim["command"].as_str().unwrap();
        assert!(command.starts_with("poolbench reproduce spike --runner scripts/jvm/run --url"));
    }
    assert!(sandbox.read("out/REPORT.md").contains("connections over time"));
}

#[test]
fn claims_that_lack_one_of_their_pools_are_not_run() {
    let ran = Sandbox::new().run("reproduce no-pool --pools none --quick");
    assert!(ran.exits(3).says("no claim could be tested").shown().contains("5 not run"));
}

#[test]
fn misspelt_benchmarks_and_pools_are_refused() {
    Sandbox::new().run("reproduce spoke").exits(2).says("`spike`");
    Sandbox::new().run("reproduce spike --pools deadpol").exits(2).says("`deadpool`");
}

#[test]
#[ignore = "needs PostgreSQL and MySQL"]
fn the_no_pool_comparison_runs_on_whichever_database_is_given() {
    for (name, first) in [("POSTGRES", 0), ("MYSQL", 2)] {
        let line = format!("reproduce no-pool --quick --json --url '{}'", server(name));
        let summary = Sandbox::new().run(&line).exits(0).json();
        let ratio = &summary["claims"][first]["comparisons"][0]["estimate"]["value"];
        assert!(ratio.as_f64().unwrap() > 1.0, "{}", summary["claims"]);
        assert_eq!(verdicts(&summary)[2 - first], "not-run");
    }
}

/// The limit stops the run after all its planning and before its trials.
#[test]
#[ignore = "needs Java, Maven and PostgreSQL"]
fn every_scenario_can_be_planned_with_the_java_pools() {
    let sandbox = Sandbox::new();
    for quick in ["", "--quick"] {
        let line = format!(
            "reproduce {quick} {} --url '{}' --max-connections 2",
            runner(),
            server("POSTGRES")
        );
        sandbox.run(&line).exits(2).says("--max-connections is 2");
    }
}
