use std::time::Duration;

use clap::Args;
use poolbench_runner::Contestant;
use poolbench_spec::{
    BackendKind, Benchmark, Overrides, Point, Reproduction, RunKind, Source, unknown_name,
};
use serde::Deserialize;
use serde_json::Value;

use crate::database::Batch;
use crate::error::{CommandError, Ending};
use crate::invocation::Invocation;
use crate::options::Measuring;
use crate::{builtin, console};

const FOLDER: &str = "published";
/// These change how well a claim is tested, and not what is tested.
const EFFORT: [&str; 3] = ["measure.rounds", "measure.precision", "measure.budget"];

/// Run published benchmarks again, and judge each of their claims
#[derive(Args)]
#[command(after_help = help())]
pub(crate) struct Reproduce {
    /// The benchmarks to run [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    options: Measuring,
}

fn help() -> String {
    let names: Vec<&str> = builtin::in_folder(FOLDER).map(|file| name_of(&file)).collect();
    format!(
        "Benchmarks:\n  {}\n\n\
         Examples:\n  \
         poolbench reproduce spike\n  \
         poolbench reproduce --quick --runner scripts/jvm/run --url postgres://user:password@localhost/db\n\n\
         What needs the Java pools or a database is left out without them, and reported as not-run.",
        names.join("\n  ")
    )
}

impl Reproduce {
    pub fn run(self, contestants: &[Contestant]) -> Ending {
        let benchmarks = chosen(&self.names)?;
        let mut invocation = Invocation::new(self.options, contestants)?;
        check_pools(&invocation, &benchmarks)?;
        let mut all_points = Vec::new();
        for benchmark in &benchmarks {
            let mut points = Vec::new();
            for scenario in benchmark.scenarios.keys() {
                points.extend(plan(&invocation, benchmark, scenario)?);
            }
            all_points.push(points);
        }
        let mut planned = Vec::new();
        for (benchmark, points) in benchmarks.iter().zip(all_points) {
            // A trial for each pool at each point, if a real database has room for that many.
            let each = points.iter().map(|point| point.entrants.len()).sum::<usize>();
            let wanted = if benchmark.side_by_side { each.max(1) } else { 1 };
            let at_once = invocation.databases()?.most_at_once(&points, wanted)?;
            planned.push((points, at_once));
        }
        if benchmarks.iter().any(|it| it.java) && invocation.options.runner.is_empty() {
            console::note("The Java pools are left out; add them with --runner scripts/jvm/run.");
        }
        let batches =
            planned.iter().map(|(points, at_once)| Batch { points, at_once: *at_once, time: None });
        invocation.announce(&Vec::from_iter(batches))?;
        let prepare = |(points, at_once)| Ok((invocation.prepare(points)?, at_once));
        let prepared: Vec<_> =
            planned.into_iter().map(prepare).collect::<Result<_, CommandError>>()?;
        let keys = invocation.overrides.set.iter().map(|set| set.key.clone());
        let changed = keys.filter(|key| !EFFORT.contains(&key.as_str())).collect();
        invocation.kind = RunKind::Reproduce(Reproduction { benchmarks, changed });
        let measured = prepared
            .into_iter()
            .try_for_each(|(jobs, at_once)| invocation.measure(jobs, at_once, Duration::ZERO));
        invocation.finish(measured)
    }
}

fn name_of(file: &builtin::Builtin) -> &'static str {
    &file.name[FOLDER.len() + 1..]
}

fn chosen(names: &[String]) -> Result<Vec<Benchmark>, CommandError> {
    let known = || builtin::in_folder(FOLDER).map(|file| name_of(&file));
    if let Some(name) = names.iter().find(|name| !known().any(|it| it.eq_ignore_ascii_case(name))) {
        return Err(CommandError::usage(unknown_name("benchmark", name, known())));
    }
    let is_chosen = |file: &builtin::Builtin| {
        names.is_empty() || names.iter().any(|name| name.eq_ignore_ascii_case(name_of(file)))
    };
    let read = |file: builtin::Builtin| {
        let read = Benchmark::deserialize(file.source().document());
        Benchmark { name: name_of(&file).into(), ..read.expect("built-in benchmarks are valid") }
    };
    Ok(builtin::in_folder(FOLDER).filter(is_chosen).map(read).collect())
}

/// A contestant that `--pools` names may be in only one of the scenarios, so planning cannot tell
/// it from a misspelling.
fn check_pools(invocation: &Invocation, benchmarks: &[Benchmark]) -> Result<(), CommandError> {
    let mut known: Vec<String> = invocation.pools().iter().map(|pool| pool.name.clone()).collect();
    for benchmark in benchmarks {
        for scenario in benchmark.scenarios.keys() {
            known.extend(pools_at_hand(invocation, &benchmark.document(scenario, false)));
        }
    }
    let mut asked = invocation.overrides.pools.iter().flatten();
    match asked.find(|name| !known.iter().any(|known| known.eq_ignore_ascii_case(name))) {
        Some(name) => {
            let problem = unknown_name("pool", name, known.iter().map(String::as_str));
            Err(CommandError::usage(format!("--pools: {problem}")))
        }
        None => Ok(()),
    }
}

fn is_hosted(invocation: &Invocation, pool: &str) -> bool {
    invocation.pools().iter().any(|hosted| hosted.name.eq_ignore_ascii_case(pool))
}

/// The pool that a contestant of this scenario runs.
fn library<'a>(document: &'a Value, contestant: &'a str) -> &'a str {
    document["contestant"][contestant]["pool"].as_str().unwrap_or(contestant)
}

/// Those of the scenario's contestants that some runner hosts.
fn pools_at_hand(invocation: &Invocation, document: &Value) -> Vec<String> {
    let listed = document["pools"].as_array().into_iter().flatten().filter_map(Value::as_str);
    listed.filter(|name| is_hosted(invocation, library(document, name))).map(Into::into).collect()
}

/// With `--pools`: the contestants that it names or whose pool it names, and its further pools.
fn pools_to_run(invocation: &Invocation, document: &Value) -> Vec<String> {
    let mut pools = pools_at_hand(invocation, document);
    if let Some(asked) = &invocation.overrides.pools {
        let is_asked = |name: &str| asked.iter().any(|asked| asked.eq_ignore_ascii_case(name));
        pools.retain(|name| is_asked(name) || is_asked(library(document, name)));
        pools.extend(asked.iter().filter(|name| is_hosted(invocation, name)).cloned());
    }
    pools
}

/// No points, if its database or all its pools are absent.
fn plan(
    invocation: &Invocation,
    benchmark: &Benchmark,
    scenario: &str,
) -> Result<Vec<Point>, CommandError> {
    let mut document = benchmark.document(scenario, invocation.options.quick);
    let kind = BackendKind::deserialize(&document["backend"]["kind"]).expect("a kind of backend");
    let url = invocation.overrides.url().filter(|url| url.kind() == kind);
    let pools = pools_to_run(invocation, &document);
    if pools.is_empty() || (kind.is_real() && url.is_none()) {
        return Ok(Vec::new());
    }
    if let Some(contestants) = document.get_mut("contestant").and_then(Value::as_object_mut) {
        contestants.retain(|name, _| pools.iter().any(|pool| pool.eq_ignore_ascii_case(name)));
    }
    // The file has its own quick form: the usual one would cut windows that have to be long.
    let overrides = Overrides { pools: Some(pools), quick: false, ..invocation.overrides.clone() };
    let source = Source::from_document(&benchmark.point_name(scenario), document);
    let mut points = source.plan(&overrides, invocation.pools())?;
    // The file's rounds are ours and not the user's, so a claim that they leave open gets more.
    let has_time = overrides.asks_for_precision() || !invocation.options.quick;
    let adds_rounds = has_time && !benchmark.side_by_side && !overrides.sets("measure.rounds");
    points.iter_mut().for_each(|point| point.adjustable.rounds = adds_rounds);
    Ok(points)
}
