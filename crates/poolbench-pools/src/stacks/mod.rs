//! The stacks that people deploy: a pool with its own manager and its own PostgreSQL driver.

pub mod bagpool;
pub mod bb8;
pub mod deadpool;
pub mod r2d2;
mod session;
pub mod sqlx;

use poolbench_backends::Database;
use poolbench_backends::postgres::Endpoint;
use poolbench_runner::{BuildError, Settings};

fn endpoint(database: &Database) -> Result<&Endpoint, BuildError> {
    database.postgres().ok_or_else(|| "this pool runs only on PostgreSQL".into())
}

/// Unless a cache is asked for, a stack gets the plain call that all have, which prepares each time.
/// Only sqlx's plain call caches.
fn statement_cache(settings: &mut Settings) -> u32 {
    let capacity = settings.asked().statement_cache.unwrap_or(0);
    settings.note("statement_cache", capacity);
    capacity
}
