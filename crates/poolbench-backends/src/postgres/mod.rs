//! PostgreSQL, and what the stacks with a driver of their own need in order to treat it alike.

mod driver;
mod encode;
mod endpoint;
mod monitor;
mod sessions;

use poolbench_spec::Scalar;

pub(crate) use driver::{TaskDriver, ThreadDriver};
pub use driver::{parameter_types, rows_in};
pub use encode::{Bound, encode};
pub(crate) use endpoint::APPLICATION_NAME;
pub use endpoint::{CloseOnDrop, Endpoint, OwnedClient, Tls};
pub use monitor::Monitor;
pub(crate) use sessions::{end_sessions, statement_mark};

use crate::driver::Driver;
use crate::{DbError, Statement, now};

/// The prepared statements of one tokio-postgres or postgres client.
pub type Cache = crate::StatementCache<tokio_postgres::Statement>;

/// Runs the statement in the way that it asks for, and gives how many rows it returned or changed.
pub async fn execute(
    client: &tokio_postgres::Client,
    cache: &mut Cache,
    statement: &Statement,
    values: &[Scalar],
) -> Result<u64, DbError> {
    cache.execute(&mut TaskDriver(client), statement, values, drop).await
}

/// [`execute`], for the synchronous driver.
pub fn execute_blocking(
    client: &mut (impl ::postgres::GenericClient + Send),
    cache: &mut Cache,
    statement: &Statement,
    values: &[Scalar],
) -> Result<u64, DbError> {
    now(cache.execute(&mut ThreadDriver::lent(client), statement, values, drop))
}

/// For a stack that has its own statement cache. Prepare with [`parameter_types`].
pub async fn execute_prepared(
    client: &tokio_postgres::Client,
    prepared: &tokio_postgres::Statement,
    statement: &Statement,
    values: &[Scalar],
) -> Result<u64, DbError> {
    TaskDriver(client).execute(prepared, statement, values).await
}

impl From<tokio_postgres::Error> for DbError {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::from(&error)
    }
}

impl From<&tokio_postgres::Error> for DbError {
    fn from(error: &tokio_postgres::Error) -> Self {
        match error.as_db_error() {
            Some(answer) => Self::server(answer.code().code(), answer.message()),
            None if error.is_closed() => Self::closed(),
            None => Self::from_cause(error),
        }
    }
}
