//! A simulated database: a queueing model, run against the clock or in virtual time.

mod model;
mod real_time;
pub mod virtual_time;

pub(crate) use real_time::Server;
