//! One backend type for sim and the real databases, so that each pool is compiled once for all.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use poolbench_spec::{BackendKind, PoolSettings, Scalar, Style, TrialRequest};

use crate::link::Link;
use crate::wire::{Outcome, Wire};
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

    fn link(&self, wire: impl Wire + Sync + 'static) -> DatabaseConnection {
        DatabaseConnection(Box::new(Link::new(wire, self.0.statement_cache, &self.0.meter)))
    }

    async fn open(&self) -> Outcome<DatabaseConnection> {
        Ok(match (&self.0.server, self.0.style) {
            (Server::Sim(server), _) => self.link(server.connect().await?),
            (Server::Postgres(endpoint), Style::Tasks) => {
                self.link(postgres::TaskWire(endpoint.connect().await?))
            }
            (Server::Postgres(endpoint), Style::Threads) => {
                self.link(postgres::ThreadWire::new(endpoint.connect_blocking()?))
            }
            (Server::Mysql(endpoint), Style::Tasks) => self.link(endpoint.connect().await?),
            (Server::Mysql(endpoint), Style::Threads) => {
                self.link(mysql::ThreadWire(endpoint.connect_blocking()?))
            }
        })
    }
}

impl Backend for Database {
    type Connection = DatabaseConnection;

    async fn connect(&self) -> Outcome<DatabaseConnection> {
        Box::pin(self.open()).await
    }
}

/// A connection to any database. Its futures are boxed, since drivers' futures are large and
/// only the few clients that hold a connection should pay for one.
pub struct DatabaseConnection(Box<dyn DynConnection>);

trait DynConnection: DynSession + Sync {
    fn ping_boxed(&mut self) -> BoxFuture<'_, Outcome<()>>;
    fn reset_boxed(&mut self) -> BoxFuture<'_, Outcome<()>>;
    fn known_condition(&self) -> Condition;
}

impl<C: Connection + Sync> DynConnection for C {
    fn ping_boxed(&mut self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(self.ping())
    }

    fn reset_boxed(&mut self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(self.reset())
    }

    fn known_condition(&self) -> Condition {
        self.condition()
    }
}

impl Session for DatabaseConnection {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Outcome<u64> {
        (*self.0).execute_boxed(statement, values).await
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Outcome<()> {
        (*self.0).transaction_boxed(body).await
    }

    fn discard(&mut self) {
        (*self.0).discard_boxed();
    }
}

impl Connection for DatabaseConnection {
    fn ping(&mut self) -> impl Future<Output = Outcome<()>> + Send {
        (*self.0).ping_boxed()
    }

    fn condition(&self) -> Condition {
        (*self.0).known_condition()
    }

    fn reset(&mut self) -> impl Future<Output = Outcome<()>> + Send {
        (*self.0).reset_boxed()
    }
}
