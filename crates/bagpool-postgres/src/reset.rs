//! What a new session is asked and given, and how a used one is put back to that.

use std::io;

use futures_util::future::join;
use tokio_postgres::{Error, SimpleQueryMessage, SimpleQueryRow};

use crate::client::Client;
use crate::effect::{Effect, is_unfit_as_setup};
use crate::offline;

/// `DISCARD ALL` but for its `DEALLOCATE ALL` and `DISCARD PLANS`, which would empty the cache.
const RESET: &str = "CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; \
    UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES; SELECT pg_catalog.pg_advisory_unlock_all()";
const IS_READ_ONLY: &str = "SELECT pg_catalog.pg_is_in_recovery() \
    OR pg_catalog.current_setting('default_transaction_read_only')::bool";
/// Further columns: the statements that were prepared in SQL, and all of them.
const STATEMENT_COUNTS: &str =
    ", count(*) FILTER (WHERE from_sql), count(*) FROM pg_catalog.pg_prepared_statements";
/// SQL that sets again what a pooler gave by `SET` at login, and `RESET ALL` would undo.
const LOGIN_SETTINGS: &str = "SELECT pg_catalog.string_agg(\
    pg_catalog.format('SET %s = %L', name, setting), '; ') FROM pg_catalog.pg_settings \
    WHERE name IN ('application_name', 'DateStyle', 'TimeZone') \
    OR name IN ('client_encoding', 'standard_conforming_strings') AND setting <> reset_val";

/// Statements that the server may hold beside the cache: the driver's own, those that the
/// application keeps, and those leaked by a cancelled prepare.
const UNCACHED_ALLOWANCE: usize = 64;

const UNFIT_SETUP: &str = "`session_setup` runs as one transaction, and again in each reset, so it \
    cannot hold BEGIN, PREPARE, DEALLOCATE or DISCARD";
const SETUP_BEHIND_POOLER: &str = "`session_setup` is not safe through a pooler that may give \
    each transaction another session. Use `SET LOCAL` in each transaction, or call \
    `session_pooler` if the pooler keeps each client to one session";

/// The state to which a reset brings a session.
pub(crate) struct Baseline {
    /// Runs after `RESET`.
    sql: String,
    /// Whether a pooler may give each transaction another session.
    shares_sessions: bool,
    pub is_read_only: bool,
}

/// How a reset found the session.
pub(crate) struct Findings {
    pub is_read_only: bool,
    pub statements_match_cache: bool,
}

impl Baseline {
    /// Runs `setup` on a new connection.
    pub async fn establish(
        client: &tokio_postgres::Client,
        setup: &str,
        session_pooler: bool,
    ) -> Result<Self, Error> {
        let row = last_row(client, &format!("{IS_READ_ONLY}, pg_catalog.pg_backend_pid()")).await?;
        // A pooler makes up the process ID that it gives for cancel requests.
        let told = offline::process_id(&client.cancel_token()).await;
        let behind_pooler = told != column(&row, 1).parse().ok();
        let mut baseline = Self {
            sql: String::new(),
            shares_sessions: behind_pooler && !session_pooler,
            is_read_only: column(&row, 0) == "t",
        };
        if behind_pooler {
            baseline.sql = column(&last_row(client, LOGIN_SETTINGS).await?, 0).into();
        }
        if !setup.is_empty() {
            let refusal = baseline.shares_sessions.then_some(SETUP_BEHIND_POOLER);
            if let Some(reason) = refusal.or(is_unfit_as_setup(setup).then_some(UNFIT_SETUP)) {
                return Err(
                    offline::error(io::Error::new(io::ErrorKind::Unsupported, reason)).await
                );
            }
            // On a line of its own, since it may end in a comment.
            baseline.sql += &format!("; {setup}\n");
            let row = last_row(client, &format!("{setup}\n; {IS_READ_ONLY}")).await?;
            baseline.is_read_only = column(&row, 0) == "t";
        }
        Ok(baseline)
    }
}

/// One round trip. `always` resets the session though no change to it was seen.
pub(crate) async fn reset(client: &Client, always: bool) -> Result<Findings, Error> {
    let Baseline { sql: baseline, shares_sessions, .. } = &client.baseline;
    // A shared session may hold other clients' statements, and is left alone where possible.
    let sql = match (shares_sessions, always || client.session.has(Effect::Resettable)) {
        (false, _) => format!("ROLLBACK; {RESET}; {baseline}; {IS_READ_ONLY}{STATEMENT_COUNTS}"),
        (true, true) => format!("ROLLBACK; {RESET}; {baseline}; {IS_READ_ONLY}"),
        (true, false) => format!("ROLLBACK; {IS_READ_ONLY}"),
    };
    // `ROLLBACK` outside a transaction would put a warning in the server's log each time. This
    // `BEGIN` shares its round trip, and complains only if a transaction really was left open.
    let (_, row) = join(client.inner.batch_execute("BEGIN"), last_row(&client.inner, &sql)).await;
    let (row, cached) = (row?, client.cache.len());
    let expected = |count| (cached..=cached + UNCACHED_ALLOWANCE).contains(&count);
    Ok(Findings {
        is_read_only: column(&row, 0) == "t",
        statements_match_cache: *shares_sessions
            || (column(&row, 1) == "0" && column(&row, 2).parse().is_ok_and(expected)),
    })
}

async fn last_row(
    client: &tokio_postgres::Client,
    sql: &str,
) -> Result<Option<SimpleQueryRow>, Error> {
    Ok(client.simple_query(sql).await?.into_iter().rev().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => Some(row),
        _ => None,
    }))
}

fn column(row: &Option<SimpleQueryRow>, index: usize) -> &str {
    row.as_ref().and_then(|row| row.try_get(index).ok()?).unwrap_or_default()
}
