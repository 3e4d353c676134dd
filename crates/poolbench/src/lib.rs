//! The poolbench command line, as a library: implement [`Pool`] for a pool of your own, pass it
//! to [`main`], and it takes part in every verb. `examples/` has such a program.

mod builtin;
mod cli;
mod command_line;
mod console;
mod database;
mod environment;
mod error;
mod invocation;
mod machine_lock;
mod model;
mod options;
mod progress;
mod rounds;
mod saved;
mod scenario_file;
mod verbs;

use std::process::ExitCode;

use clap::Parser;
pub use poolbench_backends::{
    Backend, Condition, Connection, Database, DbError, Null, Session, now,
};
pub use poolbench_runner::{AcquireError, BuildError, Contestant, Guard, Pool, Settings};
use poolbench_spec::mask_passwords;
pub use poolbench_spec::{Check, NativeKind, Role, SettingGap, Style};

use crate::cli::Cli;
#[doc(hidden)]
pub use crate::model::simulate;

/// Runs the command line, with `own_pools` beside the built-in ones.
pub fn main(own_pools: Vec<Contestant>) -> ExitCode {
    let mut contestants = poolbench_pools::all();
    contestants
        .retain(|built_in| own_pools.iter().all(|own| own.info().name != built_in.info().name));
    contestants.extend(own_pools);

    let ended = command_line::refuse_misplaced_passwords().and_then(|()| match Cli::try_parse() {
        Ok(cli) => cli.verb.run(&contestants),
        Err(error) if !error.use_stderr() => error.exit(),
        Err(error) => {
            let message = error.render().to_string();
            message.trim_end().lines().for_each(|line| console::note(mask_passwords(line)));
            Ok(error::USAGE.into())
        }
    });
    ended.unwrap_or_else(|failure| {
        console::note(format_args!("error: {failure}"));
        failure.status().into()
    })
}
