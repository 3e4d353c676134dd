//! The command line, as its users meet it.

mod bad_input;
mod checks;
mod closed_loop;
mod compare;
mod fan_out;
mod fleet;
mod housekeeping;
mod java;
mod native_settings;
mod open_loop;
mod own_server;
mod passwords;
mod pools;
mod probes;
mod real_database;
mod reproduce;
mod sessions;
mod stacks;
mod support;
mod survival;
mod sweep;
mod writes;
