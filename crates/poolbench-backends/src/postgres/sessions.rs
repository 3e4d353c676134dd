//! Ending this run's sessions, and no others, on PostgreSQL.

use std::time::Duration;

use poolbench_spec::Target;
use tokio_postgres::types::Type;
use tokio_postgres::{CancelToken, Client};

use super::Endpoint;
use crate::driver::DbResult;

/// Most statements end by themselves in this time, and need no cancel request.
const TIME_TO_END: Duration = Duration::from_millis(20);

/// The signal is in the select list, since the conditions of a `WHERE` run in any order.
const TERMINATE: &str = "
    SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity
    WHERE application_name = $1 AND usename = session_user AND backend_type = 'client backend'";

/// The sessions are the pooler's, so only statements are cancelled. They are found by their mark,
/// since a session's name passes on to the pooler's next client if that has none of its own.
const CANCEL: &str = "
    SELECT pg_catalog.pg_cancel_backend(pid) FROM pg_catalog.pg_stat_activity
    WHERE strpos(query, '/* ' || $1 || ' */') > 0 AND state = 'active'
      AND usename = session_user AND backend_type = 'client backend'";

/// What goes before each statement, so that it can be found behind a pooler. Elsewhere, nothing.
pub(crate) fn statement_mark(target: &Target) -> String {
    let name = target.session_name.as_ref().filter(|_| target.behind_pooler);
    name.map(|name| format!("/* {name} */ ")).unwrap_or_default()
}

/// Gives how many were still there.
pub(crate) async fn end_sessions(
    client: &Client,
    name: &str,
    behind_pooler: bool,
) -> DbResult<u64> {
    let sql = if behind_pooler { CANCEL } else { TERMINATE };
    Ok(client.execute_typed(sql, &[(&name, Type::TEXT)]).await?)
}

/// For a connection whose client was dropped, which ends once it has had its last answer. The
/// socket stays open meanwhile, or a pooler would not know where a cancel request belongs.
pub(super) async fn cancel_until_closed(
    mut connection: impl Future + Unpin,
    token: CancelToken,
    endpoint: Endpoint,
) {
    while tokio::time::timeout(TIME_TO_END, &mut connection).await.is_err() {
        bagpool_cancel::cancel_query(&token, &endpoint.config, endpoint.tls.clone()).await.ok();
    }
}
