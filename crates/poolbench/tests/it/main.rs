//! The command line, as its users meet it.

mod bad_input;
mod checks;
mod closed_loop;
mod compare;
mod fan_out;
#[expect(dead_code, reason = "the tests of the analysis use the rest")]
#[path = "../../../poolbench-analysis/tests/it/fixture.rs"]
mod fixture;
mod fleet;
mod housekeeping;
mod java;
mod native_settings;
mod open_loop;
mod own_server;
mod passwords;
mod pools;
mod precision;
mod probes;
mod real_database;
mod reference_report;
mod reproduce;
mod sessions;
mod stacks;
mod support;
mod survival;
mod sweep;
mod true_figures;
mod verdicts;
mod writes;
