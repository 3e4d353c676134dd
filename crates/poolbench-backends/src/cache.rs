//! The three ways to run a statement, and the cache behind one of them.

use hashlink::LruCache;
use poolbench_spec::{Prepare, Scalar};

use crate::Statement;
use crate::meter::Trip;
use crate::sql::Boundary;
use crate::wire::{Outcome, Wire};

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
        wire: &mut impl Wire<Prepared = P>,
        statement: &Statement,
        values: &[Scalar],
        mut count: impl FnMut(Trip),
    ) -> Outcome<u64> {
        let keep = statement.prepare == Prepare::Cached && self.prepared.capacity() > 0;
        if keep && let Some(prepared) = self.get(statement.id) {
            count(Trip::Statement);
            return wire.execute(&prepared, statement, values).await;
        }
        if Boundary::of(&statement.sql).is_some() {
            count(Trip::Statement);
            return wire.control(&statement.sql).await.map(|()| 0);
        }
        if statement.prepare == Prepare::Plain {
            count(Trip::Statement);
            return wire.execute_plain(statement, values).await;
        }
        count(Trip::Prepare);
        let prepared = wire.prepare(statement).await?;
        if keep && let Some(evicted) = self.insert(statement.id, prepared.clone()) {
            wire.close(evicted).await?;
        }
        count(Trip::Statement);
        let rows = wire.execute(&prepared, statement, values).await;
        if !keep {
            let closed = wire.close(prepared).await;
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
