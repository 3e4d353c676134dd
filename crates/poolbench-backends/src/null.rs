//! The backend that does nothing, so that only the pool is measured.

use poolbench_spec::Scalar;

use crate::driver::{DbResult, Driver};
use crate::meter::Trip;
use crate::metered_connection::MeteredConnection;
use crate::{Backend, Condition, Connection, Meter, Session, Statement, TransactionBody, now};

#[derive(Clone)]
pub struct Null {
    statement_cache: u32,
    meter: Meter,
}

impl Null {
    pub fn new(statement_cache: u32) -> Self {
        Self { statement_cache, meter: Meter::default() }
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }
}

impl Backend for Null {
    type Connection = NullConnection;

    async fn connect(&self) -> DbResult<Self::Connection> {
        Ok(NullConnection(MeteredConnection::new(NoDriver, self.statement_cache, &self.meter)))
    }
}

/// The compiler does not flatten nested futures, which then cost more than a fast pool's whole
/// cycle. So the usual cases are counted here directly.
pub struct NullConnection(MeteredConnection<NoDriver>);

impl NullConnection {
    #[inline(never)]
    fn execute_in_full(&mut self, statement: &Statement) -> DbResult<u64> {
        now(self.0.execute(statement, &[]))
    }
}

impl Session for NullConnection {
    #[inline]
    async fn execute(&mut self, statement: &Statement, _: &[Scalar]) -> DbResult<u64> {
        if self.0.takes_one_trip(statement) {
            self.0.start_trip(Trip::Statement, None).map(|()| 0)
        } else {
            self.execute_in_full(statement)
        }
    }

    fn transaction(
        &mut self,
        body: &mut dyn TransactionBody,
    ) -> impl Future<Output = DbResult<()>> + Send {
        self.0.transaction(body)
    }

    fn discard(&mut self) {
        self.0.discard();
    }
}

impl Connection for NullConnection {
    #[inline]
    async fn ping(&mut self) -> DbResult<()> {
        self.0.start_trip(Trip::Ping, None)
    }

    #[inline]
    fn condition(&self) -> Condition {
        self.0.condition()
    }

    fn reset(&mut self) -> impl Future<Output = DbResult<()>> + Send {
        self.0.reset()
    }
}

struct NoDriver;

impl Driver for NoDriver {
    type Prepared = ();

    async fn prepare(&mut self, _: &Statement) -> DbResult<()> {
        Ok(())
    }

    async fn execute(&mut self, (): &(), _: &Statement, _: &[Scalar]) -> DbResult<u64> {
        Ok(0)
    }

    async fn execute_plain(&mut self, _: &Statement, _: &[Scalar]) -> DbResult<u64> {
        Ok(0)
    }

    async fn control(&mut self, _: &str) -> DbResult<()> {
        Ok(())
    }

    #[inline]
    fn is_closed(&self) -> bool {
        false
    }
}
