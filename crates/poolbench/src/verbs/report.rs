use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use poolbench_report::Report;

use crate::error::{CommandError, Ending};
use crate::{console, model, saved};

/// Print a saved result, and write its tables and charts again
#[derive(Args)]
#[command(after_help = "Example:\n  poolbench report results/2027-01-02T101500Z")]
pub(crate) struct Render {
    /// A result's folder, also of a run that was killed, or its result.json
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// Write the tables and charts here, and not beside the result
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the summary as JSON, in place of the tables
    #[arg(long)]
    json: bool,
}

impl Render {
    pub fn run(self) -> Ending {
        let result = saved::read(&self.result)?;
        let report = Report::new(&result, model::simulate);
        let beside = if self.result.is_dir() {
            &self.result
        } else {
            self.result.parent().unwrap_or(Path::new(""))
        };
        let dir = match self.out.as_deref().filter(|&out| out != beside) {
            Some(out) => saved::create_dir(Some(out), &result.header.started)?,
            None => Path::new(".").join(beside),
        };
        console::print_report(&report, self.json)?;
        let written = report.write_views(&dir);
        written.map_err(|error| {
            CommandError::incomplete(format!("cannot write the report: {error}"))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
