//! bb8-postgres.

use bb8::{ManageConnection, PooledConnection};
use bb8_postgres::PostgresConnectionManager;
use poolbench_backends::postgres::{Cache, Endpoint, OwnedClient, Tls};
use poolbench_backends::{Database, DbError, Session, Statement, TransactionBody};
use poolbench_runner::{AcquireError, BuildError, Guard, Pool, Settings};
use poolbench_spec::{Scalar, Style};
use tokio_postgres::Client;

use super::endpoint;
use super::session::{Cached, Caching, Scope};
use crate::bb8::{acquire_error, build};

type Manager = Caching<Limited>;

/// bb8-postgres's manager, with its connects kept within the sessions that the server was promised.
pub struct Limited {
    checks: PostgresConnectionManager<Tls>,
    endpoint: Endpoint,
}

pub struct Bb8Postgres(bb8::Pool<Manager>);

impl Pool for Bb8Postgres {
    type Backend = Database;
    type Lease = Guard<PooledConnection<'static, Manager>>;

    const STYLE: Style = Style::Tasks;

    async fn build(database: Database, settings: &mut Settings) -> Result<Self, BuildError> {
        let endpoint = endpoint(&database)?.clone();
        let checks = PostgresConnectionManager::new(endpoint.config.clone(), endpoint.tls.clone());
        let manager = Limited { checks, endpoint };
        Ok(Self(build(Caching::new(manager, &database, settings), settings)))
    }

    async fn acquire(&'static self) -> Result<Self::Lease, AcquireError> {
        self.0.get().await.map(Guard).map_err(acquire_error)
    }

    fn open_connections(&self) -> Option<u64> {
        Some(self.0.state().connections.into())
    }
}

impl ManageConnection for Manager {
    type Connection = Cached<OwnedClient>;
    type Error = DbError;

    async fn connect(&self) -> Result<Cached<OwnedClient>, DbError> {
        Ok(self.connected(self.manager.endpoint.connect().await?))
    }

    async fn is_valid(&self, connection: &mut Cached<OwnedClient>) -> Result<(), DbError> {
        Ok(self.manager.checks.is_valid(&mut connection.client.client).await?)
    }

    fn has_broken(&self, connection: &mut Cached<OwnedClient>) -> bool {
        connection.discarded || self.manager.checks.has_broken(&mut connection.client.client)
    }
}

impl Cached<OwnedClient> {
    fn scope(&mut self) -> Scope<'_, Client, Cache> {
        let Self { client, cache, discarded } = self;
        Scope { client: &mut client.client, statements: cache, discarded }
    }
}

impl Session for Cached<OwnedClient> {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        self.scope().execute(statement, values).await
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        self.scope().transaction(body).await
    }

    fn discard(&mut self) {
        self.discarded = true;
    }
}
