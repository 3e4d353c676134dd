//! The command line, as its users meet it.

mod bad_input;
mod closed_loop;
mod fan_out;
mod fleet;
mod housekeeping;
mod open_loop;
mod real_database;
mod support;
mod survival;
