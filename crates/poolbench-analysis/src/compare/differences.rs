//! What differs between two runs besides their figures, and whether that rules out comparing them.

use std::mem::discriminant;

use indexmap::{IndexMap, IndexSet};
use poolbench_spec::{Point, RunResult};
use serde_json::{Value, json};

use super::speed::Pair;
use super::{Incomparable, Side};

/// Keys of a scenario that change the work, and so the meaning of its figures.
const WORK: [&str; 4] = ["load", "backend", "request", "fault"];
/// Keys whose change is only named. A pool's settings may be the very change under test.
const MANNER: [&str; 3] = ["pool", "measure", "server"];

#[derive(Clone, Debug, PartialEq)]
pub enum RunDifference {
    Value(ValueChange),
    Partial(Side),
}

/// A value that is `None` was not set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueChange {
    pub scope: Scope,
    /// Dotted, such as `load.clients`.
    pub path: String,
    pub old: Option<Value>,
    pub new: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// The machine or the build.
    Environment,
    /// The part of the machine that an anchor allows for.
    Processor,
    Scenario(String),
    Pool(String),
}

/// `pairs` are the rows that both runs have.
pub(super) fn of_runs(
    old: &RunResult,
    new: &RunResult,
    pairs: &[Pair],
    has_anchor: bool,
) -> Result<Vec<RunDifference>, Incomparable> {
    if discriminant(&old.header.kind) != discriminant(&new.header.kind) {
        return Err(Incomparable::DifferentVerbs);
    }
    if pairs.is_empty() {
        return Err(Incomparable::NothingInCommon);
    }
    let machines = [old, new].map(|run| json!(run.header.environment));
    let machine = |keys: &[&str]| changes(&Scope::Environment, &machines, keys);
    let points: IndexSet<_> = pairs.iter().map(|(old, new)| (old.point, new.point)).collect();
    let scenario = |keys: &[&str]| -> IndexSet<ValueChange> {
        let at_each = points.iter().flat_map(|&(before, after)| {
            let points = [&old.points[before], &new.points[after]];
            changes(&Scope::Scenario(points[1].name.clone()), &points.map(described), keys)
        });
        at_each.collect()
    };

    let processor = changes(&Scope::Processor, &machines, &["cpu", "arch"]);
    let mut fatal = machine(&["opt_level", "debug_assertions", "cores"]);
    fatal.extend(scenario(&WORK));
    if !has_anchor {
        fatal.extend(processor.clone());
    }
    if !fatal.is_empty() {
        return Err(Incomparable::Differences(fatal));
    }
    let partial = [(Side::Old, old), (Side::New, new)].into_iter().filter(|(_, run)| run.partial);
    let named = (processor.into_iter())
        .chain(machine(&["os", "memory_bytes", "rustc", "poolbench"]))
        .chain(scenario(&MANNER))
        .chain(of_pools(pairs.iter().copied()))
        .map(RunDifference::Value)
        .chain(partial.map(|(side, _)| RunDifference::Partial(side)));
    Ok(named.collect())
}

pub(super) fn of_pools<'a>(pairs: impl Iterator<Item = Pair<'a>>) -> Vec<ValueChange> {
    let of_pairs = pairs.flat_map(|(old, new)| {
        let built = old.is_ok() && new.is_ok();
        let described = [old, new].map(|row| {
            json!({ "version": row.version, "source": row.source, "settings": built.then_some(&row.settings) })
        });
        changes(&Scope::Pool(new.id.pool.clone()), &described, &["version", "source", "settings"])
    });
    of_pairs.collect::<IndexSet<_>>().into_iter().collect()
}

/// A throw-away server has a new address in every run, so only its version counts.
fn described(point: &Point) -> Value {
    let mut described = json!(point.scenario);
    described["backend"]["url"].take();
    described["server"] = json!(point.server.as_ref().map(|server| &server.version));
    described
}

/// Each value under `keys` that differs.
fn changes(scope: &Scope, [old, new]: &[Value; 2], keys: &[&str]) -> Vec<ValueChange> {
    let [old, new] = [old, new].map(|document| {
        let mut found = IndexMap::new();
        keys.iter().for_each(|&key| leaves(key.into(), &document[key], &mut found));
        found
    });
    let paths: IndexSet<&String> = old.keys().chain(new.keys()).collect();
    let change = |path: &String| {
        let [old, new] = [&old, &new].map(|found| found.get(path).map(|&value| value.clone()));
        ValueChange { scope: scope.clone(), path: path.clone(), old, new }
    };
    paths.into_iter().map(change).filter(|change| change.old != change.new).collect()
}

fn leaves<'a>(path: String, value: &'a Value, found: &mut IndexMap<String, &'a Value>) {
    match value {
        Value::Null => {}
        Value::Object(keys) => {
            keys.iter().for_each(|(key, it)| leaves(format!("{path}.{key}"), it, found))
        }
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, it)| leaves(format!("{path}.{index}"), it, found));
        }
        _ => drop(found.insert(path, value)),
    }
}
