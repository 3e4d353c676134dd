//! Making a [`DbError`] of a driver's error.

use std::error::Error;
use std::{io, iter};

use crate::DbError;

impl DbError {
    pub fn server(sqlstate: &str, message: &str) -> Self {
        Self::Server { sqlstate: sqlstate.into(), message: message.into() }
    }

    /// Sorts an error that is not the server's answer by the I/O error behind it, if any.
    pub fn from_cause(error: &(dyn Error + 'static)) -> Self {
        let causes = || iter::successors(Some(error), |&cause| cause.source());
        let mut text = String::new();
        for cause in causes().map(ToString::to_string) {
            if !text.contains(&cause) {
                text += if text.is_empty() { "" } else { ": " };
                text += &cause;
            }
        }
        match causes().find_map(|cause| cause.downcast_ref::<io::Error>()) {
            // A Unix socket's file is missing when its server is down.
            Some(cause)
                if matches!(
                    cause.kind(),
                    io::ErrorKind::ConnectionRefused | io::ErrorKind::NotFound
                ) =>
            {
                Self::Refused(cause.to_string().into())
            }
            Some(_) => Self::Lost(text.into()),
            None => Self::Driver(text.into()),
        }
    }

    #[cold]
    pub(crate) fn closed() -> Self {
        Self::Lost("the connection is closed".into())
    }

    pub(crate) fn driver(message: impl ToString) -> Self {
        Self::Driver(message.to_string().into())
    }

    pub(crate) fn cannot_bind(ty: &str) -> Self {
        Self::driver(format!(
            "poolbench cannot bind the type {ty}; cast text, as in $1::text::{ty}"
        ))
    }

    /// Whether the connection that gave this error cannot be used again.
    pub fn ends_connection(&self) -> bool {
        match self {
            Self::Refused(_) | Self::Lost(_) => true,
            // The server is shutting down, or has ended the session.
            Self::Server { sqlstate, .. } => sqlstate.starts_with("57P") || &**sqlstate == "25P03",
            Self::Driver(_) => false,
        }
    }
}
