//! What the preflight needs of each kind of server.

use std::time::Duration;

use poolbench_spec::{Query, Scalar, ServerInfo, Target};

use crate::Statement;
use crate::driver::DbResult;

/// A sample is cut at either limit. Each trial is sent a copy of it.
pub(super) const SAMPLE_ROWS: usize = 10_000;
const SAMPLE_BYTES: usize = 4 << 20;

pub(super) trait Probe: Sized {
    /// What carries a session's name.
    const NAMED_BY: &str;

    /// Finds a way to connect, and notes it in `target`.
    async fn discover(target: &mut Target) -> DbResult<Self>;

    async fn open(target: &Target, statement_timeout: Duration) -> DbResult<Self>;

    /// Leaves `address` and `local` to the caller. Notes in `target` how sessions can be ended.
    async fn describe(&mut self, target: &mut Target) -> DbResult<ServerInfo>;

    /// Runs any number of statements.
    async fn run(&mut self, sql: &str) -> DbResult<()>;

    async fn begin(&mut self, writable: bool, statement_timeout: Duration) -> DbResult<()>;

    async fn roll_back(&mut self) -> DbResult<()> {
        self.run("ROLLBACK").await
    }

    /// Whether the server would refuse a write, now and in the next transaction.
    async fn is_read_only(&mut self) -> DbResult<bool>;

    /// Whether this transaction has written, in a way that read-only mode does not stop.
    async fn has_written(&mut self) -> DbResult<bool>;

    /// Whether this session can be found by that name.
    async fn has_name(&mut self, name: &str) -> DbResult<bool>;

    /// The source of the users' routines and views that have these names, which are given in
    /// lower case, as lists in SQL.
    async fn definitions(&mut self, routines: &str, views: &str) -> DbResult<Vec<String>>;

    async fn keeps_prepared_statements(&mut self) -> DbResult<bool>;

    /// The first column of a query that has already been limited.
    async fn sample(&mut self, sql: &str) -> DbResult<Vec<Scalar>>;

    async fn parameter_types(&mut self, query: &Query) -> DbResult<Vec<u32>>;

    fn can_bind(value: &Scalar, parameter_type: u32) -> DbResult<()>;

    /// Fails if the text holds several statements.
    async fn execute_one(&mut self, statement: &Statement, values: &[Scalar]) -> DbResult<()>;

    async fn close(self);
}

/// Keeps values until the sample is full.
#[derive(Default)]
pub(super) struct Sample {
    pub values: Vec<Scalar>,
    bytes: usize,
}

impl Sample {
    pub(super) fn push(&mut self, value: Scalar) {
        if self.bytes < SAMPLE_BYTES {
            self.bytes += value.text().map_or(0, str::len);
            self.values.push(value);
        }
    }
}

/// The fewest connections that any of these limits leaves to poolbench. Each is given with how
/// many others have open under it.
pub(super) fn available(limits: impl IntoIterator<Item = (u32, u32)>) -> u32 {
    let left_by = |(limit, in_use): (u32, u32)| {
        let spare = (limit / 20).max(2).min(limit / 3);
        limit.saturating_sub(in_use + spare)
    };
    limits.into_iter().map(left_by).min().unwrap_or(0)
}
