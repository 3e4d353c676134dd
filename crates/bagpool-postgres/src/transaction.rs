//! Transactions and savepoints that leave the session clean when they are finished.

use std::borrow::Cow;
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
    /// Zero for a transaction, and one more for each savepoint.
    depth: u32,
    open: bool,
}

impl<'a> Transaction<'a> {
    async fn begin(client: &'a mut Client, depth: u32, sql: &str) -> Result<Self, Error> {
        client.session.begin();
        // Made first, so that cancelling this future rolls back too.
        let transaction = Self { client, depth, open: true };
        transaction.control(sql).await?;
        Ok(transaction)
    }

    /// Begins a nested transaction, by a savepoint.
    pub async fn transaction(&mut self) -> Result<Transaction<'_>, Error> {
        let depth = self.depth + 1;
        Transaction::begin(self.client, depth, &format!("SAVEPOINT bagpool_{depth}")).await
    }

    /// Keeps the changes.
    pub async fn commit(self) -> Result<(), Error> {
        let sql = match self.depth {
            0 => Cow::Borrowed("COMMIT"),
            depth => format!("RELEASE bagpool_{depth}").into(),
        };
        self.end(&sql).await
    }

    /// Undoes the changes.
    pub async fn rollback(self) -> Result<(), Error> {
        let sql = self.rollback_sql();
        self.end(&sql).await
    }

    fn rollback_sql(&self) -> Cow<'static, str> {
        match self.depth {
            0 => "ROLLBACK".into(),
            depth => format!("ROLLBACK TO bagpool_{depth}; RELEASE bagpool_{depth}").into(),
        }
    }

    async fn end(mut self, sql: &str) -> Result<(), Error> {
        self.open = false;
        self.control(sql).await?;
        self.client.session.finish();
        Ok(())
    }

    async fn control(&self, sql: &str) -> Result<(), Error> {
        self.track(Effect::None, self.inner.batch_execute(sql)).await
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
            // the borrower sends next. Nobody reads the answer, so the session stays marked.
            self.control(&self.rollback_sql()).now_or_never();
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
        Transaction::begin(self.client, 0, &sql).await
    }
}
