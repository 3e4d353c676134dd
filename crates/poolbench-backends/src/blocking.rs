//! The parent's own conversations with a server, which block and have time limits.

use std::time::Duration;

use poolbench_spec::Span;

use crate::DbError;
use crate::driver::DbResult;

/// A server that is silent for this long counts as unreachable.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Every connection that `work` opened is closed when this returns.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> DbResult<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(DbError::driver)?;
    let output = runtime.block_on(work);
    // A look-up of the host's name may still be hanging.
    runtime.shutdown_background();
    Ok(output)
}

pub(crate) async fn with_timeout<T>(
    limit: Duration,
    work: impl Future<Output = DbResult<T>>,
) -> DbResult<T> {
    let silence = || DbError::Lost(format!("no answer within {}", Span(limit)).into());
    tokio::time::timeout(limit, work).await.map_err(|_| silence())?
}
