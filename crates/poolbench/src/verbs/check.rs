use std::cmp::Reverse;

use clap::Args;
use poolbench_runner::Contestant;
use poolbench_spec::{BackendKind, Check, DatabaseUrl, Override, Point, Question, unknown_name};

use crate::database::most_connections;
use crate::failure::{Ending, Failure};
use crate::options::Measuring;
use crate::session::Session;
use crate::{console, scenario_file};

const EXAMPLES: &str = "\
Examples:
  poolbench check
  poolbench check silent-timeout shrinks --pools deadpool,sqlx
  poolbench check --url postgres://user:password@localhost/db

With --quick, the two checks that take half a minute are left out.";

/// These trials mostly wait, and time nothing fine.
const MOST_AT_ONCE: u64 = 24;
/// Real connects cost CPU time, and too many together would outlast the checks' timeouts.
const MOST_AT_ONCE_ON_A_SERVER: u64 = 6;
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
        let mut session = Session::new(self.options, contestants)?;
        let backend = session.overrides.url.as_ref().map_or(BackendKind::Sim, DatabaseUrl::kind);
        let quick = std::mem::take(&mut session.overrides.quick);
        session.overrides.set.insert(0, Override::new("backend.kind", backend.to_string()));
        session.question = Question::Check { options: options_to_repeat() };

        let mut points = Vec::new();
        for check in choose(&self.checks, backend, quick)? {
            points.extend(session.plan(&scenario_file::load(&check.scenario())?)?);
        }
        // The short ones then run while the long ones wait.
        points.sort_by_key(|point| Reverse(point.scenario.duration()));
        let at_once = at_once(&mut session, &points)?;
        session.databases.trials_at_once = at_once;
        let jobs = session.prepare(points)?;
        let measured = session.measure(&jobs, at_once);
        session.finish(measured)
    }
}

fn choose(named: &[Check], backend: BackendKind, quick: bool) -> Result<Vec<Check>, Failure> {
    if let Some(check) = named.iter().find(|check| !check.runs_on(backend)) {
        let advice = if check.runs_on(BackendKind::Sim) {
            "leave out --url and POOLBENCH_URL"
        } else {
            "give --url postgres://…"
        };
        return Err(Failure::usage(format!(
            "the check `{check}` does not run on {backend}; {advice}"
        )));
    }
    let wanted = |check: &Check| match named {
        [] => check.runs_on(backend) && !(quick && SLOW.contains(check)),
        _ => named.contains(check),
    };
    Ok(Check::ALL.into_iter().filter(wanted).collect())
}

/// On a real database, as many as leave it its spare connections.
fn at_once(session: &mut Session, points: &[Point]) -> Result<usize, Failure> {
    let mut most = MOST_AT_ONCE.min(points.iter().map(|point| u64::from(point.trials())).sum());
    for point in points {
        if let Some(url) = &point.scenario.backend.url {
            let available = u64::from(session.databases.inspect(url)?.available_connections);
            most =
                most.min(MOST_AT_ONCE_ON_A_SERVER).min(available / most_connections(point).max(1));
        }
    }
    Ok(most.max(1) as usize)
}

/// The options of this command that bear on an outcome, with passwords masked.
fn options_to_repeat() -> Vec<String> {
    const KEPT: [&str; 3] = ["--url", "--set", "--runner"];
    let (mut arguments, mut kept) = (console::arguments(), Vec::new());
    while let Some(argument) = arguments.next() {
        if KEPT.contains(&argument.as_str()) {
            kept.extend([argument].into_iter().chain(arguments.next()));
        } else if argument.split_once('=').is_some_and(|(option, _)| KEPT.contains(&option)) {
            kept.push(argument);
        }
    }
    kept.iter().map(|word| DatabaseUrl::mask(word)).collect()
}
