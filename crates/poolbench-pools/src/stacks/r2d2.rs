//! r2d2_postgres, on the synchronous driver.

use poolbench_backends::postgres::{Cache, Tls, execute_blocking};
use poolbench_backends::{Database, DbError, Session, Statement, TransactionBody};
use poolbench_runner::{AcquireError, BuildError, Guard, Pool, Settings};
use poolbench_spec::{Scalar, Style};
use r2d2::{ManageConnection, PooledConnection};
use r2d2_postgres::PostgresConnectionManager;
use r2d2_postgres::postgres::{Client, Error, GenericClient};

use super::endpoint;
use super::session::{Cached, Caching};
use crate::r2d2::{acquire_error, build};

type Manager = Caching<PostgresConnectionManager<Tls>>;

pub struct R2d2Postgres(r2d2::Pool<Manager>);

impl Pool for R2d2Postgres {
    type Backend = Database;
    type Lease = Guard<PooledConnection<Manager>>;

    const STYLE: Style = Style::Threads;

    async fn build(database: Database, settings: &mut Settings) -> Result<Self, BuildError> {
        let endpoint = endpoint(&database)?.clone();
        let manager = PostgresConnectionManager::new(endpoint.config.into(), endpoint.tls);
        Ok(Self(build(Caching::new(manager, &database, settings), settings)))
    }

    async fn acquire(&'static self) -> Result<Self::Lease, AcquireError> {
        self.0.get().map(Guard).map_err(acquire_error)
    }

    fn open_connections(&self) -> Option<u64> {
        Some(self.0.state().connections.into())
    }
}

/// The errors stay the driver's own, since r2d2 quotes them to its callers.
impl ManageConnection for Manager {
    type Connection = Cached<Client>;
    type Error = Error;

    fn connect(&self) -> Result<Cached<Client>, Error> {
        Ok(self.connected(self.manager.connect()?))
    }

    fn is_valid(&self, connection: &mut Cached<Client>) -> Result<(), Error> {
        self.manager.is_valid(&mut connection.client)
    }

    fn has_broken(&self, connection: &mut Cached<Client>) -> bool {
        connection.discarded || self.manager.has_broken(&mut connection.client)
    }
}

impl Session for Cached<Client> {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        execute_blocking(&mut self.client, &mut self.cache, statement, values)
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        let Self { client, cache, discarded } = self;
        Blocking { client, cache, discarded }.transaction(body).await
    }

    fn discard(&mut self) {
        self.discarded = true;
    }
}

/// A client or a transaction, with its connection's cache.
struct Blocking<'a, C> {
    client: &'a mut C,
    cache: &'a mut Cache,
    discarded: &'a mut bool,
}

impl<C: GenericClient + Send> Session for Blocking<'_, C> {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        execute_blocking(self.client, self.cache, statement, values)
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        let mut transaction = self.client.transaction()?;
        let (cache, discarded) = (&mut *self.cache, &mut *self.discarded);
        body.run(&mut Blocking { client: &mut transaction, cache, discarded }).await?;
        Ok(transaction.commit()?)
    }

    fn discard(&mut self) {
        *self.discarded = true;
    }
}
