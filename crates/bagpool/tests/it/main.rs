//! bagpool's behaviour, through its public interface.

mod blocking;
mod cancellation;
mod closing;
mod diagnosis;
mod growth;
mod health;
mod metrics;
mod order;
mod overload;
mod runtimes;
mod server;
mod stress;
