//! No input makes the readers panic.

use poolbench_spec::{Latencies, Span};
use proptest::prelude::*;

use crate::{EXAMPLE, plan, seeded};

const KEYS: [&str; 16] = [
    "pool",
    "pool.max_size",
    "pool.validate",
    "load.clients",
    "load.rate",
    "load.phases",
    "backend.cpu",
    "request",
    "request.0.steps.0.variants",
    "request.0.steps.2.repeat",
    "fault.0.lasts",
    "measure.duration",
    "measure.step",
    "matrix",
    "contestant.lean",
    "pools",
];

fn value() -> impl Strategy<Value = String> {
    prop_oneof![
        any::<i64>().prop_map(|number| number.to_string()),
        any::<f64>().prop_map(|number| format!("{number:e}")),
        "[0-9]{1,22}(\\.[0-9]{1,22})? ?(ns|us|ms|s|h|d|y)",
        "[\\[\\]{}a-z0-9=,.'\" ]{0,24}",
    ]
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn an_edited_scenario_is_planned_or_placed(at in 0..EXAMPLE.len(), cut in 0..12_usize, typed in "\\PC{0,6}") {
        let text = format!("{}{typed}{}", &EXAMPLE[..at], EXAMPLE.get(at + cut..).unwrap_or(""));
        if let Err(error) = plan(&text, &[]) {
            prop_assert!(error.place.starts_with("mine.toml"), "{error}");
        }
    }

    #[test]
    fn any_value_for_a_key_is_planned_or_refused(key in proptest::sample::select(&KEYS), value in value()) {
        for point in plan(EXAMPLE, &[&format!("{key}={value}")]).into_iter().flatten() {
            prop_assert!(point.scenario.load_time() > point.scenario.series_step() / 2 || key == "measure.step");
        }
    }

    #[test]
    fn a_duration_reads_back_as_written(nanos in 0..600_000_000_000_000_u64) {
        let span = Span(std::time::Duration::from_nanos(nanos));
        prop_assert_eq!(span.to_string().parse(), Ok(span));
    }

    #[test]
    fn saved_latencies_keep_their_exact_maximum_and_close_percentiles(mut samples in prop::collection::vec(0..1_u64 << 44, 1..50)) {
        let mut latencies = Latencies::preallocated();
        samples.iter().for_each(|&sample| latencies.record(sample));
        let read: Latencies = serde_json::from_str(&serde_json::to_string(&latencies).unwrap()).unwrap();
        samples.sort_unstable();
        prop_assert_eq!(read.max_ns(), samples.last().copied());
        let median = samples[(samples.len() - 1) / 2];
        prop_assert!(read.quantile_ns(0.5).unwrap().abs_diff(median) <= median / 100);
    }
}
