//! The verbs.

use clap::{Parser, Subcommand};
use poolbench_runner::Contestant;

use crate::error::Ending;
use crate::verbs;

const EXAMPLES: &str = "\
Examples:
  poolbench run quickstart
  poolbench run postgres-select --url postgres://user:password@localhost/db
  poolbench new postgres-select > mine.toml && poolbench run mine.toml --url ...

Exit status: 0 done, 1 a gate or limit failed, 2 bad usage or scenario,
3 the run could not be completed or has no answer, 130 interrupted.";

/// Compares connection pools: which one, how large, and what it does when the database misbehaves.
#[derive(Parser)]
#[command(name = "poolbench", version, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Subcommand)]
pub(crate) enum Verb {
    List(verbs::list::List),
    Run(verbs::run::Run),
    Sweep(verbs::sweep::SweepSizes),
    Check(verbs::check::CheckPools),
    Reproduce(verbs::reproduce::Reproduce),
    Report(verbs::report::Render),
    Compare(verbs::compare::Compare),
    New(verbs::new::New),
    /// Print the JSON Schema of scenario files, for an editor
    Schema,
    Completions(verbs::completions::Completions),
    /// The runner protocol: describe the pools that this program hosts
    #[command(hide = true)]
    Contestants,
    /// The runner protocol: run one trial
    #[command(hide = true)]
    Trial,
}

impl Verb {
    pub fn run(self, contestants: &[Contestant]) -> Ending {
        match self {
            Self::List(list) => list.run(contestants),
            Self::Run(run) => run.run(contestants),
            Self::Sweep(sweep) => sweep.run(contestants),
            Self::Check(check) => check.run(contestants),
            Self::Reproduce(reproduce) => reproduce.run(contestants),
            Self::Report(report) => report.run(),
            Self::Compare(compare) => compare.run(),
            Self::New(new) => new.run(),
            Self::Schema => verbs::schema::run(),
            Self::Completions(completions) => completions.run(),
            Self::Contestants => verbs::contestants::run(contestants),
            Self::Trial => poolbench_runner::serve_trial(contestants),
        }
    }
}
