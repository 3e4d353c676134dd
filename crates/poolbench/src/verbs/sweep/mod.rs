//! `poolbench sweep`. `docs/sizing.md` gives the method.

mod points;
mod search;
mod sizes;

use clap::{Args, value_parser};
use poolbench_report::words::listed;
use poolbench_runner::Contestant;
use poolbench_spec::{
    BackendKind, Goal, MAX_INSTANCES, MAX_POOL_SIZE, MAX_RATE, Override, Point, PoolInfo, RunKind,
    Source, Span, Step, Sweep,
};

use self::search::Search;
use crate::database::Batch;
use crate::error::{CommandError, Ending};
use crate::invocation::Invocation;
use crate::options::Measuring;
use crate::{console, scenario_file};

const EXAMPLES: &str = "\
Examples:
  poolbench sweep
  poolbench sweep --cores 16 --set backend.round_trip=5ms
  poolbench sweep mine.toml --url postgres://user:password@host/db --cores 8 --instances 4
  poolbench sweep mine.toml --url postgres://user:password@host/db --rate 2000 --p99 20ms
  poolbench sweep --map";

/// The pools in common use, from the most round trips for each borrow to the fewest.
const USUAL_POOLS: [&str; 3] = ["sqlx", "bb8", "deadpool"];
const USUAL_POSTGRES_STACKS: [&str; 3] = ["sqlx-postgres", "bb8-postgres", "deadpool-postgres"];
const MOST_SIZES: usize = 200;
/// The keys that a sweep sets itself, and so takes out of a scenario's matrix.
const OWN_AXES: [&str; 5] =
    [Sweep::SIZE_PARAM, Sweep::RATE_PARAM, "pool.min_idle", "load.clients", "load.think"];

/// Find what size a pool should be, and test the rules of thumb
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct SweepSizes {
    /// A built-in scenario's name, or a TOML file [default: sizing; with a URL, postgres-select
    /// or mysql-select]
    scenario: Option<String>,
    /// The sizes to measure, for each instance. Those that the rules name are added, up to the
    /// largest of these [default: chosen around the knee]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = up_to(1, MAX_POOL_SIZE))]
    sizes: Vec<u32>,
    /// The database server's physical cores; of a managed server, half its virtual CPUs on x86
    #[arg(long, value_name = "N", value_parser = up_to(1, MAX_POOL_SIZE))]
    cores: Option<u32>,
    /// Its spinning disks: 0 if the working set is cached, and 1 for an SSD or a network volume
    #[arg(long, value_name = "N", value_parser = up_to(0, MAX_POOL_SIZE))]
    disks: Option<u32>,
    /// The share of a borrow that is spent off the server's cores [default: measured]
    #[arg(long, value_name = "SHARE", value_parser = blocking)]
    blocking: Option<f64>,
    /// With --p99: find the smallest size that carries this many requests a second, in all
    #[arg(long, value_name = "N", requires = "p99", value_parser = rate)]
    rate: Option<f64>,
    /// The longest that the 99th percentile may be at --rate, such as 20ms
    #[arg(long, value_name = "TIME", requires = "rate")]
    p99: Option<Span>,
    /// Application instances, each with a pool of its own
    #[arg(long, value_name = "N", value_parser = up_to(1, MAX_INSTANCES))]
    instances: Option<u32>,
    /// Map where cores×2+disks holds, on the simulated database in virtual time
    #[arg(long, conflicts_with_all = ["sizes", "cores", "blocking", "rate", "instances", "pools"])]
    map: bool,
    #[command(flatten)]
    options: Measuring,
}

fn up_to(least: u32, most: u32) -> clap::builder::RangedI64ValueParser<u32> {
    value_parser!(u32).range(i64::from(least)..=i64::from(most))
}

fn blocking(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share| (0.0..=0.99).contains(share));
    share.ok_or("expected a share from 0 to 0.99")
}

fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| (1.0..=MAX_RATE).contains(rate));
    rate.ok_or_else(|| format!("expected requests a second, from 1 to {MAX_RATE}"))
}

impl SweepSizes {
    pub fn run(self, contestants: &[Contestant]) -> Ending {
        if self.sizes.len() > MOST_SIZES {
            return Err(CommandError::usage(format!(
                "--sizes may list at most {MOST_SIZES} sizes"
            )));
        }
        let mut sweep = Sweep {
            sizes: self.sizes,
            cores: self.cores,
            disks: self.disks,
            blocking: self.blocking,
            goal: self.rate.zip(self.p99).map(|(rate, p99)| Goal { rate, p99 }),
            instances: self.instances,
            launched: !self.options.launcher.is_empty(),
            max_connections: self.options.max_connections,
            usual_pools: false,
        };
        let mut invocation = Invocation::new(self.options, contestants)?;
        let names_scenario = self.scenario.is_some();
        let name = match (self.scenario, invocation.overrides.url()) {
            (Some(name), _) => name,
            (None, Some(url)) if !self.map => format!("{}-select", url.kind()),
            (None, _) => "sizing".into(),
        };
        let source = scenario_file::load(&name)?;
        let is_named = |key| invocation.overrides.set.iter().any(|set| set.key.starts_with(key));
        let is_in_file = |key| names_scenario && source.document().get(key).is_some();
        sweep.usual_pools = invocation.overrides.pools.is_none()
            && !["pools", "contestant"].into_iter().any(|key| is_named(key) || is_in_file(key));
        let bases = bases(&mut invocation, &source, &sweep)?;
        let done = match self.map {
            true => map(&mut invocation, &bases),
            false => size(&mut invocation, bases, sweep),
        };
        invocation.finish(done)
    }
}

/// The points of the scenario's own matrix, each of which gets an answer.
fn bases(
    invocation: &mut Invocation,
    source: &Source,
    sweep: &Sweep,
) -> Result<Vec<Point>, CommandError> {
    let overrides = &mut invocation.overrides;
    for (key, instead) in [(Sweep::SIZE_PARAM, "--sizes"), (Sweep::RATE_PARAM, "--rate and --p99")]
    {
        if overrides.set.iter().any(|set| set.key.trim_start_matches("matrix.") == key) {
            return Err(CommandError::usage(format!("a sweep sets {key} itself; give {instead}")));
        }
    }
    // A real database ignores these.
    let given = [("backend.cores", sweep.cores), ("backend.disks", sweep.disks)].into_iter();
    overrides.set.extend(given.filter_map(|(key, value)| Some(Override::new(key, value?))));
    if sweep.usual_pools {
        choose_usual_pools(invocation, source)?;
    }

    let mut bases: Vec<Point> = Vec::new();
    for mut point in invocation.plan(source)? {
        point.params.retain(|key, _| !OWN_AXES.contains(&key.as_str()));
        if let Some(instances) = sweep.instances.filter(|_| point.scenario.backend.kind.is_real()) {
            point.scenario.load.instances = instances;
            point.params.shift_remove("load.instances");
        }
        if bases.iter().all(|base| base.params != point.params) {
            bases.push(point);
        }
    }
    Ok(bases)
}

/// They run as they are shipped, unless the user says otherwise.
fn choose_usual_pools(invocation: &mut Invocation, source: &Source) -> Result<(), CommandError> {
    if source.document().pointer("/pool/settings").is_none() {
        let is_axis =
            invocation.plan(source)?.iter().any(|it| it.params.contains_key("pool.settings"));
        if !is_axis {
            invocation.overrides.set.insert(0, Override::new("pool.settings", "defaults"));
        }
    }
    let points = invocation.plan(source)?;
    let is_postgres = points.iter().all(|it| it.scenario.backend.kind == BackendKind::Postgres);
    let pools = if is_postgres { USUAL_POSTGRES_STACKS } else { USUAL_POOLS };
    invocation.overrides.pools = Some(pools.map(Into::into).into());
    Ok(())
}

fn size(invocation: &mut Invocation, bases: Vec<Point>, sweep: Sweep) -> Result<(), CommandError> {
    let mut searches = Vec::new();
    for mut base in bases {
        make_sizeable(
            &mut base,
            invocation.pools(),
            invocation.options.quick,
            searches.is_empty(),
        )?;
        searches.push(Search::new(invocation, &sweep, base)?);
    }
    let outlooks: Vec<_> = searches.iter().map(Search::outlook).collect();
    let batches = outlooks.iter().map(|(largest, time)| Batch {
        points: std::slice::from_ref(largest),
        at_once: 1,
        time: Some(*time),
    });
    invocation.announce(&Vec::from_iter(batches))?;
    invocation.kind = RunKind::Sweep(sweep.clone());
    searches.iter().try_for_each(|search| search.run(invocation))
}

fn make_sizeable(
    base: &mut Point,
    pools: &[PoolInfo],
    quick: bool,
    tell: bool,
) -> Result<(), CommandError> {
    let name = &base.name;
    let is_reference =
        |name: &str| pools.iter().any(|it| it.name == name && it.role().is_reference());
    base.entrants.retain(|entrant| !is_reference(&entrant.pool));
    if base.entrants.is_empty() {
        return Err(CommandError::usage("`none` and `control` have no size to sweep; name a pool"));
    }
    if base.scenario.requests.iter().any(|request| waits_while_holding(&request.steps, false)) {
        return Err(CommandError::usage(format!(
            "{name} waits for a connection or a barrier while it holds a connection, so a saturated \
             pool of any size would deadlock. T requests at once that each hold C connections need \
             T × (C − 1) + 1; try that size with `poolbench run`"
        )));
    }
    // `--quick` leaves a timeline's window whole, but a sweep has no timeline.
    if quick && base.scenario.has_timeline() {
        base.scenario.measure.duration = Some(Span::millis(300));
    }
    let dropped = points::steady(&mut base.scenario);
    if tell && !dropped.is_empty() {
        let dropped = listed(dropped);
        console::note(format_args!(
            "A sweep keeps the pool busy, and leaves out {name}'s {dropped}."
        ));
    }
    Ok(())
}

/// A request holds its connection from the first step that needs it to its end.
fn waits_while_holding(steps: &[Step], mut is_holding: bool) -> bool {
    steps.iter().any(|step| {
        is_holding |= step.needs_connection();
        match step {
            Step::Acquire(_) | Step::Barrier => true,
            Step::Transaction(steps) => waits_while_holding(steps, true),
            Step::FanOut(fan_out) => fan_out.branches.iter().any(|branch| {
                let borrows = branch.is_empty() || branch.iter().any(Step::needs_connection);
                is_holding && borrows || waits_while_holding(branch, is_holding)
            }),
            Step::Query(_)
            | Step::Hold(_)
            | Step::Wait(_)
            | Step::Cpu(_)
            | Step::Yield
            | Step::Discard => false,
        }
    })
}

fn map(invocation: &mut Invocation, bases: &[Point]) -> Result<(), CommandError> {
    let backend = match bases {
        [base] if base.scenario.backend.kind == BackendKind::Sim => base.scenario.backend.clone(),
        _ => return Err(CommandError::usage("--map needs a scenario on sim, with no matrix")),
    };
    if backend.cpu.is_zero() {
        return Err(CommandError::usage("--map varies the cores, so backend.cpu must not be zero"));
    }
    invocation.kind = RunKind::Map { backend: backend.into() };
    // It has no trials: the map is derived from the header.
    invocation.result().map(drop)
}
