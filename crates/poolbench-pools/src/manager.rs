//! The manager that every generic pool gets. Each adapter calls it from its pool's own hooks.

use std::time::Duration;

use poolbench_backends::{Backend, Condition, Connection, DbError};
use poolbench_runner::Settings;
use poolbench_spec::Validate;

pub struct Manager<B> {
    pub backend: B,
    /// For a pool that leaves it to its manager when to ping.
    validate: Validate,
}

impl<B: Backend> Manager<B> {
    /// For a pool that decides when to ping.
    pub fn new(backend: B) -> Self {
        Self { backend, validate: Validate::Never }
    }

    /// For a pool that calls its manager on every borrow, and has no opinion on pings.
    pub fn validating(backend: B, settings: &mut Settings) -> Self {
        let validate = settings.validate().unwrap_or(Validate::Never);
        settings.note("validate", String::from(validate));
        Self { backend, validate }
    }

    pub fn pings(&self) -> bool {
        self.validate != Validate::Never
    }

    /// Whether a hook that may wait must [`reset_or_ping`]. It is no future, since each nested one
    /// slows a fast pool. The clock behind `idle` is read only if it matters.
    #[inline]
    pub fn needs_round_trip(
        &self,
        connection: &B::Connection,
        idle: impl FnOnce() -> Duration,
    ) -> bool {
        !is_reusable(connection) || is_due(self.validate, idle)
    }
}

#[inline]
pub fn is_due(validate: Validate, idle: impl FnOnce() -> Duration) -> bool {
    match validate {
        Validate::Never => false,
        Validate::Always => true,
        Validate::AfterIdle(limit) => idle() >= limit.0,
    }
}

/// One round trip, after which the connection is known to be alive and clean.
#[inline]
pub async fn reset_or_ping(connection: &mut impl Connection) -> Result<(), DbError> {
    match connection.condition() {
        Condition::Clean => connection.ping().await,
        // Rare, and its future would enlarge that of every borrow.
        Condition::Dirty => Box::pin(connection.reset()).await,
        Condition::Broken => Err(DbError::Lost("the connection is broken".into())),
    }
}

/// For a hook that may not wait, and so cannot reset a connection.
#[inline]
pub fn is_reusable(connection: &impl Connection) -> bool {
    connection.condition() == Condition::Clean
}
