//! The little that differs from one driver to the next.

use poolbench_spec::Scalar;

use crate::{DbError, Statement};

pub(crate) type DbResult<T> = Result<T, DbError>;

/// Each future is one round trip, apart from `close`.
pub(crate) trait Driver: Send {
    type Prepared: Clone + Send + Sync;

    fn prepare(
        &mut self,
        statement: &Statement,
    ) -> impl Future<Output = DbResult<Self::Prepared>> + Send;

    fn execute(
        &mut self,
        prepared: &Self::Prepared,
        statement: &Statement,
        values: &[Scalar],
    ) -> impl Future<Output = DbResult<u64>> + Send;

    fn execute_plain(
        &mut self,
        statement: &Statement,
        values: &[Scalar],
    ) -> impl Future<Output = DbResult<u64>> + Send;

    /// Frees a prepared statement, without waiting for an answer.
    fn close(&mut self, prepared: Self::Prepared) -> impl Future<Output = DbResult<()>> + Send {
        drop(prepared);
        async { Ok(()) }
    }

    /// Runs SQL that begins or ends a transaction.
    fn control(&mut self, sql: &str) -> impl Future<Output = DbResult<()>> + Send;

    fn ping(&mut self) -> impl Future<Output = DbResult<()>> + Send {
        self.control("")
    }

    fn is_closed(&self) -> bool;
}

/// A connect that its caller gives up on goes on, since the server has a session for it already.
/// The connection is then dropped, and so is counted until that session has ended.
pub(crate) async fn connect_to_the_end<T: Send + 'static>(
    connect: impl Future<Output = T> + Send + 'static,
) -> T {
    tokio::spawn(connect).await.expect("a connect neither panics nor is aborted")
}
