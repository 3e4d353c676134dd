//! The preflight on MySQL and MariaDB.

use std::time::Duration;

use mysql_async::prelude::Queryable;
use mysql_async::{DriverError, Error, Value};
use poolbench_spec::{Prepare, Query, Scalar, Secret, ServerInfo, Target};

use super::error::READ_ONLY_TRANSACTION;
use super::probe::{Probe, Sample, available};
use crate::blocking::CONNECT_TIMEOUT;
use crate::driver::{DbResult, Driver};
use crate::mysql::{Endpoint, TaskDriver, sessions, set_statement_timeout};
use crate::sql::Boundary;
use crate::{DbError, Location, Statement, TlsMode};

/// The text is one valid statement, but of a kind that cannot be prepared.
const CANNOT_BE_PREPARED: u16 = 1295;

/// The statement would have committed an XA transaction.
const WOULD_COMMIT: &str = "XAE07";

pub(super) struct MysqlProbe {
    driver: TaskDriver,
    writable: bool,
    /// The XA transaction that is open.
    xid: Option<String>,
}

impl MysqlProbe {
    async fn prepare(&mut self, sql: &str) -> DbResult<Option<mysql_async::Statement>> {
        match self.driver.connection.prep(sql).await {
            Err(Error::Server(error)) if error.code == CANNOT_BE_PREPARED => Ok(None),
            prepared => Ok(Some(prepared?)),
        }
    }

    async fn row<R: mysql_async::prelude::FromRow + Send + 'static>(
        &mut self,
        sql: &str,
    ) -> DbResult<R> {
        let row = self.driver.connection.query_first(sql).await?;
        let row = row.ok_or_else(|| DbError::driver("the server described nothing"))?;
        mysql_async::from_row_opt(row).map_err(DbError::driver)
    }
}

impl Probe for MysqlProbe {
    const NAMED_BY: &str = "the session's named lock";

    /// Without the session's name, which some clusters refuse.
    async fn discover(target: &mut Target) -> DbResult<Self> {
        let unnamed = |target: &Target| Target { session_name: None, ..target.clone() };
        match Endpoint::new(&unnamed(target), CONNECT_TIMEOUT)?.connect().await {
            Err(Error::Driver(DriverError::NoClientSslFlagFromServer))
                if Location::of_target(target)?.tls == TlsMode::Prefer =>
            {
                // Of two values for a parameter, the last counts.
                let url = target.url.expose();
                let separator = if url.contains('?') { '&' } else { '?' };
                target.url = Secret::new(format!("{url}{separator}sslmode=disable"));
                Self::open(&unnamed(target), CONNECT_TIMEOUT).await
            }
            driver => Ok(Self { driver: driver?, writable: false, xid: None }),
        }
    }

    async fn open(target: &Target, statement_timeout: Duration) -> DbResult<Self> {
        let driver = Endpoint::new(target, statement_timeout)?.connect().await?;
        Ok(Self { driver, writable: target.writable, xid: None })
    }

    async fn describe(&mut self, target: &mut Target) -> DbResult<ServerInfo> {
        if let Some(name) = &target.session_name
            && self.run(&format!("DO {}", sessions::take_name(name))).await.is_err()
        {
            target.session_name = None;
        }
        let (version, database, max_connections, own_limit, own): (
            String,
            Option<_>,
            u32,
            i64,
            u32,
        ) = self
            .row(
                "SELECT version(), database(), @@max_connections, @@max_user_connections, \
                 (SELECT count(*) FROM information_schema.processlist \
                  WHERE user = substring_index(user(), '@', 1))",
            )
            .await?;
        let (_, all): (String, u32) =
            self.row("SHOW GLOBAL STATUS LIKE 'Threads_connected'").await?;
        // No limit is written as 0, and both counts include our own connection.
        let own_limit = u32::try_from(own_limit).ok().filter(|&limit| limit > 0);
        let own_limit = own_limit.map(|limit| (limit, own.saturating_sub(1)));
        let product = if version.contains("MariaDB") { "MariaDB" } else { "MySQL" };
        Ok(ServerInfo {
            version: format!("{product} {}", version.split('-').next().unwrap_or_default()),
            database: database.unwrap_or_default(),
            max_connections,
            available_connections: available(
                own_limit.into_iter().chain([(max_connections, all.saturating_sub(1))]),
            ),
            ..ServerInfo::default()
        })
    }

    async fn run(&mut self, sql: &str) -> DbResult<()> {
        self.driver.control(sql).await
    }

    /// DDL and procedures can commit an ordinary transaction, and so get out of it, but not an XA
    /// one. Some servers, such as those of a Galera cluster, have no XA.
    async fn begin(&mut self, writable: bool, statement_timeout: Duration) -> DbResult<()> {
        // With it on, MySQL allows no temporary table in an XA transaction.
        let detach = " /*!80029 , xa_detach_on_prepare = OFF */";
        self.run(&(set_statement_timeout(statement_timeout) + detach)).await?;
        if !writable {
            self.run("SET TRANSACTION READ ONLY").await?;
        }
        let xid = format!("'poolbench {}'", self.driver.connection.id());
        self.xid = self.run(&format!("XA START {xid}")).await.is_ok().then_some(xid);
        if self.xid.is_some() { Ok(()) } else { self.run("START TRANSACTION").await }
    }

    async fn roll_back(&mut self) -> DbResult<()> {
        let Some(xid) = self.xid.take() else { return self.run("ROLLBACK").await };
        // This fails after a deadlock, which has ended the transaction already.
        self.run(&format!("XA END {xid}")).await.ok();
        self.run(&format!("XA ROLLBACK {xid}")).await
    }

    async fn is_read_only(&mut self) -> DbResult<bool> {
        let sql = "SHOW SESSION VARIABLES WHERE variable_name IN ('tx_read_only', 'transaction_read_only')";
        self.row(sql).await.map(|(_, value): (String, String)| value == "ON")
    }

    /// The server refuses every write to a table.
    async fn has_written(&mut self) -> DbResult<bool> {
        Ok(false)
    }

    async fn has_name(&mut self, name: &str) -> DbResult<bool> {
        self.row(&format!("SELECT {}", sessions::has_name(name, "CONNECTION_ID()"))).await
    }

    /// The source is hidden from a user who may only call the routine.
    async fn definitions(&mut self, routines: &str, views: &str) -> DbResult<Vec<String>> {
        let sql = format!(
            "SELECT routine_definition FROM information_schema.routines \
             WHERE lower(routine_name) IN ({routines}) AND routine_definition IS NOT NULL \
             UNION ALL SELECT view_definition FROM information_schema.views \
             WHERE lower(table_name) IN ({views}) AND view_definition IS NOT NULL"
        );
        Ok(self.driver.connection.query(sql).await?)
    }

    async fn keeps_prepared_statements(&mut self) -> DbResult<bool> {
        Ok(true)
    }

    async fn sample(&mut self, sql: &str) -> DbResult<Vec<Scalar>> {
        let mut rows = self.driver.connection.exec_iter(sql, ()).await?;
        let mut sample = Sample::default();
        while let Some(mut row) = rows.next().await? {
            sample.push(match row.take(0).unwrap_or(Value::NULL) {
                Value::NULL => Scalar::Null,
                Value::Int(integer) => Scalar::Integer(integer),
                Value::Bytes(bytes) => {
                    let binary = |_| DbError::driver("its values are binary; select their hex()");
                    Scalar::Text(String::from_utf8(bytes).map_err(binary)?.into())
                }
                other => Scalar::Text(other.as_sql(true).trim_matches('\'').into()),
            });
        }
        Ok(sample.values)
    }

    async fn parameter_types(&mut self, query: &Query) -> DbResult<Vec<u32>> {
        if query.prepare == Prepare::Plain && !query.params.is_empty() {
            return Err(DbError::driver(
                "MySQL takes parameters only in prepared statements; use prepare = \"each-time\"",
            ));
        }
        let Some(prepared) = self.prepare(&query.sql).await? else { return Ok(Vec::new()) };
        let types = prepared.params().iter().map(|param| param.column_type() as u32).collect();
        self.driver.close(prepared).await?;
        Ok(types)
    }

    /// The server converts any value, as it does a literal.
    fn can_bind(_: &Scalar, _: u32) -> DbResult<()> {
        Ok(())
    }

    async fn execute_one(&mut self, statement: &Statement, values: &[Scalar]) -> DbResult<()> {
        let outcome = match self.prepare(&statement.sql).await? {
            None => self.run(&statement.sql).await,
            Some(prepared) => {
                let rows = self.driver.execute(&prepared, statement, values).await;
                rows.and(self.driver.close(prepared).await)
            }
        };
        match outcome {
            Err(error) if error.code() != WOULD_COMMIT => Err(error),
            Err(_) if !self.writable && Boundary::of(&statement.sql).is_none() => {
                Err(DbError::server(READ_ONLY_TRANSACTION, "it would commit its transaction"))
            }
            // What cannot be rolled back is not tried.
            _ => Ok(()),
        }
    }

    async fn close(self) {
        self.driver.connection.disconnect().await.ok();
    }
}
