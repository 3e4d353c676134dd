//! What differs between two runs besides their figures, and whether that spoils the comparison.

use std::mem::discriminant;

use indexmap::{IndexMap, IndexSet};
use poolbench_spec::{Point, RunResult};
use serde_json::{Value, json};

use super::Incomparable;
use crate::{Row, RowId};

/// Keys of a scenario that change the work, and so the meaning of its figures.
const WORK: [&str; 4] = ["load", "backend", "request", "fault"];
/// Keys whose change is only named. A pool's settings may be the very change under test.
const MANNER: [&str; 2] = ["pool", "measure"];

/// `twins` are the rows that both runs have.
pub(super) fn of_runs(
    old: &RunResult,
    new: &RunResult,
    twins: &[(&Row, &Row)],
    has_anchor: bool,
) -> Result<Vec<String>, Incomparable> {
    if discriminant(&old.header.question) != discriminant(&new.header.question) {
        return Err(Incomparable("they were made by different verbs".into()));
    }
    if twins.is_empty() {
        return Err(Incomparable("they have no scenario, matrix point and pool in common".into()));
    }
    let machines = [old, new].map(|run| json!(run.header.environment));
    let machine = |keys: &[&str]| changes("", &machines, keys);
    let points: IndexSet<_> = twins.iter().map(|(old, new)| (old.point, new.point)).collect();
    let scenario = |keys: &[&str]| -> IndexSet<String> {
        let at_each = points.iter().flat_map(|&(before, after)| {
            let points = [&old.points[before], &new.points[after]];
            changes(&format!("in {}, ", points[1].name), &points.map(described), keys)
        });
        at_each.collect()
    };

    let processor = machine(&["cpu", "arch"]);
    let mut fatal =
        [machine(&["opt_level", "debug_assertions", "cores"]), Vec::from_iter(scenario(&WORK))]
            .concat();
    if !has_anchor {
        fatal.extend(processor.iter().map(|it| format!("{it} (--anchor allows for that)")));
    }
    if !fatal.is_empty() {
        return Err(Incomparable(fatal.join("; ")));
    }
    let partial = [("old", old), ("new", new)].into_iter().filter(|(_, run)| run.partial);
    let named = (processor.into_iter())
        .chain(machine(&["os", "memory_bytes", "rustc", "poolbench"]))
        .chain(scenario(&MANNER))
        .chain(scenario(&["server"]))
        .chain(of_pools(twins.iter().copied()))
        .chain(partial.map(|(which, _)| format!("the {which} run is partial")));
    Ok(named.collect())
}

pub(super) fn of_pools<'a>(twins: impl Iterator<Item = (&'a Row, &'a Row)>) -> Vec<String> {
    let of_twins = twins.flat_map(|(old, new)| {
        let built = old.is_ok() && new.is_ok();
        let described = [old, new].map(|row| {
            json!({ "version": row.version, "source": row.source, "settings": built.then_some(&row.settings) })
        });
        changes(&format!("for `{}`, ", new.id.pool), &described, &["version", "source", "settings"])
    });
    of_twins.collect::<IndexSet<_>>().into_iter().collect()
}

/// A throw-away server has a new address in every run, so only its version counts.
fn described(point: &Point) -> Value {
    let mut described = json!(point.scenario);
    described["backend"]["url"].take();
    described["server"] = json!(point.server.as_ref().map(|server| &server.version));
    described
}

/// A phrase for each value under `keys` that differs.
fn changes(prefix: &str, [old, new]: &[Value; 2], keys: &[&str]) -> Vec<String> {
    let [old, new] = [old, new].map(|document| {
        let mut found = IndexMap::new();
        keys.iter().for_each(|&key| leaves(key.into(), &document[key], &mut found));
        found
    });
    let paths: IndexSet<&String> = old.keys().chain(new.keys()).collect();
    let text = |value: Option<&&Value>| value.map_or("unset".into(), |it| RowId::value_text(it));
    let changed = paths.into_iter().filter(|&path| old.get(path) != new.get(path));
    changed
        .map(|path| {
            format!("{prefix}{path} was {}, and is {}", text(old.get(path)), text(new.get(path)))
        })
        .collect()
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
