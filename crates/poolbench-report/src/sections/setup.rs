//! What a scenario did, and with which settings.

use indexmap::{IndexMap, IndexSet};
use poolbench_analysis::Row;
use poolbench_spec::{BackendKind, Baseline};

use super::{PointView, ScenarioView};
use crate::words::{self, Unit, counted, listed, names, time};
use crate::{Block, Cell, Section, Table};

pub fn introduction(group: &ScenarioView) -> Vec<Block> {
    let description = &group.scenario().description;
    let description = (!description.is_empty()).then(|| Block::Text(description.clone()));
    description.into_iter().chain([Block::Note(facts(group))]).collect()
}

/// What holds at every point, and then what the matrix varies.
pub(super) fn facts(group: &ScenarioView) -> String {
    let shared = |fact: fn(PointView) -> Option<String>| {
        let mut facts = group.points.iter().map(|&at| fact(at));
        let first = facts.next()??;
        facts.all(|other| other.as_ref() == Some(&first)).then_some(first)
    };
    let keys = group.keys();
    let is_tuned = group.points.iter().any(|at| at.tuned_our_pool());
    let facts = [load, size, backend, faults].map(shared).into_iter().chain([
        Some(rounds(group) + &shared(window).unwrap_or_default()),
        (!keys.is_empty()).then(|| format!("varying {keys}")),
        is_tuned.then(|| "bagpool was tuned on this scenario".into()),
    ]);
    facts.flatten().collect::<Vec<_>>().join(" · ")
}

fn load(PointView { point, .. }: PointView) -> Option<String> {
    let load = &point.scenario.load;
    let what = match (load.closed_clients(), load.rate) {
        (Some(clients), _) => counted(clients.into(), "client"),
        (None, Some(rate)) => format!("{} requests a second", Unit::Number.format(rate)),
        (None, None) => "an open loop".into(),
    };
    let instances = (load.instances > 1).then(|| format!(" over {} instances", load.instances));
    Some(what + &instances.unwrap_or_default())
}

fn size(PointView { point, .. }: PointView) -> Option<String> {
    let sizes: IndexSet<_> = point.entrants.iter().map(|it| it.settings.max_size).collect();
    let size = sizes.first().copied().flatten().filter(|_| sizes.len() == 1);
    let size = size.map(|size| format!("pools of {size}"));
    match point.scenario.pool.settings {
        Baseline::Equal => size,
        Baseline::Defaults => Some(size.unwrap_or("pools".into()) + " as shipped"),
    }
}

fn backend(PointView { point, .. }: PointView) -> Option<String> {
    let backend = &point.scenario.backend;
    let round_trip = backend.round_trip_delay().mean();
    Some(match backend.kind {
        BackendKind::Null => words::backend(backend.kind).into(),
        BackendKind::Sim => format!(
            "a simulated database of {} and {}, {} away",
            counted(backend.cores.into(), "core"),
            counted(backend.disks.into(), "disk"),
            time(round_trip)
        ),
        BackendKind::Postgres | BackendKind::Mysql => {
            let server = point.server.as_ref();
            let name = words::database(point);
            let place = if server.is_some_and(|it| it.local) { " on the same machine" } else { "" };
            let delay =
                (!round_trip.is_zero()).then(|| format!(", {} further away", time(round_trip)));
            format!("{name}{place}{}", delay.unwrap_or_default())
        }
    })
}

fn faults(PointView { point, .. }: PointView) -> Option<String> {
    let faults = point.scenario.faults.iter().map(|fault| {
        let lasts = (!fault.lasts.0.is_zero()).then(|| format!(" for {}", time(fault.lasts.0)));
        format!("{} at {}{}", fault.kind, time(fault.at.0), lasts.unwrap_or_default())
    });
    Some(listed(faults)).filter(|faults| !faults.is_empty())
}

fn rounds(group: &ScenarioView) -> String {
    let counts = || group.rows().filter(|row| row.is_ok()).map(|row| row.rounds.len() as u64);
    match (counts().min(), counts().max()) {
        (Some(fewest), Some(most)) if fewest < most => format!("{fewest} to {most} rounds"),
        (_, most) => counted(most.unwrap_or(group.scenario().measure.rounds.into()), "round"),
    }
}

fn window(at: PointView) -> Option<String> {
    let longest = at.rows.iter().map(|row| row.timing.duration.0).max();
    longest.filter(|_| !at.point.scenario.ends_when_done()).map(|it| format!(" of {}", time(it)))
}

/// Each pool's version and the settings that it really ran with, and the SQL.
pub(super) fn settings(group: &ScenarioView) -> Section {
    let mut pools: IndexMap<&str, Vec<&Row>> = IndexMap::new();
    group.rows().for_each(|row| pools.entry(&row.id.pool).or_default().push(row));
    let settings: Vec<IndexSet<String>> = pools.values().map(|rows| effective(rows)).collect();
    let built = || settings.iter().filter(|settings| !settings.is_empty());
    let is_shared = |setting: &&String| pools.len() > 1 && built().all(|it| it.contains(*setting));
    let shared: Vec<&str> =
        built().take(1).flatten().filter(is_shared).map(String::as_str).collect();

    let lines = pools.iter().zip(&settings).map(|((&pool, rows), settings)| {
        let own: Vec<&str> =
            settings.iter().filter(|it| !is_shared(it)).map(String::as_str).collect();
        let [version, source] =
            [&rows[0].version, &rows[0].source].map(|it| it.clone().unwrap_or_default());
        vec![Cell::pool(pool), Cell::text(version), Cell::text(source), Cell::text(own.join(", "))]
    });
    let table = Table::new(["Pool", "Version", "Source", "Its own settings"], lines);
    let shared = (!shared.is_empty()).then(|| format!("Every pool ran with {}.", names(shared)));
    let queries = group.points.iter().flat_map(|at| at.point.scenario.queries());
    let sql: IndexSet<&str> = queries.map(|query| query.sql.trim()).collect();
    let blocks = (shared.map(Block::Text).into_iter())
        .chain([Block::Table(table.without_blank_columns())])
        .chain(sql.into_iter().map(|sql| Block::Code(sql.into())));
    Section::new("Settings", blocks)
}

/// `key=value` for each setting of one pool, with every value that the matrix gave it.
fn effective(rows: &[&Row]) -> IndexSet<String> {
    let mut settings: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for (key, value) in rows.iter().flat_map(|row| &row.settings) {
        settings.entry(key).or_default().insert(value);
    }
    let text = |(key, values)| format!("{key}={}", Vec::from_iter(values).join(" / "));
    settings.into_iter().map(text).collect()
}
