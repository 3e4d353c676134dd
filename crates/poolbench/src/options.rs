//! The options that every measuring verb has.

use std::path::PathBuf;

use clap::{Args, value_parser};
use poolbench_runner::{Launcher, Runner};
use poolbench_spec::{Override, Overrides, UrlOverride};

use crate::command_line::CommandLine;
use crate::error::CommandError;

#[derive(Args)]
pub(crate) struct Measuring {
    /// The pools to compare, in place of the scenario's
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub pools: Option<Vec<String>>,
    /// Change any key of the scenario; a list such as 8,64 tries each value
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<Override>,
    /// The real database, for scenarios whose backend is postgres or mysql [default:
    /// $POOLBENCH_URL]. A password that it lacks is taken from PGPASSWORD, ~/.pgpass or MYSQL_PWD
    #[arg(long)]
    pub url: Option<String>,
    /// Let the scenario change the database. Without this, nothing is written
    #[arg(long)]
    pub allow_writes: bool,
    /// The most sessions to have on the server at one time [default: what it can spare]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub max_connections: Option<u32>,
    /// The folder for the result [default: a new one under results/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// A program that hosts further pools; with a label, they are named POOL@LABEL
    #[arg(long, value_name = "[LABEL=]PROGRAM")]
    pub runner: Vec<Runner>,
    /// A command that starts poolbench on another machine, such as 'ssh app1 poolbench'.
    /// Instances take the launchers in turn
    #[arg(long, value_name = "COMMAND", conflicts_with = "runner")]
    pub launcher: Vec<Launcher>,
    /// Fixes the order of trials and their random choices [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Fewer and shorter trials, for a first look
    #[arg(long)]
    pub quick: bool,
    /// Print the summary as JSON, in place of the tables
    #[arg(long)]
    pub json: bool,
}

impl Measuring {
    pub fn overrides(&self) -> Result<Overrides, CommandError> {
        let from_environment = self.url.is_none();
        let text = self.url.clone().or_else(|| std::env::var("POOLBENCH_URL").ok());
        let url = text.filter(|text| !text.is_empty()).map(|text| text.parse()).transpose();
        let place = if from_environment { "POOLBENCH_URL" } else { "--url" };
        let url = url.map_err(|problem| CommandError::usage(format!("{place}: {problem}")))?;
        Ok(Overrides {
            set: self.set.clone(),
            pools: self.pools.clone(),
            database: url.map(|url| UrlOverride { url, from_environment }),
            quick: self.quick,
        })
    }

    /// The command that repeats this run, into a new folder.
    pub fn command(&self, seed: u64) -> String {
        let given = CommandLine::of_this_run();
        let mut words = vec!["poolbench".into(), given.verb.clone()];
        words.extend(given.words(|name| name != "out"));
        if self.seed.is_none() {
            words.extend(["--seed".into(), seed.to_string()]);
        }
        shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL")
    }
}
