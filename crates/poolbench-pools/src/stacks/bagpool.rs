//! bagpool-postgres.

use bagpool::{Manager, Pooled, Verdict};
use bagpool_postgres::{Client, PostgresManager, Reset, Transaction};
use poolbench_backends::postgres::{Bound, Tls, parameter_types, rows_in};
use poolbench_backends::{Database, DbError, Session, Statement, TransactionBody};
use poolbench_runner::{AcquireError, BuildError, Contestant, Pool, Settings};
use poolbench_spec::{NativeKind, Prepare, Scalar, Style};
use tokio_postgres::Error;
use tokio_postgres::types::ToSql;

use super::{endpoint, statement_cache};
use crate::bag::{acquire_error, build};
use crate::setup::Builder;

pub struct BagpoolPostgres(bagpool::Pool<Counting>);

impl Pool for BagpoolPostgres {
    type Backend = Database;
    type Lease = Lease;

    const STYLE: Style = Style::Tasks;

    async fn build(database: Database, settings: &mut Settings) -> Result<Self, BuildError> {
        let endpoint = endpoint(&database)?.clone();
        let always = settings.native("reset_always").filter(|&always: &bool| always);
        let manager = PostgresManager::new(endpoint.config, endpoint.tls)
            .statement_cache(statement_cache(settings) as usize)
            .given(always.and(Some(Reset::Always)), PostgresManager::reset);
        build(Counting { manager, database }, settings).map(Self)
    }

    async fn acquire(&'static self) -> Result<Lease, AcquireError> {
        let pooled = self.0.get().await;
        let pooled = pooled.map_err(|error| acquire_error(error, |cause| cause.into()))?;
        Ok(Lease { pooled: Some(pooled), discarded: false })
    }

    fn open_connections(&self) -> Option<u64> {
        Some(self.0.status().open as u64)
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    crate::bag::declare_natives(contestant).native("reset_always", NativeKind::Boolean)
}

/// The stack's own manager, with its connects counted.
pub struct Counting {
    manager: PostgresManager<Tls>,
    database: Database,
}

impl Manager for Counting {
    type Connection = Client;
    type Error = Error;

    async fn connect(&self) -> Result<Client, Error> {
        self.manager.connect().await.inspect(|_| self.database.meter().count_connect())
    }

    async fn validate(&self, client: &mut Client) -> Result<(), Error> {
        self.manager.validate(client).await
    }

    fn verdict(&self, client: &Client) -> Verdict {
        self.manager.verdict(client)
    }

    async fn reset(&self, client: &mut Client) -> Result<(), Error> {
        Manager::reset(&self.manager, client).await
    }

    async fn disconnect(&self, client: Client) {
        self.manager.disconnect(client).await;
    }

    fn is_permanent(&self, error: &Error) -> bool {
        self.manager.is_permanent(error)
    }
}

pub struct Lease {
    /// Taken only by `drop`.
    pooled: Option<Pooled<Counting>>,
    discarded: bool,
}

impl Session for Lease {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        let client = self.pooled.as_ref().expect("a lease has its connection");
        Ok(execute(client, statement, values).await?)
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        let client = self.pooled.as_mut().expect("a lease has its connection");
        run(client.transaction().await?, &mut self.discarded, body).await
    }

    fn discard(&mut self) {
        self.discarded = true;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(pooled) = self.pooled.take_if(|_| self.discarded) {
            Pooled::discard(pooled);
        }
    }
}

struct InTransaction<'a> {
    transaction: Transaction<'a>,
    discarded: &'a mut bool,
}

impl Session for InTransaction<'_> {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        Ok(execute(&self.transaction, statement, values).await?)
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        run(self.transaction.transaction().await?, self.discarded, body).await
    }

    fn discard(&mut self) {
        *self.discarded = true;
    }
}

async fn run<'a>(
    transaction: Transaction<'a>,
    discarded: &'a mut bool,
    body: &mut dyn TransactionBody,
) -> Result<(), DbError> {
    let mut inside = InTransaction { transaction, discarded };
    body.run(&mut inside).await?;
    Ok(inside.transaction.commit().await?)
}

async fn execute(client: &Client, statement: &Statement, values: &[Scalar]) -> Result<u64, Error> {
    let (sql, types) = (&*statement.sql, || parameter_types(statement));
    let bound: Vec<_> = values.iter().map(Bound).collect();
    let parameters: Vec<_> = bound.iter().map(|value| value as &(dyn ToSql + Sync)).collect();
    let prepared = match statement.prepare {
        Prepare::Cached => client.prepare_cached(sql).await?,
        Prepare::EachTime => client.prepare_typed(sql, &types()).await?,
        Prepare::Plain if values.is_empty() => {
            return Ok(client.simple_query(sql).await?.iter().map(rows_in).sum());
        }
        Prepare::Plain => {
            let typed: Vec<_> = parameters.into_iter().zip(types()).collect();
            return client.execute_typed(sql, &typed).await;
        }
    };
    client.execute(&prepared, &parameters).await
}
