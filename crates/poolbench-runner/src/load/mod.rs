//! The load: clients that make a scenario's requests of one pool.
//!
//! There is one set of loops, written as futures. A blocking pool's clients are threads that
//! each drive one such future.

mod arrivals;
mod borrow;
mod closed;
mod erased;
mod executor;
mod fan_out;
mod mix;
mod open;
mod perform;
mod program;
mod request;
mod stage;
mod values;

pub(crate) use erased::{AnyPool, Loops};
pub(crate) use executor::Executor;
pub(crate) use stage::{Phase, Stage};

/// Starts the clients, which wait for [`Stage::begin`].
pub(crate) fn spawn(stage: &'static Stage) -> std::io::Result<()> {
    if stage.scenario.load.is_open() {
        return open::spawn(stage);
    }
    let mut clients = 0..stage.records.clients.len();
    clients.try_for_each(|index| stage.executor.spawn(stage.pool.client(stage, index)))
}
