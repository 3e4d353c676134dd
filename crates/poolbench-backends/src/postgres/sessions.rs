//! Ending this run's sessions, and no others, on PostgreSQL.

use std::time::Duration;

use tokio_postgres::types::Type;
use tokio_postgres::{CancelToken, Client};

use super::Endpoint;
use crate::wire::Outcome;

/// Most statements end by themselves in this time, and need no cancel request.
const TIME_TO_END: Duration = Duration::from_millis(20);

/// The signal is in the select list, since the conditions of a `WHERE` run in any order.
const TERMINATE: &str = "
    SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity
    WHERE application_name = $1 AND usename = session_user AND backend_type = 'client backend'";

/// The sessions are the pooler's, so only their statements are cancelled. A pooler closes a server
/// connection whose client left in the middle of a statement, and so such a statement is still
/// ours. An idle one keeps our name until the pooler, with a `SET`, gives it to its next client.
const CANCEL: &str = "
    SELECT pg_catalog.pg_cancel_backend(pid) FROM pg_catalog.pg_stat_activity
    WHERE application_name = $1 AND usename = session_user AND backend_type = 'client backend'
      AND state = 'active' AND query !~* '^(SET|RESET|DISCARD) '";

/// Gives how many were still there.
pub(crate) async fn end_sessions(client: &Client, name: &str, behind_pooler: bool) -> Outcome<u64> {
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
