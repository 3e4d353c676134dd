//! What all connections share: the counts, the statement cache and the transaction's state.

use crossbeam_utils::CachePadded;
use poolbench_spec::{Prepare, Scalar};

use crate::driver::{DbResult, Driver};
use crate::meter::{Tally, Trip};
use crate::sql::Boundary;
use crate::{
    Condition, Connection, DbError, Meter, Session, Statement, StatementCache, TransactionBody,
};

/// A connection over any driver.
pub(crate) struct MeteredConnection<W: Driver> {
    driver: W,
    /// Boxed, so that pools which move their connections pay no more than those which do not.
    usage: Box<CachePadded<Usage<W::Prepared>>>,
    condition: Condition,
}

struct Usage<P> {
    cache: StatementCache<P>,
    tally: Tally,
}

impl<W: Driver> MeteredConnection<W> {
    pub(crate) fn new(driver: W, statement_cache: u32, meter: &Meter) -> Self {
        let usage = Usage { cache: StatementCache::new(statement_cache), tally: meter.tally() };
        Self { driver, usage: Box::new(usage.into()), condition: Condition::Clean }
    }

    /// A transaction is open from before its `BEGIN` is sent until its end has been answered, so
    /// that a caller who gives up in between leaves the connection dirty.
    #[inline]
    fn before(&mut self, boundary: Option<Boundary>) -> DbResult<()> {
        if self.condition == Condition::Broken {
            return Err(DbError::closed());
        }
        if boundary == Some(Boundary::Begin) {
            if self.condition == Condition::Dirty {
                self.usage.tally.count_nested_begin();
            }
            self.condition = Condition::Dirty;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn start_trip(&mut self, trip: Trip, boundary: Option<Boundary>) -> DbResult<()> {
        self.before(boundary)?;
        self.usage.tally.count(trip);
        Ok(())
    }

    /// Whether it needs no prepare, and leaves the transaction as it is.
    #[inline]
    pub(crate) fn takes_one_trip(&mut self, statement: &Statement) -> bool {
        match statement.prepare {
            Prepare::Cached => self.usage.cache.get(statement.id).is_some(),
            Prepare::Plain => Boundary::of(&statement.sql).is_none(),
            Prepare::EachTime => false,
        }
    }

    fn after<T>(&mut self, boundary: Option<Boundary>, outcome: DbResult<T>) -> DbResult<T> {
        if outcome.as_ref().is_err_and(DbError::ends_connection) {
            self.condition = Condition::Broken;
        } else if boundary == Some(Boundary::End) {
            self.condition = Condition::Clean;
        }
        outcome
    }

    async fn control(&mut self, sql: &str, boundary: Boundary) -> DbResult<()> {
        self.start_trip(Trip::Statement, Some(boundary))?;
        let outcome = self.driver.control(sql).await;
        self.after(Some(boundary), outcome)
    }
}

impl<W: Driver> Session for MeteredConnection<W> {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> DbResult<u64> {
        let boundary = Boundary::of(&statement.sql);
        self.before(boundary)?;
        let Usage { cache, tally } = &mut **self.usage;
        let rows =
            cache.execute(&mut self.driver, statement, values, |trip| tally.count(trip)).await;
        self.after(boundary, rows)
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> DbResult<()> {
        self.control("BEGIN", Boundary::Begin).await?;
        let outcome = body.run(self).await;
        let end = if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" };
        let ended = self.control(end, Boundary::End).await;
        outcome.and(ended)
    }

    fn discard(&mut self) {
        self.condition = Condition::Broken;
    }
}

impl<W: Driver + 'static> Connection for MeteredConnection<W> {
    async fn ping(&mut self) -> DbResult<()> {
        self.start_trip(Trip::Ping, None)?;
        let outcome = self.driver.ping().await;
        self.after(None, outcome)
    }

    #[inline]
    fn condition(&self) -> Condition {
        if self.driver.is_closed() { Condition::Broken } else { self.condition }
    }

    async fn reset(&mut self) -> DbResult<()> {
        if self.condition == Condition::Clean {
            return Ok(());
        }
        self.control("ROLLBACK", Boundary::End).await
    }
}
