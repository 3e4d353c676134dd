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

pub(crate) use executor::Executor;
pub(crate) use stage::{Phase, Stage};

use crate::Pool;

/// Starts the clients, which wait for [`Stage::begin`].
pub(crate) fn spawn<P: Pool>(stage: &'static Stage, pool: &'static P) -> std::io::Result<()> {
    if stage.scenario.load.is_open() {
        open::spawn(stage, pool)
    } else {
        closed::spawn(stage, pool)
    }
}
