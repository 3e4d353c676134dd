#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod client;
mod effect;
mod manager;
mod rows;
mod session;
mod statement;
mod transaction;

pub use client::Client;
pub use manager::{PostgresManager, Reset};
pub use rows::RowStream;
pub use statement::{Statement, ToStatement};
pub use transaction::{Transaction, TransactionBuilder};

/// A pool of PostgreSQL connections, made with the TLS connector `T`.
pub type Pool<T> = bagpool::Pool<PostgresManager<T>>;
/// A borrowed [`Client`].
pub type Pooled<T> = bagpool::Pooled<PostgresManager<T>>;
