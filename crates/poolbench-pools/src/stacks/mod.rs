//! The stacks that people deploy: a pool with its own manager and its own PostgreSQL driver.

pub mod bagpool;
pub mod bb8;
pub mod deadpool;
pub mod r2d2;
mod session;
pub mod sqlx;

use poolbench_backends::Database;
use poolbench_backends::postgres::Endpoint;
use poolbench_runner::BuildError;

fn endpoint(database: &Database) -> Result<&Endpoint, BuildError> {
    database.postgres().ok_or_else(|| "this pool runs only on PostgreSQL".into())
}
