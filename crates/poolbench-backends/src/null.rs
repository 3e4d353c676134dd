//! The backend that does nothing, so that only the pool is measured.

use poolbench_spec::Scalar;

use crate::link::Link;
use crate::wire::{Outcome, Wire};
use crate::{Backend, Meter, Statement};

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
    type Connection = Link<NoWire>;

    async fn connect(&self) -> Outcome<Self::Connection> {
        Ok(Link::new(NoWire, self.statement_cache, &self.meter))
    }
}

pub struct NoWire;

impl Wire for NoWire {
    type Prepared = ();

    #[inline]
    async fn prepare(&mut self, _: &Statement) -> Outcome<()> {
        Ok(())
    }

    #[inline]
    async fn execute(&mut self, (): &(), _: &Statement, _: &[Scalar]) -> Outcome<u64> {
        Ok(0)
    }

    #[inline]
    async fn execute_plain(&mut self, _: &Statement, _: &[Scalar]) -> Outcome<u64> {
        Ok(0)
    }

    #[inline]
    async fn control(&mut self, _: &str) -> Outcome<()> {
        Ok(())
    }

    #[inline]
    fn is_closed(&self) -> bool {
        false
    }
}
