//! Leaves a server as it was found. These functions block.
//!
//! Closing a connection does not stop its statement: a server notices only when it next uses the
//! socket. So each trial's sessions carry a name of their own, by which they are ended afterwards.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use mysql_async::prelude::Queryable;
use poolbench_spec::{BackendKind, Scenario, Span, Target};

use crate::blocking::{CONNECT_TIMEOUT, block_on, with_timeout};
use crate::driver::DbResult;
use crate::mysql::sessions::Listed;
use crate::{DbError, Location, mysql, postgres};

/// Ending a session can mean rolling back a large transaction.
const TIME_LIMIT: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(5);
const PAUSE_WHEN_FULL: Duration = Duration::from_millis(100);
/// Too many connections: on PostgreSQL, and on MySQL.
const FULL: [&str; 2] = ["53300", "08004"];

#[derive(Clone, Debug, thiserror::Error)]
pub enum CleanupError {
    #[error("cannot connect to {address}: {cause}")]
    Unreachable { address: String, cause: DbError },
    #[error("sessions named `{name}` may be left on {address}: {cause}")]
    SessionsLeft { address: String, name: String, cause: DbError },
    #[error("the schema {schema} may be left on {address}, and is safe to drop: {cause}")]
    SchemaLeft { address: String, schema: String, cause: DbError },
}

/// The same database, under a session name that no other trial or run has.
pub fn with_new_session_name(target: &Target) -> Target {
    Target {
        session_name: target.session_name.as_ref().map(|_| new_session_name()),
        ..target.clone()
    }
}

/// Behind a pooler, the name goes into a comment before each query.
pub fn mark_queries(scenario: &mut Scenario, target: &mut Target) {
    let mark = postgres::statement_mark(target);
    scenario.for_each_query(&|query| query.sql.insert_str(0, &mark));
    let types = std::mem::take(&mut target.parameter_types).into_iter();
    target.parameter_types = types.map(|(sql, types)| (format!("{mark}{sql}"), types)).collect();
}

pub(crate) fn new_session_name() -> String {
    format!("{} {:012x}", postgres::APPLICATION_NAME, rand::random::<u64>() >> 16)
}

/// Ends the sessions that have the target's name, and waits until they are gone. Their clients
/// must have closed them already.
pub fn end_sessions(target: &Target) -> Result<(), CleanupError> {
    let mut connected = false;
    let ended = with_connection(target, async |connection| {
        connected = true;
        let Some(name) = &target.session_name else { return Ok(()) };
        let gives_up = Instant::now() + TIME_LIMIT;
        while connection.end_sessions(name).await? > 0 {
            if Instant::now() > gives_up {
                return Err(DbError::driver(format!("they did not end in {}", Span(TIME_LIMIT))));
            }
            tokio::time::sleep(PAUSE).await;
        }
        Ok(())
    });
    ended.map_err(|cause| match target.session_name.clone().filter(|_| connected) {
        Some(name) => CleanupError::SessionsLeft { address: address(target), name, cause },
        None => CleanupError::Unreachable { address: address(target), cause },
    })
}

/// Drops a schema that this run made, with all that is in it.
pub fn drop_schema(target: &Target, schema: &str) -> Result<(), CleanupError> {
    let target = Target { writable: true, ..target.clone() };
    with_connection(&target, async |connection| connection.drop_schema(schema).await).map_err(
        |cause| CleanupError::SchemaLeft {
            address: address(&target),
            schema: schema.into(),
            cause,
        },
    )
}

fn address(target: &Target) -> String {
    Location::of_target(target).map_or_else(|_| "the server".into(), |it| it.to_string())
}

fn with_connection(
    target: &Target,
    work: impl AsyncFnOnce(&mut Connection) -> DbResult<()>,
) -> DbResult<()> {
    let target =
        Target { proxy_port: None, session_name: None, max_sessions: None, ..target.clone() };
    block_on(async {
        let mut connection = Connection::open_when_there_is_room(&target).await?;
        let outcome = with_timeout(TIME_LIMIT + CONNECT_TIMEOUT, work(&mut connection)).await;
        with_timeout(CONNECT_TIMEOUT, connection.close()).await.ok();
        outcome
    })?
}

enum Connection {
    Postgres {
        connection: postgres::OwnedClient,
        behind_pooler: bool,
    },
    /// A killed session loses its name a moment before it is gone, and so its number is kept.
    Mysql {
        connection: mysql_async::Conn,
        killed: HashSet<u64>,
    },
}

impl Connection {
    async fn open_when_there_is_room(target: &Target) -> DbResult<Self> {
        let gives_up = Instant::now() + TIME_LIMIT;
        loop {
            match with_timeout(CONNECT_TIMEOUT, Self::open(target)).await {
                Err(error) if FULL.contains(&error.code()) && Instant::now() < gives_up => {
                    tokio::time::sleep(PAUSE_WHEN_FULL).await;
                }
                opened => return opened,
            }
        }
    }

    async fn open(target: &Target) -> DbResult<Self> {
        Ok(if Location::of_target(target)?.kind == BackendKind::Mysql {
            let connection = mysql::Endpoint::new(target, TIME_LIMIT)?.connect().await?.connection;
            Self::Mysql { connection, killed: HashSet::new() }
        } else {
            let connection = postgres::Endpoint::new(target, TIME_LIMIT)?.connect().await?;
            Self::Postgres { connection, behind_pooler: target.behind_pooler }
        })
    }

    /// Gives how many were still there.
    async fn end_sessions(&mut self, name: &str) -> DbResult<u64> {
        match self {
            Self::Postgres { connection, behind_pooler } => {
                postgres::end_sessions(&connection.client, name, *behind_pooler).await
            }
            Self::Mysql { connection, killed } => {
                let is_ours = |session: &Listed| session.has_name || killed.contains(&session.id);
                *killed = mysql::sessions::kill_listed(connection, name, is_ours).await?;
                Ok(killed.len() as u64)
            }
        }
    }

    /// It looks first, since a server that refused to make the schema also refuses to drop it.
    async fn drop_schema(&mut self, schema: &str) -> DbResult<()> {
        let exists =
            format!("SELECT 1 FROM information_schema.schemata WHERE schema_name = '{schema}'");
        match self {
            Self::Postgres { connection, .. } => {
                if connection.client.execute_typed(&exists, &[]).await? > 0 {
                    connection
                        .client
                        .batch_execute(&format!("DROP SCHEMA {schema} CASCADE"))
                        .await?;
                }
            }
            Self::Mysql { connection, .. } => {
                if connection.query_first::<u8, _>(exists).await?.is_some() {
                    connection.query_drop(format!("DROP SCHEMA {schema}")).await?;
                }
            }
        }
        Ok(())
    }

    async fn close(self) -> DbResult<()> {
        match self {
            Self::Postgres { connection, .. } => connection.close().await,
            Self::Mysql { connection, .. } => connection.disconnect().await?,
        }
        Ok(())
    }
}
