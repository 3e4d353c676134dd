//! The preflight on PostgreSQL, directly or through a pooler.
//!
//! A pooler lends its server connections to others between transactions. So nothing here sets or
//! names anything that outlives a transaction.

use std::pin::pin;
use std::time::Duration;

use futures_util::TryStreamExt;
use poolbench_spec::{Query, Scalar, ServerInfo, Span, Target};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use super::probe::{Probe, Sample, available};
use crate::blocking::CONNECT_TIMEOUT;
use crate::driver::DbResult;
use crate::postgres::{Endpoint, OwnedClient, TaskDriver, encode, statement_mark};
use crate::{DbError, Statement};

/// What PgBouncer answers to start-up options.
const PROTOCOL_VIOLATION: &str = "08P01";

/// How often the server looks whether a running statement's client is still there. Each look
/// wakes a process, so more of them would count against large pools.
const CLIENT_CHECK_INTERVAL: Span = Span::millis(250);

/// Any role may read all of this. The counts leave out our own connection.
const DESCRIBE: &str = "
    SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1),
           datname::text,
           current_setting('max_connections')::int,
           current_setting('superuser_reserved_connections')::int
               + coalesce(current_setting('reserved_connections', true)::int, 0),
           (SELECT sum(numbackends)::int - 1 FROM pg_stat_database),
           CASE WHEN rolsuper THEN -1 ELSE rolconnlimit END,
           (SELECT count(datid)::int - 1 FROM pg_stat_activity WHERE usesysid = r.oid),
           CASE WHEN rolsuper THEN -1 ELSE datconnlimit END,
           (SELECT numbackends - 1 FROM pg_stat_database WHERE datid = d.oid),
           pg_backend_pid()
    FROM pg_roles r, pg_database d
    WHERE rolname = session_user AND datname = current_database()";

pub(super) struct PostgresProbe {
    connection: OwnedClient,
    behind_pooler: bool,
    /// Goes before any statement that may be slow, so that it can be cancelled.
    mark: String,
}

impl PostgresProbe {
    fn client(&self) -> &Client {
        &self.connection.client
    }

    async fn row(&self, sql: &str) -> DbResult<Row> {
        Ok(self.client().query_typed_one(sql, &[]).await?)
    }

    /// A pooler may be set to accept start-up options and throw them away.
    async fn got_options(&self) -> DbResult<bool> {
        let sql = "SELECT source = 'client' FROM pg_settings WHERE name = 'statement_timeout'";
        Ok(self.row(sql).await?.try_get(0)?)
    }

    /// It came with version 14, and not every system can do it.
    async fn checks_clients(&self) -> bool {
        let sql = "SELECT set_config('client_connection_check_interval', '1s', true)";
        !self.behind_pooler && self.row(sql).await.is_ok()
    }

    /// The driver's own way would leave its type look-ups prepared on the pooler's connection.
    async fn types_through_pooler(&mut self, query: &Query) -> DbResult<Vec<u32>> {
        if query.params.is_empty() {
            return Ok(Vec::new());
        }
        self.client().execute_typed(&format!("PREPARE poolbench AS {}", query.sql), &[]).await?;
        let sql =
            "SELECT parameter_types::oid[] FROM pg_prepared_statements WHERE name = 'poolbench'";
        let types = self.row(sql).await?.try_get(0)?;
        self.run("DEALLOCATE poolbench").await?;
        Ok(types)
    }

    /// A domain is bound as its base type.
    async fn bindable(&self, mut oid: u32) -> DbResult<u32> {
        while Type::from_oid(oid).is_none() {
            let row = self
                .row(&format!(
                    "SELECT typbasetype, typtype = 'e' OR typname = 'citext', oid::regtype::text \
                     FROM pg_type WHERE oid = {oid}"
                ))
                .await?;
            match (row.try_get(0)?, row.try_get(1)?) {
                (0, true) => break,
                (0, false) => return Err(DbError::cannot_bind(row.try_get(2)?)),
                (base, _) => oid = base,
            }
        }
        Ok(oid)
    }
}

impl Probe for PostgresProbe {
    const NAMED_BY: &str = "application_name";

    async fn discover(target: &mut Target) -> DbResult<Self> {
        match Self::open(target, CONNECT_TIMEOUT).await {
            Ok(probe) if probe.got_options().await? => return Ok(probe),
            Err(error) if !refuses_options(&error) => return Err(error),
            _ => target.behind_pooler = true,
        }
        Self::open(target, CONNECT_TIMEOUT).await
    }

    async fn open(target: &Target, statement_timeout: Duration) -> DbResult<Self> {
        let connection = Endpoint::new(target, statement_timeout)?.connect().await?;
        Ok(Self { connection, behind_pooler: target.behind_pooler, mark: statement_mark(target) })
    }

    async fn describe(&mut self, target: &mut Target) -> DbResult<ServerInfo> {
        target.client_check_interval = self.checks_clients().await.then_some(CLIENT_CHECK_INTERVAL);
        let row = self.row(DESCRIBE).await?;
        // No limit is written as -1.
        let count = |column: usize| u32::try_from(row.get::<_, i32>(column)).ok();
        let max_connections = count(2).unwrap_or(0);
        let usable = max_connections.saturating_sub(count(3).unwrap_or(0));
        let limits = [(Some(usable), count(4)), (count(5), count(6)), (count(7), count(8))];
        let limits =
            limits.into_iter().filter_map(|(limit, used)| Some((limit?, used.unwrap_or(0))));
        Ok(ServerInfo {
            version: row.try_get(0)?,
            database: row.try_get(1)?,
            max_connections,
            available_connections: available(limits),
            cores: super::cores::of_process(row.try_get(9)?, "postgres"),
            ..ServerInfo::default()
        })
    }

    async fn run(&mut self, sql: &str) -> DbResult<()> {
        Ok(self.client().batch_execute(&format!("{}{sql}", self.mark)).await?)
    }

    async fn begin(&mut self, writable: bool, statement_timeout: Duration) -> DbResult<()> {
        let mode = if writable { "" } else { "READ ONLY" };
        let timeout = statement_timeout.as_millis();
        self.run(&format!("BEGIN {mode}; SET LOCAL statement_timeout = {timeout}")).await
    }

    async fn is_read_only(&mut self) -> DbResult<bool> {
        let sql = "SELECT pg_is_in_recovery() OR current_setting('transaction_read_only')::bool \
                   AND current_setting('default_transaction_read_only')::bool";
        Ok(self.row(sql).await?.try_get(0)?)
    }

    /// Only a transaction that writes gets a number.
    async fn has_written(&mut self) -> DbResult<bool> {
        Ok(self.row("SELECT txid_current_if_assigned() IS NOT NULL").await?.try_get(0)?)
    }

    async fn has_name(&mut self, name: &str) -> DbResult<bool> {
        let row = self.row("SELECT current_setting('application_name')").await?;
        Ok(row.try_get::<_, &str>(0)? == name)
    }

    async fn definitions(&mut self, routines: &str, views: &str) -> DbResult<Vec<String>> {
        let sql = format!(
            "SELECT pg_get_functiondef(p.oid) FROM pg_proc p JOIN pg_language l ON l.oid = prolang \
             WHERE lower(proname) IN ({routines}) AND lanname NOT IN ('c', 'internal') \
             AND pronamespace <> 'pg_catalog'::regnamespace \
             UNION ALL SELECT definition FROM pg_views WHERE lower(viewname) IN ({views}) \
             AND schemaname NOT IN ('pg_catalog', 'information_schema')"
        );
        let rows = self.client().query_typed(&sql, &[]).await?;
        Ok(rows.iter().filter_map(|row| row.get(0)).collect())
    }

    async fn keeps_prepared_statements(&mut self) -> DbResult<bool> {
        if !self.behind_pooler {
            return Ok(true);
        }
        // A pooler that keeps track of them gives them names of its own. The driver's are s0, s1…
        let sql = "SELECT FROM pg_prepared_statements WHERE statement LIKE '%poolbench asks%' \
                   AND name !~ '^s[0-9]+$'";
        self.begin(false, CONNECT_TIMEOUT).await?;
        let renamed = self.client().execute(sql, &[]).await;
        self.roll_back().await?;
        Ok(renamed.is_ok_and(|rows| rows > 0))
    }

    async fn sample(&mut self, sql: &str) -> DbResult<Vec<Scalar>> {
        self.run("SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC").await?;
        let sql = format!(
            "{}SELECT value::text, pg_typeof(value) IN ('int2', 'int4', 'int8') \
             FROM ({sql}) AS sample (value)",
            self.mark
        );
        let no_values: [(&(dyn ToSql + Sync), Type); 0] = [];
        let mut rows = pin!(self.client().query_typed_raw(&sql, no_values).await?);
        let mut sample = Sample::default();
        while let Some(row) = rows.try_next().await? {
            sample.push(match (row.try_get::<_, Option<&str>>(0)?, row.try_get(1)?) {
                (None, _) => Scalar::Null,
                (Some(integer), true) => Scalar::Integer(integer.parse().map_err(DbError::driver)?),
                (Some(text), false) => Scalar::Text(text.into()),
            });
        }
        Ok(sample.values)
    }

    async fn parameter_types(&mut self, query: &Query) -> DbResult<Vec<u32>> {
        let mut oids = if self.behind_pooler {
            self.types_through_pooler(query).await?
        } else if query.params.is_empty() && !query.sql.contains('$') {
            // Preparing would start the transaction, after which its isolation cannot be set.
            Vec::new()
        } else {
            self.client().prepare(&query.sql).await?.params().iter().map(Type::oid).collect()
        };
        for oid in &mut oids {
            *oid = self.bindable(*oid).await?;
        }
        Ok(oids)
    }

    fn can_bind(value: &Scalar, oid: u32) -> DbResult<()> {
        encode(value, oid, &mut Vec::new()).map(drop)
    }

    async fn execute_one(&mut self, statement: &Statement, values: &[Scalar]) -> DbResult<()> {
        let sql = format!("{}{}", self.mark, statement.sql).into();
        let statement = Statement { sql, ..statement.clone() };
        TaskDriver(self.client()).execute_unnamed(&statement, values).await.map(drop)
    }

    async fn close(self) {
        self.connection.close().await;
    }
}

/// PgBouncer gives this SQLSTATE to all its errors, a wrong password included.
fn refuses_options(error: &DbError) -> bool {
    error.code() == PROTOCOL_VIOLATION && error.to_string().contains("option")
}
