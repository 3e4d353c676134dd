//! Results and journals, whole and damaged.

use std::fs::{self, File};
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use flate2::write::ZlibEncoder;
use poolbench_spec::{
    Answer, ClaimOrigin, Environment, Header, Latencies, Measurement, ResultError, Role, RunKind,
    RunResult, Status, SweepPhase, Trial,
};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{EXAMPLE, plan, pools, seeded};

fn result() -> RunResult {
    let mut result = RunResult::new(Header {
        command: "poolbench run mine.toml".into(),
        started: "2027-01-02T10:00:00Z".into(),
        seed: 1,
        kind: RunKind::Run,
        environment: Environment::default(),
        pools: pools(),
    });
    let mut measurement = Measurement { window_ns: 1_000_000, ..Measurement::default() };
    measurement.latency.record(12_345);
    let answer =
        Answer { measurement: Some(measurement), ..Answer::failed(Status::Invalid, "late") };
    let trial = json!({ "point": 1, "pool": "bag", "round": 0, "seed": 2, "status": "ok" });
    result.points = plan(EXAMPLE, &[]).unwrap();
    result.trials.push(Trial { answer, ..serde_json::from_value(trial).unwrap() });
    result
}

#[test]
fn a_result_reads_back_whole() {
    assert_eq!(RunResult::from_json(&json!(result()).to_string()).unwrap(), result());
}

#[test]
fn a_trial_that_belongs_nowhere_is_refused() {
    let mut result = result();
    result.trials[0].point = 2;
    let error = RunResult::from_json(&json!(result).to_string()).unwrap_err();
    assert!(error.to_string().contains("trial 0 belongs to no point"), "{error}");
}

#[test]
fn a_histogram_that_asks_for_gigabytes_is_refused_by_its_header() {
    let mut encoder =
        ZlibEncoder::new(vec![0x1c, 0x84, 0x93, 0x14, 0, 0, 1, 0], Default::default());
    for word in [0x1c84_9313, u32::MAX, 0, 2, 0, 1, 0, 1000, 0x3ff0_0000, 0] {
        encoder.write_all(&word.to_be_bytes()).unwrap();
    }
    let histogram = BASE64_STANDARD.encode(encoder.finish().unwrap());
    let saved = json!({ "histogram": histogram, "sum_ns": 0, "max_ns": 0 });
    let error = serde_json::from_value::<Latencies>(saved).unwrap_err();
    assert!(error.to_string().contains("header is not valid"), "{error}");
}

/// A result that the first release wrote, as it wrote it.
fn of_format_1(part: &str) -> Value {
    let file = format!("{}/tests/it/format1/{part}.json.gz", env!("CARGO_MANIFEST_DIR"));
    let saved = io::read_to_string(GzDecoder::new(File::open(file).unwrap())).unwrap();
    let saved: Value = serde_json::from_str(&saved).unwrap();
    assert_eq!(saved["format"], 1);
    saved
}

fn journal_of(saved: &Value) -> String {
    let start = json!({ "start": { "format": 1, "header": saved["run"] } });
    let entries = |list: &str, kind: &'static str| {
        saved[list].as_array().unwrap().iter().map(move |entry| json!({ kind: entry }))
    };
    let lines =
        [start].into_iter().chain(entries("points", "point")).chain(entries("trials", "trial"));
    lines.map(|line| format!("{line}\n")).collect()
}

#[test]
fn a_sweep_of_format_1_gets_its_phases_from_its_file_or_its_journal() {
    use SweepPhase::{AtRate, Saturated, Scouting, SingleClient};
    let saved = of_format_1("sweep");
    let read = RunResult::from_json(&saved.to_string()).unwrap();
    let mut phases: Vec<_> = read.points.iter().map(|point| point.phase.unwrap()).collect();
    phases.dedup();
    assert_eq!(phases, [SingleClient, Scouting(1), Saturated, AtRate]);
    assert!(read.points.iter().all(|point| !point.params.contains_key("sweep.scout")));
    assert_eq!(read.trials.len(), saved["trials"].as_array().unwrap().len());

    let from_journal = RunResult::from_journal(&journal_of(&saved)).unwrap();
    assert_eq!(RunResult { partial: false, ..from_journal }, read);
    assert_eq!(RunResult::from_json(&json!(read).to_string()).unwrap(), read, "and saves as it is");
}

#[test]
fn pools_and_claims_of_format_1_get_their_roles_and_origins() {
    let read = RunResult::from_json(&of_format_1("reproduce").to_string()).unwrap();
    let declared = |name| read.header.pool(name).map(|pool| (pool.role(), pool.family())).unwrap();
    assert_eq!(declared("bag-blocking"), (Role::Ours, "bagpool"));
    assert_eq!(declared("bag-fair"), (Role::Variant, "bagpool"));
    assert_eq!(declared("bb8-postgres"), (Role::Rival, "bb8"));
    assert_eq!(declared("none"), (Role::NoPool, "none"));
    let RunKind::Reproduce(asked) = &read.header.kind else { panic!("another verb") };
    let claims = asked.benchmarks[0].claims.iter();
    assert_eq!(claims.filter(|claim| claim.origin == ClaimOrigin::OurTarget).count(), 2);
}

#[test]
fn every_reference_result_opens() {
    let parts = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../results/reference"));
    let files = parts
        .unwrap()
        .filter_map(|part| File::open(part.unwrap().path().join("result.json.gz")).ok());
    let opened = files.map(|file| {
        RunResult::from_json(&io::read_to_string(GzDecoder::new(file)).unwrap()).unwrap()
    });
    assert!(opened.count() >= 10);
}

#[test]
fn the_successes_of_a_fleet_are_those_of_each_instance() {
    let took = |nanos: &[u64]| {
        let mut times = Latencies::default();
        nanos.iter().for_each(|&nanos| times.record(nanos));
        times
    };
    let mut clean = Measurement { latency: took(&[10]), ..Measurement::default() };
    let mut failing = Measurement {
        latency: took(&[20, 999]),
        success_latency: Some(took(&[20])),
        ..Measurement::default()
    };
    failing.counts.timeouts = 1;
    clean.merge(&failing);
    assert_eq!(clean.successes(), Some(&took(&[10, 20])));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_result_cut_anywhere_is_called_cut_short(cut: prop::sample::Index) {
        let saved = json!(result()).to_string();
        let read = RunResult::from_json(&saved[..cut.index(saved.len())]);
        prop_assert!(matches!(read, Err(ResultError::Truncated(_))), "{read:?}");
    }

    #[test]
    fn a_damaged_result_is_refused_or_hangs_together(at: prop::sample::Index, typed in "[ -~]") {
        let mut saved = json!(result()).to_string();
        let at = at.index(saved.len());
        saved.replace_range(at..=at, &typed);
        if let Ok(read) = RunResult::from_json(&saved) {
            prop_assert!(read.trials.iter().all(|trial| read.points[trial.point].entrant(&trial.pool).is_some()));
        }
    }
}
