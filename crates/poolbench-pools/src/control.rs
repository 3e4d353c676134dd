//! A contestant that does nothing, and so shows what the harness itself costs.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering};

use poolbench_backends::{Backend, DbError, Session, Statement, TransactionBody};
use poolbench_runner::{AcquireError, BuildError, Pool, Settings};
use poolbench_spec::{Scalar, Style};

use crate::setup::inlined;

pub struct Control<B> {
    /// Never set. Reading it makes the compiler keep the loop and its handling of failure.
    closed: AtomicBool,
    backend: PhantomData<B>,
}

impl<B: Backend> Pool for Control<B> {
    type Backend = B;
    type Lease = Nothing;

    const STYLE: Style = Style::Tasks;

    async fn build(_: B, _: &mut Settings) -> Result<Self, BuildError> {
        Ok(Self { closed: AtomicBool::new(false), backend: PhantomData })
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Nothing, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                if self.closed.load(Ordering::Relaxed) {
                    return Err(AcquireError::Other("closed".into()));
                }
                Ok(Nothing)
            },
        )
    }
}

pub struct Nothing;

impl Session for Nothing {
    async fn execute(&mut self, _: &Statement, _: &[Scalar]) -> Result<u64, DbError> {
        Ok(0)
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        body.run(self).await
    }

    fn discard(&mut self) {}
}
