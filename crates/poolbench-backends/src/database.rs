//! One backend type for sim and the real databases, so that each pool is compiled once for all.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use poolbench_spec::{BackendKind, PoolSettings, Scalar, Style, TrialRequest};

use crate::driver::{DbResult, Driver};
use crate::metered_connection::MeteredConnection;
use crate::{
    Backend, Condition, Connection, DbError, DynSession, Meter, Session, Statement,
    TransactionBody, mysql, postgres, sim,
};

#[derive(Clone)]
pub struct Database(Arc<Shared>);

struct Shared {
    server: Server,
    style: Style,
    statement_cache: u32,
    meter: Meter,
}

enum Server {
    Sim(Arc<sim::Server>),
    Postgres(Box<postgres::Endpoint>),
    Mysql(mysql::Endpoint),
}

impl Database {
    /// Connects to nothing yet.
    pub fn new(request: &TrialRequest, style: Style) -> Result<Self, DbError> {
        let TrialRequest { scenario, entrant, seed, target, .. } = request;
        let timeout = scenario.backend.statement_timeout.0;
        let server = match (scenario.backend.kind, target) {
            (BackendKind::Sim, _) => Server::Sim(sim::Server::new(scenario, style, *seed).into()),
            (BackendKind::Postgres, Some(target)) => {
                Server::Postgres(postgres::Endpoint::new(target, timeout)?.into())
            }
            (BackendKind::Mysql, Some(target)) => {
                Server::Mysql(mysql::Endpoint::new(target, timeout)?)
            }
            (kind, _) => return Err(DbError::driver(format!("no {kind} database was given"))),
        };
        let statement_cache =
            entrant.settings.statement_cache.unwrap_or(PoolSettings::EQUAL_STATEMENT_CACHE);
        Ok(Self(Arc::new(Shared { server, style, statement_cache, meter: Meter::default() })))
    }

    pub fn meter(&self) -> &Meter {
        &self.0.meter
    }

    /// How many prepared statements each connection keeps.
    pub fn statement_cache(&self) -> u32 {
        self.0.statement_cache
    }

    /// Sets the moment from which sim's faults are timed. Only the first call counts.
    pub fn open_window(&self, at: Instant) {
        if let Server::Sim(server) = &self.0.server {
            server.open_window(at);
        }
    }

    /// For a pool with its own driver.
    pub fn postgres(&self) -> Option<&postgres::Endpoint> {
        match &self.0.server {
            Server::Postgres(endpoint) => Some(endpoint),
            _ => None,
        }
    }

    fn connection(&self, driver: impl Driver + Sync + 'static) -> DatabaseConnection {
        DatabaseConnection(Box::new(MeteredConnection::new(
            driver,
            self.0.statement_cache,
            &self.0.meter,
        )))
    }

    async fn open(&self) -> DbResult<DatabaseConnection> {
        Ok(match (&self.0.server, self.0.style) {
            (Server::Sim(server), _) => self.connection(server.connect().await?),
            (Server::Postgres(endpoint), Style::Tasks) => {
                self.connection(postgres::TaskDriver(endpoint.connect().await?))
            }
            (Server::Postgres(endpoint), Style::Threads) => {
                self.connection(postgres::ThreadDriver::new(endpoint.connect_blocking()?))
            }
            (Server::Mysql(endpoint), Style::Tasks) => self.connection(endpoint.connect().await?),
            (Server::Mysql(endpoint), Style::Threads) => {
                self.connection(mysql::ThreadDriver(endpoint.connect_blocking()?))
            }
        })
    }
}

impl Backend for Database {
    type Connection = DatabaseConnection;

    async fn connect(&self) -> DbResult<DatabaseConnection> {
        Box::pin(self.open()).await
    }
}

/// A connection to any database. Its futures are boxed, since drivers' futures are large and
/// only the few clients that hold a connection should pay for one.
pub struct DatabaseConnection(Box<dyn DynConnection>);

trait DynConnection: DynSession + Sync {
    fn ping_boxed(&mut self) -> BoxFuture<'_, DbResult<()>>;
    fn reset_boxed(&mut self) -> BoxFuture<'_, DbResult<()>>;
    fn known_condition(&self) -> Condition;
}

impl<C: Connection + Sync> DynConnection for C {
    fn ping_boxed(&mut self) -> BoxFuture<'_, DbResult<()>> {
        Box::pin(self.ping())
    }

    fn reset_boxed(&mut self) -> BoxFuture<'_, DbResult<()>> {
        Box::pin(self.reset())
    }

    fn known_condition(&self) -> Condition {
        self.condition()
    }
}

impl Session for DatabaseConnection {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> DbResult<u64> {
        (*self.0).execute_boxed(statement, values).await
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> DbResult<()> {
        (*self.0).transaction_boxed(body).await
    }

    fn discard(&mut self) {
        (*self.0).discard_boxed();
    }
}

impl Connection for DatabaseConnection {
    fn ping(&mut self) -> impl Future<Output = DbResult<()>> + Send {
        (*self.0).ping_boxed()
    }

    fn condition(&self) -> Condition {
        (*self.0).known_condition()
    }

    fn reset(&mut self) -> impl Future<Output = DbResult<()>> + Send {
        (*self.0).reset_boxed()
    }
}
