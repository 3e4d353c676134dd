//! The three ways to run a statement, and the cache behind one of them.

use hashlink::LruCache;
use poolbench_spec::{Prepare, Scalar};

use crate::Statement;
use crate::driver::{DbResult, Driver};
use crate::meter::Trip;
use crate::sql::Boundary;

/// One connection's prepared statements. The least recently used makes way for a new one.
pub struct StatementCache<P> {
    prepared: LruCache<u32, P>,
}

impl<P: Clone + Send + Sync> StatementCache<P> {
    pub fn new(capacity: u32) -> Self {
        Self { prepared: LruCache::new(capacity as usize) }
    }

    /// Runs `statement` in the way that it asks for, and tells `count` of each round trip.
    pub(crate) async fn execute(
        &mut self,
        driver: &mut impl Driver<Prepared = P>,
        statement: &Statement,
        values: &[Scalar],
        mut count: impl FnMut(Trip),
    ) -> DbResult<u64> {
        let keep = statement.prepare == Prepare::Cached && self.prepared.capacity() > 0;
        if keep && let Some(prepared) = self.get(statement.id) {
            count(Trip::Statement);
            return driver.execute(&prepared, statement, values).await;
        }
        if Boundary::of(&statement.sql).is_some() {
            count(Trip::Statement);
            return driver.control(&statement.sql).await.map(|()| 0);
        }
        if statement.prepare == Prepare::Plain {
            count(Trip::Statement);
            return driver.execute_plain(statement, values).await;
        }
        count(Trip::Prepare);
        let prepared = driver.prepare(statement).await?;
        if keep && let Some(evicted) = self.insert(statement.id, prepared.clone()) {
            driver.close(evicted).await?;
        }
        count(Trip::Statement);
        let rows = driver.execute(&prepared, statement, values).await;
        if !keep {
            let closed = driver.close(prepared).await;
            return rows.and_then(|rows| closed.map(|()| rows));
        }
        rows
    }

    #[inline]
    pub(crate) fn get(&mut self, id: u32) -> Option<P> {
        match self.prepared.iter().next_back() {
            // Running one statement again and again needs no hashing.
            Some((&newest, prepared)) if newest == id => Some(prepared.clone()),
            _ => self.prepared.get(&id).cloned(),
        }
    }

    fn insert(&mut self, id: u32, prepared: P) -> Option<P> {
        let is_full = self.prepared.len() == self.prepared.capacity();
        let evicted = if is_full { self.prepared.remove_lru() } else { None };
        self.prepared.insert(id, prepared);
        evicted.map(|(_, prepared)| prepared)
    }
}
