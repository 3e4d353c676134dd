//! The project's own report, from made-up parts.

use std::fs;

use poolbench_spec::RunResult;

use crate::fixture::{named, ok, served};

fn part(name: &str, scenario: &str, rates: [(&str, u64); 2]) -> (String, RunResult) {
    let text = format!("pools = {:?}\nmatrix.'load.clients' = [1, 8]", rates.map(|(pool, _)| pool));
    let result = named(scenario, &text, |turn| {
        let (_, rate) = rates.iter().find(|(pool, _)| *pool == turn.pool).unwrap();
        ok(served(*rate, 1000))
    });
    (name.into(), result)
}

fn markdown(parts: &[(String, RunResult)]) -> String {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("REPORT.md");
    poolbench_report::reference(parts).write_markdown(&file, "kept/charts/").unwrap();
    assert!(dir.path().join("kept/charts/select-throughput.svg").exists());
    fs::read_to_string(file).unwrap()
}

#[test]
fn its_figures_and_verdicts_follow_the_results() {
    let parts = [
        part("cycles", "cycle", [("bag", 100_000_000), ("bb8", 2_000_000)]),
        part("postgres", "select", [("bagpool-postgres", 10_000), ("bb8-postgres", 20_000)]),
    ];
    let report = markdown(&parts);
    for words in [
        "On PostgreSQL, with load.clients=8: `bb8-postgres` was the fastest",
        "from 10 ns with `bag` to 500 ns with `bb8`. That is 0.02% to 1% of the quickest look-up",
        "it lost 2 and won 2",
        "## What 2 cores cannot show",
        "](kept/charts/select-throughput.svg)",
    ] {
        assert!(report.contains(words), "no `{words}` in:\n{report}");
    }
    assert!(!markdown(&parts[1..]).contains("quickest look-up"), "that needs both parts");
}
