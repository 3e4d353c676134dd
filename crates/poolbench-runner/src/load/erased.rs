//! Pools and sessions as trait objects, so that the steps that nest are compiled only once.

use std::ops::DerefMut;

use futures_util::future::BoxFuture;
use poolbench_backends::{DbError, DynSession, Session, Statement, TransactionBody};
use poolbench_spec::Scalar;

use crate::{AcquireError, Pool};

pub(crate) type AnyLease = Erased<Box<dyn DynSession>>;

pub(crate) trait AnyPool: Sync {
    fn acquire_boxed(&'static self) -> BoxFuture<'static, Result<AnyLease, AcquireError>>;
    fn own_open_connections(&self) -> Option<u64>;
}

impl<P: Pool> AnyPool for P {
    fn acquire_boxed(&'static self) -> BoxFuture<'static, Result<AnyLease, AcquireError>> {
        Box::pin(async { Ok(Erased(Box::new(self.acquire().await?) as Box<dyn DynSession>)) })
    }

    fn own_open_connections(&self) -> Option<u64> {
        self.open_connections()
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
