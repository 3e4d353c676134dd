//! The forms in which a report is written.

mod benchmark_action;
mod csv;
mod folder;
mod html;
mod interval_log;
mod markdown;
mod terminal;

use poolbench_analysis::Summary;
use poolbench_spec::RunResult;
use serde::Serialize;

pub(crate) use folder::Folder;
pub use folder::WriteError;

/// The result's own keys, and the summary's beside them.
pub(crate) fn result_json(result: &RunResult, summary: &Summary) -> Vec<u8> {
    #[derive(Serialize)]
    struct Saved<'a> {
        #[serde(flatten)]
        result: &'a RunResult,
        #[serde(flatten)]
        summary: serde_json::Value,
    }
    let mut summary = serde_json::json!(summary);
    summary.as_object_mut().map(|keys| keys.shift_remove("format"));
    serde_json::to_vec(&Saved { result, summary }).expect("every key is a string")
}

/// Writes the files that are meant for other programs.
pub(crate) fn export(result: &RunResult, summary: &Summary, to: &Folder) -> Result<(), WriteError> {
    to.write("rows.csv", csv::rows(&summary.rows))?;
    to.write("acquire.hlog", interval_log::of(result, summary, |trial| &trial.acquire))?;
    to.write("latency.hlog", interval_log::of(result, summary, |trial| &trial.latency))?;
    to.write("benchmark-throughput.json", benchmark_action::throughput(&summary.rows))?;
    to.write("benchmark-latency.json", benchmark_action::latency(&summary.rows))
}
