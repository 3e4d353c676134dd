//! The programs that host pools, and the commands that start them.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;

use poolbench_spec::PoolInfo;

use super::RunError;

/// `PROGRAM`, or `LABEL=PROGRAM`, whose pools are then named `NAME@LABEL`.
#[derive(Clone, Debug)]
pub struct Runner {
    pub label: Option<String>,
    pub program: PathBuf,
}

impl FromStr for Runner {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let labelled = text.split_once('=').filter(|(label, _)| !label.contains('/'));
        Ok(match labelled {
            Some((label, program)) => Self { label: Some(label.into()), program: program.into() },
            None => Self { label: None, program: text.into() },
        })
    }
}

impl Runner {
    fn problem(&self, problem: impl Into<String>) -> RunError {
        RunError::Runner { program: self.program.display().to_string(), problem: problem.into() }
    }

    fn pools(&self) -> Result<Vec<PoolInfo>, RunError> {
        let mut command = isolated(&self.program);
        let output =
            command.arg("contestants").stdin(Stdio::null()).stderr(Stdio::inherit()).output();
        let output = output.map_err(|error| self.problem(format!("cannot be started: {error}")))?;
        if !output.status.success() {
            return Err(self.problem(format!("failed to list its pools ({})", output.status)));
        }
        serde_json::from_slice(&output.stdout)
            .map_err(|error| self.problem(format!("did not print a list of pools: {error}")))
    }
}

/// A command that starts poolbench somewhere else, such as `ssh app1 poolbench`. In it,
/// `{instance}` stands for the instance's number.
#[derive(Clone, Debug)]
pub struct Launcher(Vec<String>);

impl FromStr for Launcher {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words = shlex::split(text).filter(|words| !words.is_empty());
        words.map(Self).ok_or("expected a command, with its quotes closed")
    }
}

/// Every pool that a run can name, and the program that hosts it.
pub struct Runners {
    pools: Vec<PoolInfo>,
    /// The program, and the name by which it knows the pool.
    hosts: HashMap<String, (PathBuf, String)>,
    launchers: Vec<Launcher>,
}

impl Runners {
    /// `program` is this binary, which hosts `pools`. Instances take the launchers in turn.
    pub fn new(program: &Path, pools: Vec<PoolInfo>, launchers: Vec<Launcher>) -> Self {
        let host = |pool: &PoolInfo| (pool.name.clone(), (program.into(), pool.name.clone()));
        Self { hosts: pools.iter().map(host).collect(), pools, launchers }
    }

    /// Asks `runner` for its pools.
    pub fn add(&mut self, runner: &Runner) -> Result<(), RunError> {
        for mut pool in runner.pools()? {
            let host = (runner.program.clone(), pool.name.clone());
            if let Some(label) = &runner.label {
                pool.name = format!("{}@{label}", pool.name);
            }
            if self.hosts.insert(pool.name.clone(), host).is_some() {
                let problem =
                    format!("also has a pool `{}`; write --runner LABEL=PROGRAM", pool.name);
                return Err(runner.problem(problem));
            }
            self.pools.push(pool);
        }
        Ok(())
    }

    pub fn pools(&self) -> &[PoolInfo] {
        &self.pools
    }

    /// Whether trials may be on other machines, which cannot reach the proxy.
    pub fn launches_elsewhere(&self) -> bool {
        !self.launchers.is_empty()
    }

    pub(super) fn info(&self, pool: &str) -> &PoolInfo {
        self.pools.iter().find(|info| info.name == pool).expect("planned from these pools")
    }

    pub(super) fn name_in_host(&self, pool: &str) -> &str {
        &self.hosts[pool].1
    }

    pub(super) fn trial_command(&self, pool: &str, instance: u32) -> Command {
        let mut words: Vec<OsString> = match self.launchers.iter().cycle().nth(instance as usize) {
            Some(Launcher(words)) => words
                .iter()
                .map(|word| word.replace("{instance}", &instance.to_string()).into())
                .collect(),
            None => vec![self.hosts[pool].0.clone().into()],
        };
        words.push("trial".into());
        let mut command = isolated(Path::new(&words[0]));
        command.args(&words[1..]);
        command
    }
}

/// Drivers read addresses and passwords from the environment, and must find none.
fn isolated(program: &Path) -> Command {
    const AMBIENT: [&str; 4] = ["PG", "MYSQL_", "DATABASE_URL", "POOLBENCH_URL"];
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if AMBIENT.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    command
}
