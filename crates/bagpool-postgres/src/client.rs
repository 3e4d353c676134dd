//! The client that borrowers get. Every way to the server passes through `Client::track` or marks
//! the session outright.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hashlink::LruCache;
use tokio::task::JoinSet;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{BorrowToSql, ToSql, Type};
use tokio_postgres::{CancelToken, Config, Error, Row, SimpleQueryMessage};

use crate::effect::Effect;
use crate::rows::RowStream;
use crate::session::SessionState;
use crate::statement::sealed::StatementOrText;
use crate::statement::{Statement, ToStatement};
use crate::transaction::{Transaction, TransactionBuilder};

type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

/// A [`tokio_postgres::Client`] that keeps track of what must be reset. Methods of the same name
/// behave as they do there.
pub struct Client {
    pub(crate) inner: tokio_postgres::Client,
    pub(crate) session: SessionState,
    /// The task that drives the socket. A set of one, because a set aborts it when dropped.
    pub(crate) driver: JoinSet<()>,
    /// What it was made from, which says where a cancel request goes.
    pub(crate) config: Arc<Config>,
    /// How long the server gets to finish something before it is taken to be stuck.
    pub(crate) grace: Duration,
    pub(crate) cache: Mutex<LruCache<String, Statement>>,
}

impl Client {
    /// Prepares a statement, or finds it in this connection's cache.
    pub async fn prepare_cached(&self, sql: &str) -> Result<Statement, Error> {
        if let Some(statement) = self.cache().get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.prepare(sql).await?;
        // The server reads literals and names by the settings in force, and keeps that reading.
        if !self.session.is_dirty() {
            self.cache().insert(sql.to_owned(), statement.clone());
        }
        Ok(statement)
    }

    /// Prepares a statement, which the server keeps until its last clone is dropped.
    pub async fn prepare(&self, sql: &str) -> Result<Statement, Error> {
        self.prepare_typed(sql, &[]).await
    }

    /// Like [`prepare`](Self::prepare), with the types of the first parameters given.
    pub async fn prepare_typed(&self, sql: &str, types: &[Type]) -> Result<Statement, Error> {
        let preparing = self.inner.prepare_typed(sql, types);
        Ok(Statement {
            prepared: self.track(Effect::None, preparing).await?,
            effect: Effect::of(sql),
        })
    }

    /// Runs a statement and returns its rows.
    pub async fn query<T>(&self, statement: &T, params: Params<'_>) -> Result<Vec<Row>, Error>
    where
        T: ?Sized + ToStatement,
    {
        let Statement { prepared, effect } = &*self.resolve(statement).await?;
        self.track(*effect, self.inner.query(prepared, params)).await
    }

    /// Runs a statement that must return exactly one row.
    pub async fn query_one<T>(&self, statement: &T, params: Params<'_>) -> Result<Row, Error>
    where
        T: ?Sized + ToStatement,
    {
        let Statement { prepared, effect } = &*self.resolve(statement).await?;
        self.track(*effect, self.inner.query_one(prepared, params)).await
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
        let Statement { prepared, effect } = &*self.resolve(statement).await?;
        self.track(*effect, self.inner.query_opt(prepared, params)).await
    }

    /// Runs a statement and streams its rows.
    pub async fn query_raw<T, I>(&self, statement: &T, params: I) -> Result<RowStream<'_>, Error>
    where
        T: ?Sized + ToStatement,
        I: IntoIterator<Item: BorrowToSql, IntoIter: ExactSizeIterator>,
    {
        let Statement { prepared, effect } = &*self.resolve(statement).await?;
        let rows = self.track(*effect, self.inner.query_raw(prepared, params));
        Ok(RowStream::new(self, rows.await?))
    }

    /// Runs SQL in one round trip, with no named statement, and returns its rows.
    pub async fn query_typed(
        &self,
        sql: &str,
        params: &[(&(dyn ToSql + Sync), Type)],
    ) -> Result<Vec<Row>, Error> {
        self.track(Effect::of(sql), self.inner.query_typed(sql, params)).await
    }

    /// Runs a statement and returns how many rows it affected.
    pub async fn execute<T>(&self, statement: &T, params: Params<'_>) -> Result<u64, Error>
    where
        T: ?Sized + ToStatement,
    {
        let Statement { prepared, effect } = &*self.resolve(statement).await?;
        self.track(*effect, self.inner.execute(prepared, params)).await
    }

    /// Like [`query_typed`](Self::query_typed), but gives the number of rows changed or returned.
    pub async fn execute_typed(
        &self,
        sql: &str,
        params: &[(&(dyn ToSql + Sync), Type)],
    ) -> Result<u64, Error> {
        self.track(Effect::of(sql), self.inner.execute_typed(sql, params)).await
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

    /// The driver's own client, for `COPY` and whatever else is not wrapped. The connection is
    /// reset on return. Keep no cancel token from it: use [`cancel_token`](Self::cancel_token).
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

    /// Whether the connection is known to be lost.
    pub fn is_closed(&self) -> bool {
        self.inner.is_closed()
    }

    async fn resolve<'a, T>(&self, statement: &'a T) -> Result<Cow<'a, Statement>, Error>
    where
        T: ?Sized + ToStatement,
    {
        match statement.source() {
            StatementOrText::Prepared(statement) => Ok(Cow::Borrowed(statement)),
            StatementOrText::Text(sql) => self.prepare(sql).await.map(Cow::Owned),
        }
    }

    /// Marks the session before the request is sent, and unmarks it only once the answer is in.
    pub(crate) async fn track<T>(
        &self,
        effect: Effect,
        request: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.session.note(effect);
        self.session.begin();
        let result = request.await;
        self.request_ended(result.as_ref().err());
        result
    }

    pub(crate) fn request_ended(&self, error: Option<&Error>) {
        match error.map(Error::code) {
            None => {}
            // The driver gave up, which says nothing of the server.
            Some(None) => return,
            // Statements were deallocated unseen, perhaps the driver's own among them.
            Some(Some(&SqlState::INVALID_SQL_STATEMENT_NAME)) => self.session.note(Effect::Lasting),
            Some(Some(code)) => {
                // The code of "cached plan must not change result type".
                if *code == SqlState::FEATURE_NOT_SUPPORTED {
                    self.cache().clear();
                }
                self.session.note(Effect::Resettable);
            }
        }
        self.session.finish();
    }

    pub(crate) fn cache(&self) -> MutexGuard<'_, LruCache<String, Statement>> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("cached_statements", &self.cache().len())
            .finish_non_exhaustive()
    }
}
