//! As much of a sqlx driver as its pool calls: connect, ping and close.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, future, io};

use poolbench_backends::{Backend, DbError, Session, Statement, TransactionBody};
use poolbench_spec::Scalar;
use sqlx::error::{DatabaseError, ErrorKind};
use sqlx::{ConnectOptions, Connection, Database, Error, Transaction};
use sqlx_core::Url;

use super::unused::{NoType, Unused, unsupported};
use crate::manager::reset_or_ping;

pub struct Driver<B>(PhantomData<B>);

impl<B: Backend> Database for Driver<B> {
    type Connection = Wrapped<B>;
    type TransactionManager = Unused<B>;
    type Row = Unused<B>;
    type QueryResult = ();
    type Column = Unused<B>;
    type TypeInfo = NoType;
    type Value = Unused<B>;
    type ValueRef<'r> = Unused<B>;
    type Arguments = Unused<B>;
    type ArgumentBuffer = ();
    type Statement = Unused<B>;

    const NAME: &'static str = "poolbench";
    const URL_SCHEMES: &'static [&'static str] = &[];
}

impl<B> fmt::Debug for Driver<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Driver")
    }
}

pub struct Wrapped<B: Backend>(B::Connection);

impl<B: Backend> Connection for Wrapped<B> {
    type Database = Driver<B>;
    type Options = Options<B>;

    fn close(self) -> impl Future<Output = Result<(), Error>> + Send + 'static {
        future::ready(Ok(()))
    }

    fn close_hard(self) -> impl Future<Output = Result<(), Error>> + Send + 'static {
        self.close()
    }

    /// sqlx's own drivers send a pending rollback with the ping, in one round trip.
    #[inline]
    async fn ping(&mut self) -> Result<(), Error> {
        reset_or_ping(&mut self.0).await.map_err(sqlx_error)
    }

    async fn begin(&mut self) -> Result<Transaction<'_, Driver<B>>, Error> {
        unsupported()
    }

    fn shrink_buffers(&mut self) {}

    async fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn should_flush(&self) -> bool {
        false
    }
}

impl<B: Backend> Session for Wrapped<B> {
    #[inline]
    fn execute(
        &mut self,
        statement: &Statement,
        values: &[Scalar],
    ) -> impl Future<Output = Result<u64, DbError>> + Send {
        self.0.execute(statement, values)
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        self.0.transaction(body).await
    }

    fn discard(&mut self) {
        self.0.discard();
    }
}

#[derive(Clone)]
pub struct Options<B>(pub B);

impl<B: Backend> ConnectOptions for Options<B> {
    type Connection = Wrapped<B>;

    fn from_url(_: &Url) -> Result<Self, Error> {
        unsupported()
    }

    async fn connect(&self) -> Result<Wrapped<B>, Error> {
        self.0.connect().await.map(Wrapped).map_err(sqlx_error)
    }

    fn log_statements(self, _: log::LevelFilter) -> Self {
        self
    }

    fn log_slow_statements(self, _: log::LevelFilter, _: Duration) -> Self {
        self
    }
}

impl<B> FromStr for Options<B> {
    type Err = Error;

    fn from_str(_: &str) -> Result<Self, Error> {
        unsupported()
    }
}

impl<B> fmt::Debug for Options<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Options")
    }
}

/// The kind of error decides whether sqlx tries a connect again.
#[cold]
fn sqlx_error(error: DbError) -> Error {
    let io = |kind, message: Box<str>| Error::Io(io::Error::new(kind, String::from(message)));
    match error {
        DbError::Refused(message) => io(io::ErrorKind::ConnectionRefused, message),
        DbError::Lost(message) => io(io::ErrorKind::ConnectionReset, message),
        DbError::Driver(message) => Error::Protocol(message.into()),
        DbError::Server { sqlstate, message } => ServerError { sqlstate, message }.into(),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct ServerError {
    sqlstate: Box<str>,
    message: Box<str>,
}

type AnyError = dyn std::error::Error + Send + Sync;

impl DatabaseError for ServerError {
    fn message(&self) -> &str {
        &self.message
    }

    fn code(&self) -> Option<Cow<'_, str>> {
        Some(Cow::Borrowed(&self.sqlstate))
    }

    /// As sqlx's PostgreSQL driver has it: too many connections, or the server is starting.
    fn is_transient_in_connect_phase(&self) -> bool {
        matches!(&*self.sqlstate, "53300" | "57P03")
    }

    fn kind(&self) -> ErrorKind {
        ErrorKind::Other
    }

    fn as_error(&self) -> &AnyError {
        self
    }

    fn as_error_mut(&mut self) -> &mut AnyError {
        self
    }

    fn into_error(self: Box<Self>) -> Box<AnyError> {
        self
    }
}
