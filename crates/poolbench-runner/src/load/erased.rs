//! Pools and sessions as trait objects. Only the loops themselves are compiled for each pool:
//! all that starts them, and the steps that nest, are compiled once.

use std::ops::DerefMut;

use futures_util::future::BoxFuture;
use poolbench_backends::{DbError, DynSession, Session, Statement, TransactionBody};
use poolbench_spec::Scalar;

use super::open::Arrival;
use super::stage::Stage;
use super::{closed, open};
use crate::{AcquireError, Pool};

pub(crate) type AnyLease = Erased<Box<dyn DynSession>>;

pub(crate) trait AnyPool: Sync {
    fn acquire(&'static self) -> BoxFuture<'static, Result<AnyLease, AcquireError>>;
    fn open_connections(&self) -> Option<u64>;
    /// The whole life of one client of a closed loop.
    fn client(&'static self, stage: &'static Stage, index: usize) -> BoxFuture<'static, ()>;
    /// One request of an open loop.
    fn serve(&'static self, arrival: Arrival) -> BoxFuture<'static, ()>;
}

/// `NULL` says whether the backend is null, the only one that has a pass with no clock.
pub(crate) struct Loops<P, const NULL: bool>(pub P);

impl<P: Pool, const NULL: bool> AnyPool for Loops<P, NULL> {
    fn acquire(&'static self) -> BoxFuture<'static, Result<AnyLease, AcquireError>> {
        Box::pin(async { Ok(Erased(Box::new(self.0.acquire().await?) as Box<dyn DynSession>)) })
    }

    fn open_connections(&self) -> Option<u64> {
        self.0.open_connections()
    }

    fn client(&'static self, stage: &'static Stage, index: usize) -> BoxFuture<'static, ()> {
        Box::pin(closed::client::<P, NULL>(&self.0, stage, index))
    }

    fn serve(&'static self, arrival: Arrival) -> BoxFuture<'static, ()> {
        Box::pin(open::serve(&self.0, arrival))
    }
}

pub(crate) struct Erased<T>(pub T);

impl<T: DerefMut<Target: DynSession> + Send> Session for Erased<T> {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        T::Target::execute_boxed(&mut self.0, statement, values).await
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        T::Target::transaction_boxed(&mut self.0, body).await
    }

    fn discard(&mut self) {
        T::Target::discard_boxed(&mut self.0);
    }
}
