use std::process::ExitCode;

use clap::Args;

use crate::error::Ending;
use crate::{builtin, console, scenario_file};

/// Print a built-in scenario, as a starting point for your own
#[derive(Args)]
#[command(after_help = "Example:\n  poolbench new postgres-select > mine.toml")]
pub(crate) struct New {
    #[arg(default_value = "quickstart")]
    scenario: String,
}

impl New {
    pub fn run(self) -> Ending {
        let builtin =
            builtin::find(&self.scenario).ok_or_else(|| scenario_file::unknown(&self.scenario))?;
        console::print(builtin.text.trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}
