//! Transactions and savepoints that leave the session clean when they are finished.

use std::ops::Deref;

use futures_util::FutureExt;
use tokio_postgres::{Error, IsolationLevel};

use crate::client::Client;
use crate::effect::Effect;

/// An open transaction or savepoint, with all the query methods of [`Client`].
/// Dropped unfinished, it rolls back.
#[must_use = "dropping it rolls back"]
pub struct Transaction<'a> {
    client: &'a mut Client,
    /// Its name, quoted, if it is one.
    savepoint: Option<String>,
    /// How many transactions and savepoints are around it.
    depth: u32,
    open: bool,
}

impl Transaction<'_> {
    async fn begin(self, sql: &str) -> Result<Self, Error> {
        self.client.session.in_transaction = true;
        self.session.begin();
        self.control(sql).await?;
        Ok(self)
    }

    /// Begins a nested transaction, by a savepoint.
    pub async fn transaction(&mut self) -> Result<Transaction<'_>, Error> {
        self.savepoint(format!("bagpool_{}", self.depth + 1)).await
    }

    /// Like [`transaction`](Self::transaction), with a name for the savepoint.
    pub async fn savepoint(&mut self, name: impl Into<String>) -> Result<Transaction<'_>, Error> {
        let name: String = name.into();
        // As the server would take it: in lower case, unless it comes in quotes.
        let name = match name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(quoted) => quoted.replace("\"\"", "\""),
            None => name.to_ascii_lowercase(),
        };
        let name = format!("\"{}\"", name.replace('"', "\"\""));
        let (sql, depth) = (format!("SAVEPOINT {name}"), self.depth + 1);
        Transaction { client: self.client, savepoint: Some(name), depth, open: true }
            .begin(&sql)
            .await
    }

    /// The client that it runs on.
    pub fn client(&self) -> &Client {
        self.client
    }

    /// Keeps the changes.
    pub async fn commit(self) -> Result<(), Error> {
        let release = self.savepoint.as_ref().map(|name| format!("RELEASE {name}"));
        self.end(release.as_deref().unwrap_or("COMMIT")).await
    }

    /// Undoes the changes.
    pub async fn rollback(self) -> Result<(), Error> {
        let sql = self.rollback_sql();
        self.end(&sql).await
    }

    fn rollback_sql(&self) -> String {
        match &self.savepoint {
            None => "ROLLBACK".into(),
            Some(name) => format!("ROLLBACK TO {name}; RELEASE {name}"),
        }
    }

    /// A `COMMIT` that fails ends the transaction too.
    async fn end(mut self, sql: &str) -> Result<(), Error> {
        self.open = false;
        self.control(sql).await
    }

    async fn control(&self, sql: &str) -> Result<(), Error> {
        self.count_until_answered(self.inner.batch_execute(sql)).await
    }
}

impl Deref for Transaction<'_> {
    type Target = Client;

    fn deref(&self) -> &Client {
        self.client
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if self.open {
            // The driver queues a request when it is first polled, so this goes ahead of whatever
            // is sent next. It cannot fail unless the connection does, so nobody need wait for it.
            self.inner.batch_execute(&self.rollback_sql()).now_or_never();
        }
        self.session.finish();
        if self.savepoint.is_none() {
            self.client.session.leave_transaction();
        }
    }
}

/// Chooses how a transaction begins. What is not set is left to the session's defaults.
#[must_use]
pub struct TransactionBuilder<'a> {
    client: &'a mut Client,
    isolation: Option<&'static str>,
    access: Option<&'static str>,
    deferral: Option<&'static str>,
}

impl<'a> TransactionBuilder<'a> {
    pub(crate) fn new(client: &'a mut Client) -> Self {
        Self { client, isolation: None, access: None, deferral: None }
    }

    /// Sets the isolation level.
    pub fn isolation_level(mut self, level: IsolationLevel) -> Self {
        self.isolation = Some(match level {
            IsolationLevel::ReadUncommitted => " ISOLATION LEVEL READ UNCOMMITTED",
            IsolationLevel::ReadCommitted => " ISOLATION LEVEL READ COMMITTED",
            IsolationLevel::RepeatableRead => " ISOLATION LEVEL REPEATABLE READ",
            // The strongest also satisfies any level that the driver may add.
            _ => " ISOLATION LEVEL SERIALIZABLE",
        });
        self
    }

    /// Sets whether writes are refused.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.access = Some(if read_only { " READ ONLY" } else { " READ WRITE" });
        self
    }

    /// Sets whether a serializable, read-only transaction waits for a snapshot that cannot fail.
    pub fn deferrable(mut self, deferrable: bool) -> Self {
        self.deferral = Some(if deferrable { " DEFERRABLE" } else { " NOT DEFERRABLE" });
        self
    }

    /// Begins the transaction.
    pub async fn start(self) -> Result<Transaction<'a>, Error> {
        let parts = [Some("BEGIN"), self.isolation, self.access, self.deferral];
        let sql: String = parts.into_iter().flatten().collect();
        // Made first, so that cancelling this future rolls back too.
        let transaction =
            Transaction { client: self.client, savepoint: None, depth: 0, open: true };
        let transaction = transaction.begin(&sql).await?;
        if self.access.is_some() {
            transaction.session.note(Effect::LocalMode);
        }
        Ok(transaction)
    }
}
