//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use poolbench_report::{Report, Screen};

use crate::error::CommandError;

/// A reader that has seen enough, such as `head`, is no failure.
pub(crate) fn print(text: impl Display) -> Result<(), CommandError> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(CommandError::incomplete(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_report(report: &Report, json: bool) -> Result<(), CommandError> {
    print(if json { report.summary_json() } else { report.terminal(screen()) }.trim_end())
}

pub(crate) fn screen() -> Screen {
    /// Longer lines of prose are hard to read.
    const WIDEST: usize = 100;
    if !io::stdout().is_terminal() {
        return Screen::PLAIN;
    }
    let width = comfy_table::Table::new().width().map(usize::from).filter(|&width| width > 0);
    Screen {
        width: width.unwrap_or(Screen::PLAIN.width).min(WIDEST),
        colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
    }
}

pub(crate) fn note(text: impl Display) {
    writeln!(io::stderr(), "{text}").ok();
}
