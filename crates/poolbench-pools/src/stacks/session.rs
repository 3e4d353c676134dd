//! Statements and transactions on a tokio-postgres client.

use poolbench_backends::postgres::{self, Cache};
use poolbench_backends::{Database, DbError, Session, Statement, TransactionBody};
use poolbench_runner::Settings;
use poolbench_spec::Scalar;
use tokio_postgres::{Client, GenericClient};

use super::statement_cache;

/// Runs a statement through a stack's statement cache.
pub trait Statements: Send {
    fn execute(
        &mut self,
        client: &Client,
        statement: &Statement,
        values: &[Scalar],
    ) -> impl Future<Output = Result<u64, DbError>> + Send;
}

impl Statements for Cache {
    fn execute(
        &mut self,
        client: &Client,
        statement: &Statement,
        values: &[Scalar],
    ) -> impl Future<Output = Result<u64, DbError>> + Send {
        postgres::execute(client, self, statement, values)
    }
}

/// A client or a transaction, with its connection's cache.
pub struct Scope<'a, C, S> {
    pub client: &'a mut C,
    pub statements: &'a mut S,
    pub discarded: &'a mut bool,
}

impl<C: GenericClient + Send, S: Statements> Session for Scope<'_, C, S> {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        self.statements.execute(self.client.client(), statement, values).await
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        let Scope { client, statements, discarded } = self;
        let mut transaction = client.transaction().await?;
        let mut inside =
            Scope { client: &mut transaction, statements: &mut **statements, discarded };
        // Dropping the transaction rolls it back.
        body.run(&mut inside).await?;
        Ok(transaction.commit().await?)
    }

    fn discard(&mut self) {
        *self.discarded = true;
    }
}

/// A client of a stack that has no statement cache, with the one that its users would add.
pub struct Cached<C> {
    pub client: C,
    pub cache: Cache,
    pub discarded: bool,
}

/// Wraps the manager of such a stack.
pub struct Caching<M> {
    pub manager: M,
    database: Database,
    capacity: u32,
}

impl<M> Caching<M> {
    /// As shipped there is no cache, and the driver prepares each statement every time.
    pub fn new(manager: M, database: &Database, settings: &mut Settings) -> Self {
        Self { manager, database: database.clone(), capacity: statement_cache(settings) }
    }

    pub fn connected<C>(&self, client: C) -> Cached<C> {
        self.database.meter().count_connect();
        Cached { client, cache: Cache::new(self.capacity), discarded: false }
    }
}
