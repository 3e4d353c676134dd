#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod cache;
mod client;
mod effect;
mod failover;
mod generic;
mod manager;
mod offline;
mod params;
mod portal;
mod reset;
mod rows;
mod session;
mod statement;
mod tokens;
mod tracking;
mod transaction;

pub use client::Client;
pub use generic::GenericClient;
pub use manager::{PostgresManager, Reset};
pub use portal::Portal;
pub use rows::RowStream;
pub use statement::{Statement, ToStatement};
pub use transaction::{Transaction, TransactionBuilder};

/// A pool of PostgreSQL connections, made with the TLS connector `T`.
pub type Pool<T> = bagpool::Pool<PostgresManager<T>>;
/// A borrowed [`Client`].
pub type Pooled<T> = bagpool::Pooled<PostgresManager<T>>;
