//! The client that borrowers get.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Buf;
use tokio::task::JoinSet;
use tokio_postgres::types::{BorrowToSql, ToSql, Type};
use tokio_postgres::{
    CancelToken, Config, CopyInSink, CopyOutStream, Error, Row, SimpleQueryMessage,
};

use crate::cache::Cache;
use crate::effect::Effect;
use crate::failover::{Failover, Role};
use crate::reset::Baseline;
use crate::rows::RowStream;
use crate::session::SessionState;
use crate::statement::{Source, Statement, ToStatement};
use crate::transaction::{Transaction, TransactionBuilder};
use crate::{offline, params};

pub(crate) type Params<'a> = &'a [&'a (dyn ToSql + Sync)];
pub(crate) type TypedParams<'a> = &'a [(&'a (dyn ToSql + Sync), Type)];

/// A [`tokio_postgres::Client`] that keeps track of what must be reset. Methods of the same name
/// behave as they do there.
pub struct Client {
    pub(crate) inner: tokio_postgres::Client,
    pub(crate) session: SessionState,
    pub(crate) baseline: Baseline,
    /// Whether it ran statements before the pool first saw it, which no reset could repeat.
    pub(crate) has_unknown_setup: OnceLock<bool>,
    pub(crate) failover: Arc<Failover>,
    pub(crate) role: Role,
    /// The task that drives the socket. A set of one, because a set aborts it when dropped.
    pub(crate) driver: JoinSet<()>,
    /// What it was made from, which says where a cancel request goes.
    pub(crate) config: Arc<Config>,
    /// How long the server gets to finish something before it is taken to be stuck.
    pub(crate) grace: Duration,
    pub(crate) cache: Cache,
}

impl Client {
    /// Prepares a statement, or finds it in this connection's cache.
    pub async fn prepare_cached(&self, sql: &str) -> Result<Statement, Error> {
        self.prepare_typed_cached(sql, &[]).await
    }

    /// Like [`prepare_cached`](Self::prepare_cached), with the types of the first parameters given.
    pub async fn prepare_typed_cached(
        &self,
        sql: &str,
        types: &[Type],
    ) -> Result<Statement, Error> {
        // The server reads literals and names by the settings in force, and keeps that reading.
        if self.reads_differently(sql) {
            return self.prepare_typed(sql, types).await;
        }
        if let Some(statement) = self.cache.get(sql, types) {
            return Ok(statement);
        }
        let statement = self.prepare_typed(sql, types).await?;
        if !self.session.has(Effect::LocalNames) {
            self.cache.insert(&statement);
        }
        Ok(statement)
    }

    /// Prepares a statement, which the server keeps until its last clone is dropped.
    pub async fn prepare(&self, sql: &str) -> Result<Statement, Error> {
        self.prepare_typed(sql, &[]).await
    }

    /// Like [`prepare`](Self::prepare), with the types of the first parameters given.
    pub async fn prepare_typed(&self, sql: &str, types: &[Type]) -> Result<Statement, Error> {
        let schema_version = self.cache.schema_version();
        Ok(Statement {
            prepared: self.count_until_answered(self.inner.prepare_typed(sql, types)).await?,
            effect: Effect::of(sql),
            source: Arc::new(Source { sql: sql.into(), types: types.into() }),
            schema_version,
            under_changed_formats: self.session.has(Effect::LocalFormats),
        })
    }

    /// Runs a statement and returns its rows.
    pub async fn query<T>(&self, statement: &T, params: Params<'_>) -> Result<Vec<Row>, Error>
    where
        T: ?Sized + ToStatement,
    {
        let send = |prepared| async move { self.inner.query(&prepared, params).await };
        self.run(&*self.resolve(statement).await?, &params, send).await
    }

    /// Runs a statement that must return exactly one row.
    pub async fn query_one<T>(&self, statement: &T, params: Params<'_>) -> Result<Row, Error>
    where
        T: ?Sized + ToStatement,
    {
        the_row(self.query_opt(statement, params).await?).await
    }

    /// Runs a statement that must return at most one row.
    pub async fn query_opt<T>(
        &self,
        statement: &T,
        params: Params<'_>,
    ) -> Result<Option<Row>, Error>
    where
        T: ?Sized + ToStatement,
    {
        let send = |prepared| async move { self.inner.query_opt(&prepared, params).await };
        self.run(&*self.resolve(statement).await?, &params, send).await
    }

    /// Runs a statement and streams its rows.
    pub async fn query_raw<T, I>(&self, statement: &T, params: I) -> Result<RowStream<'_>, Error>
    where
        T: ?Sized + ToStatement,
        I: IntoIterator<Item: BorrowToSql, IntoIter: ExactSizeIterator>,
    {
        let statement = self.resolve(statement).await?;
        let params = &params::encode(params, statement.params());
        let send = |prepared| async move { self.inner.query_raw(&prepared, params).await };
        Ok(RowStream::new(self, self.run(&statement, params, send).await?))
    }

    /// Runs SQL in one round trip, with no named statement, and returns its rows.
    pub async fn query_typed(&self, sql: &str, params: TypedParams<'_>) -> Result<Vec<Row>, Error> {
        self.track(Effect::of(sql).with_params(&params), self.inner.query_typed(sql, params)).await
    }

    /// Like [`query_typed`](Self::query_typed), for exactly one row.
    pub async fn query_typed_one(&self, sql: &str, params: TypedParams<'_>) -> Result<Row, Error> {
        the_row(self.query_typed_opt(sql, params).await?).await
    }

    /// Like [`query_typed`](Self::query_typed), for at most one row.
    pub async fn query_typed_opt(
        &self,
        sql: &str,
        params: TypedParams<'_>,
    ) -> Result<Option<Row>, Error> {
        self.track(Effect::of(sql).with_params(&params), self.inner.query_typed_opt(sql, params))
            .await
    }

    /// Like [`query_typed`](Self::query_typed), with the rows as a stream.
    pub async fn query_typed_raw<P: BorrowToSql>(
        &self,
        sql: &str,
        params: impl IntoIterator<Item = (P, Type)>,
    ) -> Result<RowStream<'_>, Error> {
        let (values, types): (Vec<P>, Vec<Type>) = params.into_iter().unzip();
        let values = params::encode(values, &types);
        let rows = self.inner.query_typed_raw(sql, values.iter().zip(types));
        Ok(RowStream::new(self, self.track(Effect::of(sql).with_params(&values), rows).await?))
    }

    /// Runs a statement and returns how many rows it affected.
    pub async fn execute<T>(&self, statement: &T, params: Params<'_>) -> Result<u64, Error>
    where
        T: ?Sized + ToStatement,
    {
        let send = |prepared| async move { self.inner.execute(&prepared, params).await };
        self.run(&*self.resolve(statement).await?, &params, send).await
    }

    /// Like [`execute`](Self::execute), with the parameters from an iterator.
    pub async fn execute_raw<T, I>(&self, statement: &T, params: I) -> Result<u64, Error>
    where
        T: ?Sized + ToStatement,
        I: IntoIterator<Item: BorrowToSql, IntoIter: ExactSizeIterator>,
    {
        let statement = self.resolve(statement).await?;
        let params = &params::encode(params, statement.params());
        let send = |prepared| async move { self.inner.execute_raw(&prepared, params).await };
        self.run(&statement, params, send).await
    }

    /// Like [`query_typed`](Self::query_typed), but gives the number of rows changed or returned.
    pub async fn execute_typed(&self, sql: &str, params: TypedParams<'_>) -> Result<u64, Error> {
        self.track(Effect::of(sql).with_params(&params), self.inner.execute_typed(sql, params))
            .await
    }

    /// Starts a `COPY FROM STDIN`. The connection is reset on return, since its end is not seen.
    pub async fn copy_in<T, U>(&self, statement: &T) -> Result<CopyInSink<U>, Error>
    where
        T: ?Sized + ToStatement,
        U: Buf + Send + 'static,
    {
        let send = |prepared| async move { self.inner.copy_in(&prepared).await };
        self.run(&*self.resolve(statement).await?, &(), send)
            .await
            .inspect(|_| self.session.begin())
    }

    /// Starts a `COPY TO STDOUT`. The connection is reset on return, since its end is not seen.
    pub async fn copy_out<T>(&self, statement: &T) -> Result<CopyOutStream, Error>
    where
        T: ?Sized + ToStatement,
    {
        let send = |prepared| async move { self.inner.copy_out(&prepared).await };
        self.run(&*self.resolve(statement).await?, &(), send)
            .await
            .inspect(|_| self.session.begin())
    }

    /// Runs statements by the simple protocol, and returns their rows as text.
    pub async fn simple_query(&self, sql: &str) -> Result<Vec<SimpleQueryMessage>, Error> {
        self.track(Effect::of(sql), self.inner.simple_query(sql)).await
    }

    /// Runs statements by the simple protocol, and ignores their rows.
    pub async fn batch_execute(&self, sql: &str) -> Result<(), Error> {
        self.track(Effect::of(sql), self.inner.batch_execute(sql)).await
    }

    /// Begins a transaction, which rolls back unless it is committed.
    pub async fn transaction(&mut self) -> Result<Transaction<'_>, Error> {
        self.build_transaction().start().await
    }

    /// Begins a transaction with an isolation level or access mode.
    pub fn build_transaction(&mut self) -> TransactionBuilder<'_> {
        TransactionBuilder::new(self)
    }

    /// A way to cancel this connection's queries. The connection is closed on return, since a late
    /// cancel would hit the next borrower.
    pub fn cancel_token(&self) -> CancelToken {
        self.session.note(Effect::Lasting);
        self.inner.cancel_token()
    }

    /// The driver's own client, for whatever is not wrapped. The connection is reset on return.
    /// Keep no cancel token from it: use [`cancel_token`](Self::cancel_token).
    pub fn raw(&self) -> &tokio_postgres::Client {
        self.session.note(Effect::Resettable);
        // Nothing says when a request made through it ends.
        self.session.begin();
        &self.inner
    }

    /// The driver's own client, for a library that needs it whole. The connection is closed on
    /// return.
    pub fn raw_mut(&mut self) -> &mut tokio_postgres::Client {
        self.session.note(Effect::Lasting);
        self.session.begin();
        &mut self.inner
    }

    /// Makes one round trip.
    pub async fn check_connection(&self) -> Result<(), Error> {
        self.count_until_answered(self.inner.check_connection()).await
    }

    /// Makes the driver forget the types that it has looked up.
    pub fn clear_type_cache(&self) {
        self.inner.clear_type_cache();
    }

    /// Whether the connection is known to be lost.
    pub fn is_closed(&self) -> bool {
        self.inner.is_closed()
    }
}

async fn the_row(row: Option<Row>) -> Result<Row, Error> {
    match row {
        Some(row) => Ok(row),
        None => Err(Box::pin(offline::no_row()).await),
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("cached_statements", &self.cache.len())
            .finish_non_exhaustive()
    }
}
