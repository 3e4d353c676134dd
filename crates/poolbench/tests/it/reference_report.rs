//! The project's own report, from made-up parts.

use std::fs::{self, File};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::fixture::{named, ok, served};
use crate::support::{Sandbox, example};

fn keep(sandbox: &Sandbox, part: &str, scenario: &str, rates: [(&str, u64); 2]) {
    let text = format!("pools = {:?}\nmatrix.'load.clients' = [1, 8]", rates.map(|(pool, _)| pool));
    let result = named(scenario, &text, |turn| {
        let (_, rate) = rates.iter().find(|(pool, _)| *pool == turn.pool).unwrap();
        ok(served(*rate, 1000))
    });
    let folder = sandbox.path("kept").join(part);
    fs::create_dir_all(&folder).unwrap();
    let file = File::create(folder.join("result.json.gz")).unwrap();
    serde_json::to_writer(GzEncoder::new(file, Compression::fast()), &result).unwrap();
}

#[test]
fn its_figures_and_verdicts_follow_the_results() {
    let sandbox = Sandbox::running(example("reference_report"));
    let render = || {
        sandbox.run("render REPORT.md kept").exits(0);
        sandbox.read("REPORT.md")
    };
    keep(&sandbox, "postgres", "select", [("bagpool-postgres", 10_000), ("bb8-postgres", 20_000)]);
    assert!(!render().contains("quickest look-up"), "that needs both parts");

    keep(&sandbox, "cycles", "cycle", [("bag", 100_000_000), ("bb8", 2_000_000)]);
    let report = render();
    for words in [
        "On PostgreSQL, with load.clients=8: `bb8-postgres` was the fastest",
        "from 10 ns with `bag` to 500 ns with `bb8`. That is 0.02% to 1% of the quickest look-up",
        "it lost 2 and won 2",
        "## What 2 cores cannot show",
        "](kept/charts/select-throughput.svg)",
    ] {
        assert!(report.contains(words), "no `{words}` in:\n{report}");
    }
    assert!(sandbox.path("kept/charts/select-throughput.svg").exists());
}
