//! deadpool-postgres.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{
    Connect, Hook, Manager, ManagerConfig, Object, RecyclingMethod, StatementCache,
};
use futures_util::future::BoxFuture;
use poolbench_backends::postgres::{self, Cache, Endpoint, OwnedClient, parameter_types};
use poolbench_backends::{Database, DbError, Session, Statement, TransactionBody};
use poolbench_runner::{AcquireError, BuildError, Contestant, Pool, Settings};
use poolbench_spec::{Prepare, Scalar, Style};
use tokio::task::JoinHandle;
use tokio_postgres::{Client, Config, Error};

use super::session::{Scope, Statements};
use super::{endpoint, statement_cache};
use crate::deadpool::{acquire_error, build};
use crate::setup::{choice, with_timeout};

pub struct DeadpoolPostgres {
    pool: deadpool_postgres::Pool,
    timeout: Option<Duration>,
    caches: bool,
}

impl Pool for DeadpoolPostgres {
    type Backend = Database;
    type Lease = Lease;

    const STYLE: Style = Style::Tasks;

    async fn build(database: Database, settings: &mut Settings) -> Result<Self, BuildError> {
        let endpoint = endpoint(&database)?.clone();
        let recycling_method = recycling_method(settings);
        let pings = recycling_method.query().is_some();
        settings.note("validate", if pings { "always" } else { "never" });
        let caches = statement_cache(settings) > 0;
        if caches {
            settings.decline_statement_cache();
            settings.note("statement_cache", "unbounded");
        }
        let config = ManagerConfig { recycling_method };
        let manager = Manager::from_connect(endpoint.config.clone(), Connector(endpoint), config);
        let builder =
            deadpool_postgres::Pool::builder(manager).post_create(Hook::sync_fn(move |_, _| {
                database.meter().count_connect();
                Ok(())
            }));
        let (pool, timeout) = build(builder, settings, pings)?;
        Ok(Self { pool, timeout, caches })
    }

    async fn acquire(&'static self) -> Result<Lease, AcquireError> {
        let object = with_timeout!(self.timeout, self.pool.get()).map_err(acquire_error)?;
        Ok(Lease { object: Some(object), caches: self.caches, discarded: false })
    }

    fn open_connections(&self) -> Option<u64> {
        Some(self.pool.status().size as u64)
    }
}

/// Connects as deadpool-postgres does, within the sessions that the server was promised.
struct Connector(Endpoint);

impl Connect for Connector {
    fn connect(&self, _: &Config) -> BoxFuture<'_, Result<(Client, JoinHandle<()>), Error>> {
        Box::pin(async {
            let OwnedClient { client, closer } = self.0.connect().await?;
            // deadpool-postgres closes a connection by aborting this task.
            let task = tokio::spawn(async move {
                let _closer = closer;
                std::future::pending().await
            });
            Ok((client, task))
        })
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    crate::deadpool::declare_natives(contestant)
        .native("recycling_method", choice(&["fast", "verified", "clean", "custom"]))
}

fn recycling_method(settings: &mut Settings) -> RecyclingMethod {
    let always = settings.validate_always();
    match (settings.native::<String>("recycling_method").as_deref(), always) {
        (Some("clean"), _) => RecyclingMethod::Clean,
        // `ROLLBACK` alone would put a warning in the server's log at each borrow.
        (Some("custom"), _) => {
            let clean = RecyclingMethod::Clean.query().unwrap_or_default();
            RecyclingMethod::Custom(format!("BEGIN; ROLLBACK; {clean}"))
        }
        (Some("verified"), _) | (None, Some(true)) => RecyclingMethod::Verified,
        (Some(_), _) | (None, Some(false)) => RecyclingMethod::Fast,
        (None, None) => RecyclingMethod::default(),
    }
}

pub struct Lease {
    /// Taken only by `drop`.
    object: Option<Object>,
    caches: bool,
    discarded: bool,
}

impl Session for Lease {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        let object = self.object.as_ref().expect("a lease has its connection");
        let cache = self.caches.then_some(&*object.statement_cache);
        OwnCache(cache).execute(object, statement, values).await
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        let object = self.object.as_mut().expect("a lease has its connection");
        let cache = self.caches.then(|| Arc::clone(&object.statement_cache));
        let client: &mut Client = object;
        let statements = &mut OwnCache(cache.as_deref());
        Scope { client, statements, discarded: &mut self.discarded }.transaction(body).await
    }

    fn discard(&mut self) {
        self.discarded = true;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        drop(self.object.take_if(|_| self.discarded).map(Object::take));
    }
}

/// What `prepare_typed_cached` uses.
struct OwnCache<'a>(Option<&'a StatementCache>);

impl Statements for OwnCache<'_> {
    async fn execute(
        &mut self,
        client: &Client,
        statement: &Statement,
        values: &[Scalar],
    ) -> Result<u64, DbError> {
        let Some(cache) = self.0.filter(|_| statement.prepare == Prepare::Cached) else {
            return postgres::execute(client, &mut Cache::new(0), statement, values).await;
        };
        let prepared =
            cache.prepare_typed(client, &statement.sql, &parameter_types(statement)).await?;
        postgres::execute_prepared(client, &prepared, statement, values).await
    }
}
