use std::process::ExitCode;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::console;
use crate::error::Ending;

/// Print a script that completes poolbench's verbs and options in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  source <(poolbench completions bash)")]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Ending {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "poolbench", &mut script);
        console::print(String::from_utf8_lossy(&script).trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}
