//! Why a pool could not be built, or could not lend.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use crate::status::{Loan, Status};

/// Why a caller got no connection. `E` is the manager's error, which the message quotes in full.
#[derive(Debug, thiserror::Error)]
pub enum Error<E: std::error::Error + 'static> {
    /// The timeout passed, or the caller could not wait because the
    /// [queue was full](Timeout::queue_full).
    #[error(transparent)]
    Timeout(Box<Timeout<E>>),
    /// No connection is open, and the last connect failed in a way that
    /// [waiting will not cure](crate::Manager::is_permanent).
    #[error("cannot connect: {}", Causes(.0.as_ref()))]
    Connect(Arc<E>),
    /// The pool was closed, or its runtime has shut down.
    #[error(
        "the pool is closed, by `close` or because the tokio runtime that built it has shut down \
         (to outlive a runtime, as a static pool in tests does, use `build_blocking`)"
    )]
    Closed,
}

impl<E: std::error::Error> Error<E> {
    /// The manager's error from the last connect, if that one failed.
    pub fn connect_error(&self) -> Option<&E> {
        match self {
            Self::Timeout(timeout) => timeout.last_connect.as_ref()?.error().map(Arc::as_ref),
            Self::Connect(error) => Some(error),
            Self::Closed => None,
        }
    }
}

/// The state of the pool when a caller gave up.
#[derive(Debug)]
#[non_exhaustive]
pub struct Timeout<E> {
    /// How long the caller waited.
    pub waited: Duration,
    /// The pool's counts.
    pub status: Status,
    /// Whether the caller was refused at once, because
    /// [`max_waiting`](crate::Builder::max_waiting) were waiting.
    pub queue_full: bool,
    /// Whether the runtime that built the pool was not running, while the caller's was.
    pub runtime_idle: bool,
    /// Whether a connect was under way while tokio's clock was paused.
    pub connect_under_paused_clock: bool,
    /// Whether the pool was suspended.
    pub suspended: bool,
    /// The connection that had been in use for longest.
    pub oldest_loan: Option<Loan>,
    /// How the last connect failed, if it did.
    pub last_connect: Option<ConnectFailure<E>>,
}

impl<E: std::error::Error> fmt::Display for Timeout<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.queue_full {
            write!(f, "no connection, and the queue is full ({})", self.status)?;
        } else {
            write!(f, "no connection after {:.1?} ({})", self.waited, self.status)?;
        }
        if self.runtime_idle {
            write!(
                f,
                "; the runtime that built the pool is not running, so nothing is connected or \
                 reset: use `build_blocking` to share a pool between runtimes"
            )?;
        }
        if self.connect_under_paused_clock {
            write!(
                f,
                "; tokio's clock is paused, and skips ahead while a connect waits for real I/O: \
                 use `build_blocking`, which keeps real time"
            )?;
        }
        if self.suspended {
            write!(f, "; the pool is suspended")?;
        }
        if let Some(loan) = &self.oldest_loan {
            write!(f, "; the oldest loan is {loan}")?;
        }
        if let Some(failure) = &self.last_connect {
            write!(f, "; the last connect {failure}")?;
        }
        Ok(())
    }
}

impl<E: std::error::Error> std::error::Error for Timeout<E> {}

/// How a connect went wrong.
#[derive(Debug)]
pub enum ConnectFailure<E> {
    /// The manager returned this error, from the connect or a validation before the first loan.
    Failed(Arc<E>),
    /// It outlasted this connect timeout.
    TimedOut(Duration),
    /// The connection was broken before its first loan.
    Broken,
    /// The manager panicked.
    Panicked,
}

impl<E> ConnectFailure<E> {
    pub(crate) fn error(&self) -> Option<&Arc<E>> {
        match self {
            Self::Failed(error) => Some(error),
            Self::TimedOut(_) | Self::Broken | Self::Panicked => None,
        }
    }
}

// A derived `Clone` would ask it of `E` too.
impl<E> Clone for ConnectFailure<E> {
    fn clone(&self) -> Self {
        match self {
            Self::Failed(error) => Self::Failed(Arc::clone(error)),
            Self::TimedOut(limit) => Self::TimedOut(*limit),
            Self::Broken => Self::Broken,
            Self::Panicked => Self::Panicked,
        }
    }
}

impl<E: std::error::Error> fmt::Display for ConnectFailure<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(error) => write!(f, "failed: {}", Causes(error.as_ref())),
            Self::TimedOut(limit) => write!(f, "timed out after {limit:?}"),
            Self::Broken => write!(f, "gave a broken connection"),
            Self::Panicked => write!(f, "panicked"),
        }
    }
}

/// An error and all its sources. Drivers often keep the server's reason in the second.
pub(crate) struct Causes<'a>(pub &'a dyn std::error::Error);

impl fmt::Display for Causes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)?;
        match self.0.source() {
            Some(source) => write!(f, ": {}", Causes(source)),
            None => Ok(()),
        }
    }
}

/// Why a pool could not be built or resized.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The named setting was zero.
    #[error("{0} must be more than zero")]
    Zero(&'static str),
    /// The minimum could never be reached.
    #[error("min_idle ({min_idle}) is more than max_size ({max_size})")]
    MinIdleAboveMax {
        /// The minimum asked for.
        min_idle: usize,
        /// The maximum asked for.
        max_size: usize,
    },
    /// [`build`](crate::Builder::build) was called outside a tokio runtime.
    #[error("there is no tokio runtime here: call build() inside one, or use build_blocking()")]
    NoRuntime,
    /// The system refused a thread or a runtime.
    #[error("cannot start the pool's thread")]
    Thread(#[from] io::Error),
}
