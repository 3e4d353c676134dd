//! The ways in which a verb ends, and their exit statuses.

use std::fmt::Display;
use std::process::ExitCode;

use poolbench_backends::preflight::PreflightError;
use poolbench_runner::RunError;
use poolbench_spec::SpecError;

pub(crate) const GATE_FAILED: u8 = 1;
pub(crate) const USAGE: u8 = 2;
pub(crate) const INCOMPLETE: u8 = 3;
pub(crate) const INTERRUPTED: u8 = 130;

pub(crate) type Ending = Result<ExitCode, CommandError>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    /// The command or the scenario is at fault.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Incomplete(String),
    #[error("interrupted; any finished trials are kept")]
    Interrupted,
}

impl CommandError {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn incomplete(message: impl Display) -> Self {
        Self::Incomplete(message.to_string())
    }

    pub fn status(&self) -> u8 {
        match self {
            Self::Usage(_) => USAGE,
            Self::Incomplete(_) => INCOMPLETE,
            Self::Interrupted => INTERRUPTED,
        }
    }
}

impl From<SpecError> for CommandError {
    fn from(error: SpecError) -> Self {
        Self::usage(error)
    }
}

impl From<PreflightError> for CommandError {
    fn from(error: PreflightError) -> Self {
        match error {
            PreflightError::Usage(message) => Self::Usage(message),
            PreflightError::Unreachable(message) => Self::Incomplete(message),
            PreflightError::Interrupted => Self::Interrupted,
        }
    }
}

impl From<RunError> for CommandError {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Interrupted => Self::Interrupted,
            RunError::Runner { .. } => Self::usage(error),
            _ => Self::incomplete(error),
        }
    }
}
