//! What a connection talks to: nothing, a simulated database, PostgreSQL or MySQL.
//!
//! One set of traits serves tasks and threads. A backend made for [`Style::Threads`] uses a
//! synchronous driver, and its futures block and finish on their first poll: see [`now`].
//!
//! [`Style::Threads`]: poolbench_spec::Style::Threads

mod blocking;
mod cache;
pub mod cleanup;
mod contract;
mod database;
pub mod delay;
mod driver;
mod errors;
mod fault_schedule;
mod location;
mod meter;
mod metered_connection;
mod mysql;
mod null;
mod password;
pub mod postgres;
pub mod preflight;
mod proxy;
pub mod sim;
mod sql;
mod tls;

pub use cache::StatementCache;
pub use contract::*;
pub use database::{Database, DatabaseConnection};
pub use location::{Host, Location, TlsMode};
pub use meter::{Meter, Reading};
pub use null::{Null, NullConnection};
pub use proxy::Proxy;
pub use sql::Boundary;
