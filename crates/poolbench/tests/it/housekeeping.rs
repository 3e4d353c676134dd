//! The verbs that measure nothing, and the files that a run leaves.

use std::fs;

use crate::support::{POOLBENCH, Sandbox, list, row};

const BRIEF: &str = "--set measure.rounds=2 --set measure.duration=50ms --set measure.warmup=10ms";

#[test]
fn a_run_writes_its_files_once_and_report_makes_them_again() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&format!("run quickstart --out out --json {BRIEF}")).exits(0);
    assert!(
        !ran.stderr.contains(['\x1b', '\r']) && ran.stderr.lines().count() == 1,
        "{}",
        ran.stderr
    );
    let saved = sandbox.read("out/result.json");
    let result = sandbox.result("out");
    assert_eq!(ran.json()["rows"], result["rows"]);
    assert!(result["run"]["environment"]["opt_level"].is_string());
    let files: Vec<_> =
        fs::read_dir(sandbox.path("out")).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(
        files.iter().filter(|file| file.extension().is_some_and(|kind| kind == "svg")).count() >= 2
    );

    let page = sandbox.read("out/report.html");
    fs::remove_file(sandbox.path("out/report.html")).unwrap();
    assert_eq!(sandbox.run("report out --json").exits(0).json(), ran.json());
    assert_eq!(sandbox.read("out/report.html"), page);
    assert!(!sandbox.run("report out").exits(0).stdout.contains('\x1b'));

    sandbox.run("run quickstart --out out").exits(2).says("never writes over");
    assert_eq!(sandbox.read("out/result.json"), saved);
}

#[test]
fn every_listed_scenario_can_be_copied_and_run() {
    let sandbox = Sandbox::new();
    let listed = sandbox.run("list --json").exits(0).json();
    let table = sandbox.run("list").exits(0).stdout;
    for scenario in list(&listed["scenarios"]) {
        let name = scenario["name"].as_str().unwrap();
        assert!(table.contains(name));
        let copy = sandbox.run(&format!("new {name}")).exits(0).stdout;
        if scenario["backend"] == "sim" || scenario["backend"] == "null" {
            let brief = if copy.contains("[[fault]]") { "" } else { "--set measure.duration=50ms" };
            let result = sandbox.measure(&copy, &format!("--pools bag --quick {brief}"));
            assert!(
                list(&result["rows"])
                    .iter()
                    .all(|row| !row["latency_ns"]["p50"].is_null() || row["status"] == "invalid"),
                "{name}"
            );
        }
    }
}

#[test]
fn a_second_build_takes_part_under_a_label_with_its_namesakes_settings() {
    let scenario = "contestant.bag.max_size = 3\nmeasure.duration = '50ms'";
    let options = format!("--runner 'old={POOLBENCH}' --pools bag,bag@old");
    let result = Sandbox::new().measure(scenario, &options);
    assert_eq!(row(&result, "bag@old")["peak_open"], 3);
}

#[test]
fn editors_and_shells_get_their_files() {
    let sandbox = Sandbox::new();
    let schema = sandbox.run("schema").exits(0).json();
    assert!(schema["$defs"]["PoolSettings"]["properties"]["max_size"].is_object());
    assert_eq!(schema["additionalProperties"], false);
    assert!(sandbox.run("completions bash").exits(0).stdout.contains("--allow-writes"));
    assert!(sandbox.run("run --help").exits(0).stdout.contains("poolbench run quickstart"));
}

/// They are also what shows that results saved by an earlier build still open.
#[test]
fn a_reference_result_of_each_verb_opens() {
    let reference = concat!(env!("CARGO_MANIFEST_DIR"), "/../../results/reference");
    for part in ["cycles", "checks", "claims", "outage", "sizing-tpcb"] {
        let line = format!("report '{reference}/{part}' --out out --json");
        let summary = Sandbox::new().run(&line).exits(0).json();
        assert!(list(&summary["rows"]).iter().any(|row| row["status"] == "ok"), "{part}");
    }
}
