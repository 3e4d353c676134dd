//! A connection's prepared statements, and what makes them stale.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashlink::LruCache;
use tokio_postgres::Error;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use crate::statement::Statement;

pub(crate) struct Cache {
    statements: Mutex<LruCache<String, Statement>>,
    /// Counts the schema changes that any connection of the pool has run into. A statement from
    /// before the last one is prepared again, so that the others need not run into it too.
    schema_version: Arc<AtomicU64>,
}

impl Cache {
    pub fn new(capacity: usize, schema_version: Arc<AtomicU64>) -> Self {
        Self { statements: LruCache::new(capacity).into(), schema_version }
    }

    pub fn get(&self, sql: &str, types: &[Type]) -> Option<Statement> {
        let fits = |it: &&Statement| it.source.types == types && self.is_current(it);
        self.statements().get(sql).filter(fits).cloned()
    }

    pub fn insert(&self, statement: &Statement) {
        self.statements().insert(statement.source.sql.clone(), statement.clone());
    }

    pub fn remove(&self, statement: &Statement) {
        self.statements().remove(&statement.source.sql);
    }

    pub fn len(&self) -> usize {
        self.statements().len()
    }

    pub fn schema_version(&self) -> u64 {
        self.schema_version.load(Relaxed)
    }

    pub fn is_current(&self, statement: &Statement) -> bool {
        statement.schema_version == self.schema_version()
    }

    /// Says whether the error means that the schema has changed under the statement.
    pub fn note_if_stale(&self, statement: &Statement, error: &Error) -> bool {
        let Some(error) = error.as_db_error() else { return false };
        // One with a context came from inside a function, after the statement had begun.
        let is_its_own = error.where_().is_none();
        let is_stale = match *error.code() {
            SqlState::FEATURE_NOT_SUPPORTED => {
                is_its_own && error.routine() == Some("RevalidateCachedQuery")
            }
            // The server has read the text again, with parameter types that no longer fit.
            SqlState::UNDEFINED_FUNCTION | SqlState::DATATYPE_MISMATCH => {
                is_its_own && error.position().is_some()
            }
            // A parameter's type was dropped. This message is never translated.
            SqlState::INTERNAL_ERROR => error.message().starts_with("cache lookup failed for type"),
            _ => false,
        };
        if is_stale {
            self.schema_version.fetch_max(statement.schema_version + 1, Relaxed);
        }
        is_stale
    }

    fn statements(&self) -> MutexGuard<'_, LruCache<String, Statement>> {
        self.statements.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
