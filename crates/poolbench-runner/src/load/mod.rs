//! The load: clients that make a scenario's requests of one pool.
//!
//! There is one set of loops, written as futures. A blocking pool's clients are threads that
//! each drive one such future.
//!
//! Each of these uses only those after it: `loops`; `closed` and `open`; `request`; `perform`;
//! `fan_out` and `borrow`; `context`; `trial_state`; and the rest.

mod arrivals;
mod borrow;
mod closed;
mod context;
mod erased;
mod executor;
mod fan_out;
mod loops;
mod mix;
mod open;
mod perform;
mod program;
mod request;
mod trial_state;
mod values;
mod workers;

pub(crate) use executor::Executor;
pub(crate) use loops::{Loops, LoopsOf, spawn};
pub(crate) use trial_state::{Phase, TrialState};
