//! bagpool's behaviour, through its public interface.

mod blocking;
mod cancellation;
mod closing;
mod diagnosis;
mod growth;
mod health;
mod order;
mod server;
mod stress;
