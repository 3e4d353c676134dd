//! The one trait that a pool implements to take part.

use std::ops::DerefMut;

use poolbench_backends::{Backend, DbError, Session, Statement, TransactionBody};
use poolbench_spec::{Scalar, Style};

use crate::Settings;

/// A connection pool under test.
///
/// A blocking pool has [`Style::Threads`] and simply blocks in these methods: they are then
/// called on plain threads, outside any runtime, and must never be pending.
pub trait Pool: Send + Sync + Sized + 'static {
    type Backend: Backend;
    /// A borrowed connection, which goes back to the pool when it is dropped.
    type Lease: Session + 'static;

    const STYLE: Style;

    /// Takes from `settings` those that it applies. The rest are reported as unsupported.
    fn build(
        backend: Self::Backend,
        settings: &mut Settings,
    ) -> impl Future<Output = Result<Self, BuildError>>;

    /// The pool lives as long as its trial's process, so a lease may borrow from it.
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> + Send;

    /// Only for a pool with its own driver, whose connections the backend never sees closed.
    fn open_connections(&self) -> Option<u64> {
        None
    }
}

pub type BuildError = Box<dyn std::error::Error + Send + Sync>;

/// Each holds the pool's own words, since they are what its users would see.
#[derive(Debug)]
pub enum AcquireError {
    /// The acquire timeout ran out.
    Timeout(String),
    /// The pool passed on a failure to connect.
    Connect(DbError),
    Other(String),
}

/// Makes a [`Pool::Lease`] of a pool's own guard.
pub struct Guard<G>(pub G);

impl<G> Session for Guard<G>
where
    G: DerefMut<Target: Session + Sized> + Send,
{
    #[inline]
    fn execute(
        &mut self,
        statement: &Statement,
        values: &[Scalar],
    ) -> impl Future<Output = Result<u64, DbError>> + Send {
        self.0.execute(statement, values)
    }

    fn transaction(
        &mut self,
        body: &mut dyn TransactionBody,
    ) -> impl Future<Output = Result<(), DbError>> + Send {
        self.0.transaction(body)
    }

    fn discard(&mut self) {
        self.0.discard();
    }
}
