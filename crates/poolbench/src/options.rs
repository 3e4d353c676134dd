//! The options that every measuring verb has.

use std::path::PathBuf;

use clap::Args;
use poolbench_runner::{Launcher, Runner};
use poolbench_spec::{DatabaseUrl, Override, Overrides};

use crate::console;
use crate::failure::Failure;

#[derive(Args)]
pub(crate) struct Measuring {
    /// The pools to compare, in place of the scenario's
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub pools: Option<Vec<String>>,
    /// Change any key of the scenario; a list such as 8,64 tries each value
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<Override>,
    /// The real database, for scenarios whose backend is postgres or mysql
    #[arg(long, env = "POOLBENCH_URL", hide_env_values = true)]
    pub url: Option<String>,
    /// Let your own SQL change the database
    #[arg(long)]
    pub allow_writes: bool,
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
    pub fn overrides(&self) -> Result<Overrides, Failure> {
        let url = self.url.as_deref().filter(|url| !url.is_empty()).map(str::parse).transpose();
        Ok(Overrides {
            set: self.set.clone(),
            pools: self.pools.clone(),
            url: url
                .map_err(|problem| Failure::usage(format!("--url or POOLBENCH_URL: {problem}")))?,
            quick: self.quick,
        })
    }

    /// The command that repeats this run, into a new folder.
    pub fn command(&self, seed: u64) -> String {
        let mut words = vec!["poolbench".to_owned()];
        let mut arguments = console::arguments();
        while let Some(argument) = arguments.next() {
            if argument == "--out" {
                arguments.next();
            } else if !argument.starts_with("--out=") {
                words.push(DatabaseUrl::mask(&argument));
            }
        }
        if self.seed.is_none() {
            words.extend(["--seed".into(), seed.to_string()]);
        }
        shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL")
    }
}
