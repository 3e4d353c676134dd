//! The table of rows.

use indexmap::{IndexMap, IndexSet};
use poolbench_analysis::{Difference, Metric, Ratio, Row, Unit, listed};
use poolbench_spec::Status;

use super::Group;
use super::view::At;
use crate::text;
use crate::{Block, Cell, Table, Tone};

pub(super) fn tables(group: &Group) -> Vec<Block> {
    let tables = if group.points.len() > 1 && group.points.iter().all(|at| at.rows.len() == 1) {
        let line = |&at: &At| [vec![Cell::text(at.values())], cells(at, &at.rows[0])].concat();
        let columns = [group.keys()].into_iter().chain(columns(Metric::PerSecond));
        vec![Table::new(columns, group.points.iter().map(line)).without_blank_columns()]
    } else {
        group.points.iter().map(|&at| table(at).captioned(at.params())).collect()
    };
    let tables = tables.into_iter().map(Block::Table).collect();
    group.folded("The figures at every point", tables).into_iter().chain(notes(group)).collect()
}

/// The rows of one point, best first.
pub(super) fn table(at: At) -> Table {
    let mut rows: Vec<&Row> = at.rows.iter().collect();
    rows.sort_by_cached_key(|row| {
        let place = at.standing.ranked().position(|pool| pool == row.id.pool);
        (!row.is_ok(), row.is_reference(), place.unwrap_or(usize::MAX))
    });
    Table::new(columns(at.standing.metric), rows.iter().map(|row| cells(at, row)))
        .without_blank_columns()
}

fn columns(metric: Metric) -> [String; 9] {
    let against = if metric == Metric::PerSecond { "Against leader" } else { "p99 against leader" };
    ["Pool", "Per second", "±", against, "p50", "p99", "Max", "Wait p99", "Failed"].map(Into::into)
}

fn cells(at: At, row: &Row) -> Vec<Cell> {
    let pool = Cell::pool(&row.id.pool);
    if !row.is_ok() {
        return vec![pool, status(row.status)];
    }
    let rate = row.per_second;
    let margin =
        rate.and_then(|rate| Some(rate.high? / rate.value - 1.0)).filter(|it| it.is_finite());
    let time = |nanos: Option<u64>| Cell::figure(Unit::Nanos.or_dash(nanos.map(|it| it as f64)));
    let failed = row.failed_share().filter(|&share| share > 0.0);
    vec![
        pool,
        Cell::figure(Unit::Number.or_dash(rate.map(|rate| rate.value))),
        Cell::figure(margin.map_or(String::new(), |it| format!("{:.1}%", it * 100.0)))
            .toned(Tone::Muted),
        against_leader(at, row),
        time(row.latency_ns.map(|times| times.p50)),
        time(row.latency_ns.map(|times| times.p99)),
        time(row.latency_ns.map(|times| times.max)),
        time(row.acquire_ns.map(|times| times.p99)),
        Cell::figure(Unit::Share.or_dash(failed)).toned(failed.map_or(Tone::Muted, |_| Tone::Bad)),
    ]
}

pub(super) fn status(status: Status) -> Cell {
    match status {
        Status::Ok => Cell::text("ok"),
        Status::Unsupported => Cell::text("unsupported").toned(Tone::Muted),
        Status::Invalid => Cell::text("invalid").toned(Tone::Doubtful),
        Status::Hung => Cell::text("hung").toned(Tone::Bad),
        Status::Crashed => Cell::text("crashed").toned(Tone::Bad),
    }
}

fn against_leader(at: At, row: &Row) -> Cell {
    let (standing, pool) = (at.standing, &row.id.pool);
    let placing = standing.others.iter().find(|other| other.pool == *pool);
    match placing.map(|placing| placing.against_leader) {
        Some(Ratio { ratio: Some(ratio), verdict: Difference::NoClearDifference, .. }) => {
            Cell::text(format!("≈ {}", text::ratio(ratio)))
        }
        Some(Ratio { ratio, .. }) => Cell::text(ratio.map(text::ratio).unwrap_or_default()),
        None if row.is_reference() => Cell::text("reference").toned(Tone::Muted),
        None if standing.unranked.contains(pool) => Cell::text("not ranked").toned(Tone::Bad),
        None if standing.fell_behind.contains(pool) => Cell::text("fell behind").toned(Tone::Bad),
        None if row.backlog_growing => Cell::text("overloaded").toned(Tone::Bad),
        None if standing.winner.as_ref() == Some(pool) => Cell::text("best").toned(Tone::Good),
        None if at.rows.len() > 1 => Cell::text("leader"),
        None => Cell::default(),
    }
}

/// What some pools could not do, each said once.
fn notes(group: &Group) -> Option<Block> {
    let mut notes: IndexMap<String, IndexSet<&str>> = IndexMap::new();
    for row in group.rows() {
        let reason = row.reason.as_deref().unwrap_or("no reason was given").trim_end_matches('.');
        let note = match &row.unsupported_settings {
            _ if row.status == Status::Unsupported => format!("cannot run this: {reason}."),
            lacks if lacks.is_empty() || row.is_reference() => continue,
            lacks => format!("ran without {}, for want of such a setting.", listed(lacks)),
        };
        notes.entry(note).or_default().insert(&row.id.pool);
    }
    let notes = notes.into_iter().map(|(note, pools)| format!("{} {note}", text::names(pools)));
    Some(notes.collect::<Vec<_>>().join(" ")).filter(|notes| !notes.is_empty()).map(Block::Note)
}
