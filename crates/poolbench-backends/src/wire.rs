//! The little that differs from one driver to the next.

use poolbench_spec::Scalar;

use crate::{DbError, Statement};

pub(crate) type Outcome<T> = Result<T, DbError>;

/// Each future is one round trip, apart from `close`.
pub(crate) trait Wire: Send {
    type Prepared: Clone + Send + Sync;

    fn prepare(
        &mut self,
        statement: &Statement,
    ) -> impl Future<Output = Outcome<Self::Prepared>> + Send;

    fn execute(
        &mut self,
        prepared: &Self::Prepared,
        statement: &Statement,
        values: &[Scalar],
    ) -> impl Future<Output = Outcome<u64>> + Send;

    fn execute_plain(
        &mut self,
        statement: &Statement,
        values: &[Scalar],
    ) -> impl Future<Output = Outcome<u64>> + Send;

    /// Frees a prepared statement, without waiting for an answer.
    fn close(&mut self, prepared: Self::Prepared) -> impl Future<Output = Outcome<()>> + Send {
        drop(prepared);
        async { Ok(()) }
    }

    /// Runs SQL that begins or ends a transaction.
    fn control(&mut self, sql: &str) -> impl Future<Output = Outcome<()>> + Send;

    fn ping(&mut self) -> impl Future<Output = Outcome<()>> + Send {
        self.control("")
    }

    fn is_closed(&self) -> bool;
}
