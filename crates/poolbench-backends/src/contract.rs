//! The traits that stand between backends, pools and the load loops.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use poolbench_spec::{Cost, Prepare, Scalar};

/// Makes connections for a pool's manager. Cloning it is cheap.
pub trait Backend: Clone + Send + Sync + 'static {
    type Connection: Connection;

    fn connect(&self) -> impl Future<Output = Result<Self::Connection, DbError>> + Send;
}

/// What a pool's manager does with a connection. Dropping it closes it.
pub trait Connection: Session + 'static {
    /// One round trip.
    fn ping(&mut self) -> impl Future<Output = Result<(), DbError>> + Send;

    /// What is known without asking the server.
    fn condition(&self) -> Condition;

    /// Makes a [`Condition::Dirty`] connection clean.
    fn reset(&mut self) -> impl Future<Output = Result<(), DbError>> + Send;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Clean,
    /// Its borrower left a transaction open.
    Dirty,
    Broken,
}

/// What a borrower does with a connection.
pub trait Session: Send {
    /// Runs the statement, reads all its rows, and gives how many it returned or changed.
    fn execute(
        &mut self,
        statement: &Statement,
        values: &[Scalar],
    ) -> impl Future<Output = Result<u64, DbError>> + Send;

    /// Runs `body` in a transaction; commits if it succeeds, and rolls back if it fails.
    fn transaction(
        &mut self,
        body: &mut dyn TransactionBody,
    ) -> impl Future<Output = Result<(), DbError>> + Send;

    /// Breaks the connection, so that its pool has to replace it.
    fn discard(&mut self);
}

/// The steps inside a transaction.
pub trait TransactionBody: Send {
    fn run<'a>(&'a mut self, session: &'a mut dyn DynSession)
    -> BoxFuture<'a, Result<(), DbError>>;
}

/// [`Session`] as a trait object, for steps that nest.
pub trait DynSession: Send {
    fn execute_boxed<'a>(
        &'a mut self,
        statement: &'a Statement,
        values: &'a [Scalar],
    ) -> BoxFuture<'a, Result<u64, DbError>>;

    fn transaction_boxed<'a>(
        &'a mut self,
        body: &'a mut dyn TransactionBody,
    ) -> BoxFuture<'a, Result<(), DbError>>;

    fn discard_boxed(&mut self);
}

impl<S: Session> DynSession for S {
    fn execute_boxed<'a>(
        &'a mut self,
        statement: &'a Statement,
        values: &'a [Scalar],
    ) -> BoxFuture<'a, Result<u64, DbError>> {
        Box::pin(self.execute(statement, values))
    }

    fn transaction_boxed<'a>(
        &'a mut self,
        body: &'a mut dyn TransactionBody,
    ) -> BoxFuture<'a, Result<(), DbError>> {
        Box::pin(self.transaction(body))
    }

    fn discard_boxed(&mut self) {
        self.discard();
    }
}

/// One SQL text. Each variant of a query is a statement of its own.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Unique in the trial: a cheap key for statement caches.
    pub id: u32,
    pub sql: Arc<str>,
    pub prepare: Prepare,
    pub cost: Cost,
    /// The server's type for each parameter; empty unless the database is real.
    pub parameter_types: Arc<[u32]>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DbError {
    /// Nothing accepts connections at that address.
    #[error("connection refused: {0}")]
    Refused(Box<str>),
    /// The connection failed or was closed, and cannot be used again.
    #[error("connection lost: {0}")]
    Lost(Box<str>),
    /// The server answered with an error.
    #[error("{message} (SQLSTATE {sqlstate})")]
    Server { sqlstate: Box<str>, message: Box<str> },
    /// The driver could not do what it was asked, such as binding a value.
    #[error("{0}")]
    Driver(Box<str>),
}

impl DbError {
    /// What failures are grouped by.
    pub fn code(&self) -> &str {
        match self {
            Self::Refused(_) | Self::Lost(_) => "connection",
            Self::Server { sqlstate, .. } => sqlstate,
            Self::Driver(_) => "driver",
        }
    }
}

/// The output of a future from a backend that was made for threads.
#[inline]
pub fn now<T>(future: impl Future<Output = T>) -> T {
    future.now_or_never().expect("on threads, futures block and are never pending")
}
