//! Every trial's histogram, for HdrHistogram's own tools.

use std::error::Error;
use std::time::Duration;

use hdrhistogram::serialization::V2DeflateSerializer;
use hdrhistogram::serialization::interval_log::{IntervalLogWriterBuilder, Tag};
use poolbench_analysis::{RowId, Summary};
use poolbench_spec::{Latencies, Measurement, RunResult};

use crate::words;

/// Those tools expect values in nanoseconds, and each line's maximum in milliseconds.
const NANOS_PER_MILLI: f64 = 1e6;

/// One interval for each trial, tagged with its row. A row's rounds are laid end to end.
pub(super) fn of(
    result: &RunResult,
    summary: &Summary,
    times: fn(&Measurement) -> &Latencies,
) -> Vec<u8> {
    let write = || -> Result<Vec<u8>, Box<dyn Error>> {
        let (mut log, mut serializer) = (Vec::new(), V2DeflateSerializer::new());
        let mut writer = IntervalLogWriterBuilder::new()
            .add_comment("poolbench: one interval for each trial, in nanoseconds")
            .with_max_value_divisor(NANOS_PER_MILLI)
            .begin_log_with(&mut log, &mut serializer)?;
        for row in &summary.rows {
            let (tag, mut start) = (tag(&row.id), Duration::ZERO);
            let trials = row.trials.iter().map(|&trial| &result.trials[trial].answer);
            for trial in trials.filter_map(|answer| answer.measurement.as_ref()) {
                let window = Duration::from_nanos(trial.window_ns);
                writer.write_histogram(times(trial).histogram(), start, window, Tag::new(&tag))?;
                start += window;
            }
        }
        Ok(log)
    };
    write().expect("writing to memory succeeds")
}

/// A tag may hold no comma or white space.
fn tag(row: &RowId) -> String {
    let parts =
        [row.scenario.clone(), words::params(&row.params).replace(", ", "/"), row.pool.clone()];
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join("/").replace(|letter: char| letter == ',' || letter.is_whitespace(), "_")
}
