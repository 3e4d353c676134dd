//! Results and journals, whole and damaged.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::write::ZlibEncoder;
use poolbench_spec::{
    Answer, Environment, Header, Latencies, Measurement, Question, ResultError, RunResult, Status,
    Trial,
};
use proptest::prelude::*;
use serde_json::json;

use crate::{EXAMPLE, plan, pools, seeded};

fn result() -> RunResult {
    let mut result = RunResult::new(Header {
        command: "poolbench run mine.toml".into(),
        started: "2027-01-02T10:00:00Z".into(),
        seed: 1,
        question: Question::Run,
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
    assert!(error.to_string().contains("header is not sound"), "{error}");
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
