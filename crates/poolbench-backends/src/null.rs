//! The backend that does nothing, so that only the pool is measured.

use poolbench_spec::Scalar;

use crate::link::Link;
use crate::meter::Trip;
use crate::wire::{Outcome, Wire};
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

    async fn connect(&self) -> Outcome<Self::Connection> {
        Ok(NullConnection(Link::new(NoWire, self.statement_cache, &self.meter)))
    }
}

/// The compiler does not flatten nested futures, which then cost more than a fast pool's whole
/// cycle. So the usual cases are counted here directly.
pub struct NullConnection(Link<NoWire>);

impl NullConnection {
    #[inline(never)]
    fn execute_in_full(&mut self, statement: &Statement) -> Outcome<u64> {
        now(self.0.execute(statement, &[]))
    }
}

impl Session for NullConnection {
    #[inline]
    async fn execute(&mut self, statement: &Statement, _: &[Scalar]) -> Outcome<u64> {
        if self.0.takes_one_trip(statement) {
            self.0.start_trip(Trip::Statement, None).map(|()| 0)
        } else {
            self.execute_in_full(statement)
        }
    }

    fn transaction(
        &mut self,
        body: &mut dyn TransactionBody,
    ) -> impl Future<Output = Outcome<()>> + Send {
        self.0.transaction(body)
    }

    fn discard(&mut self) {
        self.0.discard();
    }
}

impl Connection for NullConnection {
    #[inline]
    async fn ping(&mut self) -> Outcome<()> {
        self.0.start_trip(Trip::Ping, None)
    }

    #[inline]
    fn condition(&self) -> Condition {
        self.0.condition()
    }

    fn reset(&mut self) -> impl Future<Output = Outcome<()>> + Send {
        self.0.reset()
    }
}

struct NoWire;

impl Wire for NoWire {
    type Prepared = ();

    async fn prepare(&mut self, _: &Statement) -> Outcome<()> {
        Ok(())
    }

    async fn execute(&mut self, (): &(), _: &Statement, _: &[Scalar]) -> Outcome<u64> {
        Ok(0)
    }

    async fn execute_plain(&mut self, _: &Statement, _: &[Scalar]) -> Outcome<u64> {
        Ok(0)
    }

    async fn control(&mut self, _: &str) -> Outcome<()> {
        Ok(())
    }

    #[inline]
    fn is_closed(&self) -> bool {
        false
    }
}
