//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use poolbench_report::Report;
use poolbench_spec::DatabaseUrl;

use crate::failure::Failure;

/// A reader that has seen enough, such as `head`, is no failure.
pub(crate) fn print(text: impl Display) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::incomplete(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_report(report: &Report, json: bool) -> Result<(), Failure> {
    print(if json { report.summary_json() } else { report.terminal(wants_colour()) }.trim_end())
}

pub(crate) fn wants_colour() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Messages quote arguments, and a URL may have been given where none belongs.
pub(crate) fn note(text: impl Display) {
    let masked = arguments().fold(text.to_string(), |text, argument| {
        let masked = DatabaseUrl::mask(&argument);
        match (argument.split_once("://"), masked.split_once("://")) {
            (Some((_, secret)), Some((_, safe))) if !secret.is_empty() => {
                text.replace(&format!("://{secret}"), &format!("://{safe}"))
            }
            _ => text.replace(&argument, &masked),
        }
    });
    writeln!(io::stderr(), "{masked}").ok();
}

pub(crate) fn arguments() -> impl Iterator<Item = String> {
    std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned())
}
