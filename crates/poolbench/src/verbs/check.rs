use std::cmp::Reverse;

use clap::Args;
use poolbench_backends::Location;
use poolbench_runner::Contestant;
use poolbench_spec::{BackendKind, Check, DatabaseUrl, Override, RunKind, unknown_name};

use crate::command_line::CommandLine;
use crate::error::{CommandError, Ending};
use crate::invocation::Invocation;
use crate::options::Measuring;
use crate::scenario_file;

const EXAMPLES: &str = "\
Examples:
  poolbench check
  poolbench check silent-timeout shrinks --pools deadpool,sqlx
  poolbench check --url postgres://user:password@localhost/db

With --quick, the two checks that take half a minute are left out.";

/// These trials mostly wait, and time nothing fine.
const MOST_AT_ONCE: usize = 24;
/// Real connects cost CPU time, and too many together would outlast the checks' timeouts.
const MOST_AT_ONCE_ON_A_SERVER: usize = 6;
/// What `--quick` leaves out. No check can be shortened and still mean the same.
const SLOW: [Check; 2] = [Check::Shrinks, Check::SteadyMinimum];

/// See how each pool behaves under faults and misuse
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct CheckPools {
    /// The checks to make [default: all that suit the backend]
    #[arg(value_name = "CHECK", value_parser = parse)]
    checks: Vec<Check>,
    #[command(flatten)]
    options: Measuring,
}

fn parse(name: &str) -> Result<Check, String> {
    let names = Check::ALL.map(|check| check.to_string());
    let found = names.iter().position(|known| known.eq_ignore_ascii_case(name));
    let unknown = || unknown_name("check", name, names.iter().map(String::as_str));
    found.map(|index| Check::ALL[index]).ok_or_else(unknown)
}

impl CheckPools {
    pub fn run(self, contestants: &[Contestant]) -> Ending {
        let mut invocation = Invocation::new(self.options, contestants)?;
        let backend = invocation.overrides.url().map_or(BackendKind::Sim, DatabaseUrl::kind);
        let quick = std::mem::take(&mut invocation.overrides.quick);
        invocation.overrides.set.insert(0, Override::new("backend.kind", backend.to_string()));
        let bears_on_outcome = |name: &str| ["url", "set", "runner"].contains(&name);
        invocation.kind =
            RunKind::Check { options: CommandLine::of_this_run().words(bears_on_outcome) };

        let mut points = Vec::new();
        let mut checks = choose(&self.checks, backend, quick)?;
        if self.checks.is_empty()
            && !invocation.overrides.url().is_none_or(Location::can_do_without_tls)
        {
            checks.retain(|check| !check.needs_plain_text());
        }
        for check in checks {
            points.extend(invocation.plan(&scenario_file::load(&check.scenario())?)?);
        }
        // The short ones then run while the long ones wait.
        points.sort_by_key(|point| Reverse(point.scenario.duration()));
        let is_real = points.iter().any(|point| point.scenario.backend.kind.is_real());
        let wanted = if is_real { MOST_AT_ONCE_ON_A_SERVER } else { MOST_AT_ONCE };
        let at_once = invocation.databases()?.most_at_once(&points, wanted)?;
        invocation.run(points, at_once)
    }
}

fn choose(named: &[Check], backend: BackendKind, quick: bool) -> Result<Vec<Check>, CommandError> {
    if let Some(check) = named.iter().find(|check| !check.runs_on(backend)) {
        let advice = if check.runs_on(BackendKind::Sim) {
            "leave out --url and POOLBENCH_URL"
        } else {
            "give --url postgres://…"
        };
        return Err(CommandError::usage(format!(
            "the check `{check}` does not run on {backend}; {advice}"
        )));
    }
    let wanted = |check: &Check| match named {
        [] => check.runs_on(backend) && !(quick && SLOW.contains(check)),
        _ => named.contains(check),
    };
    Ok(Check::ALL.into_iter().filter(wanted).collect())
}
