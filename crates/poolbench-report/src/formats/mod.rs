//! The forms in which a report is written.

mod benchmark_action;
mod csv;
mod folder;
mod grid;
mod html;
mod interval_log;
pub(crate) mod json;
mod markdown;
mod terminal;
mod wrap;

use poolbench_analysis::Summary;
use poolbench_spec::RunResult;

pub(crate) use folder::Folder;
pub use folder::WriteError;
pub use json::comparison_json;
pub use terminal::Screen;

/// Writes the files that are meant for other programs.
pub(crate) fn export(result: &RunResult, summary: &Summary, to: &Folder) -> Result<(), WriteError> {
    to.write("rows.csv", csv::rows(&summary.rows))?;
    to.write("acquire.hlog", interval_log::of(result, summary, |trial| &trial.acquire))?;
    to.write("latency.hlog", interval_log::of(result, summary, |trial| &trial.latency))?;
    to.write("benchmark-throughput.json", benchmark_action::throughput(&summary.rows))?;
    to.write("benchmark-latency.json", benchmark_action::latency(&summary.rows))
}
