//! The command line, as its users meet it.

mod bad_input;
mod checks;
mod closed_loop;
mod compare;
mod fan_out;
mod fleet;
mod housekeeping;
mod open_loop;
mod pools;
mod real_database;
mod stacks;
mod support;
mod survival;
