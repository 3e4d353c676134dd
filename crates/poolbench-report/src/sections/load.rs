//! What became of the requests: failures, backlog, recovery, and each kind in a mix.

use poolbench_analysis::{Recovery, Row};

use super::ScenarioView;
use crate::words::{Unit, counted};
use crate::{Block, Cell, InTerminal, Section, Table, Tone};

const MOST_CAUSES: usize = 3;

pub(super) fn section(group: &ScenarioView) -> Section {
    let causes = group.table(&["Code", "Count", "For example"], |row| {
        let causes = row.failures.iter().take(MOST_CAUSES).map(|cause| {
            vec![Cell::code(&cause.code), count(cause.count), Cell::text(&cause.message)]
        });
        causes.collect()
    });
    let causes = causes.map(|table| Block::Folded {
        summary: "The commonest causes of failure".into(),
        blocks: vec![Block::Table(table)],
    });
    let blocks = outcomes(group).map(Block::Table).into_iter().chain(causes).collect();
    Section::new("Under strain", group.folded("The figures at every point", blocks))
        .in_terminal(InTerminal::Shown)
}

/// `None` if nothing failed, fell behind or had to recover.
pub fn outcomes(group: &ScenarioView) -> Option<Table> {
    let is_strained = |row: &Row| {
        row.backlog_growing
            || row.recovery.is_some()
            || row.failed_share().is_some_and(|it| it > 0.0)
    };
    let columns = [
        "Timeouts",
        "Errors",
        "Cancelled",
        "Dropped",
        "Backlog grew",
        "Opened",
        "Recovery",
        "Over",
    ];
    let mut rounds = group.rows().filter(|row| row.is_ok()).map(|row| row.rounds.len());
    let rounds_differ = rounds.next().is_some_and(|first| rounds.any(|other| other != first));
    let table = group.table(&columns, |row| {
        let counts = row.counts.unwrap_or_default();
        let failures = [counts.timeouts, counts.errors, counts.cancelled, counts.dropped];
        let growth = row.backlog_growth_per_second.filter(|_| row.backlog_growing);
        let rest = [
            Cell::figure(Unit::PerSecond.or_dash(growth))
                .toned(growth.map_or(Tone::Plain, |_| Tone::Bad)),
            Cell::figure(Unit::Number.or_dash(row.connections_opened.map(|it| it as f64))),
            row.recovery.map(recovery).unwrap_or_default(),
            Cell::text(if rounds_differ {
                counted(row.rounds.len() as u64, "round")
            } else {
                String::new()
            }),
        ];
        vec![failures.into_iter().map(count).chain(rest).collect()]
    });
    table.filter(|_| group.rows().any(|row| row.is_ok() && is_strained(row)))
}

fn recovery(Recovery { rounds, recovered, median_ns, .. }: Recovery) -> Cell {
    let time = match median_ns {
        None if recovered == 0 => return Cell::figure("never").toned(Tone::Bad),
        None => return Cell::figure(format!("only {recovered} of {rounds}")).toned(Tone::Bad),
        Some(0) => "at once".into(),
        Some(nanos) => Unit::Nanos.format(nanos as f64),
    };
    if recovered == rounds {
        return Cell::figure(time);
    }
    Cell::figure(format!("{time}, in {recovered} of {rounds}")).toned(Tone::Doubtful)
}

/// A dash for none, so that a column of them can be left out.
fn count(count: u64) -> Cell {
    Cell::figure(Unit::Number.or_dash((count > 0).then_some(count as f64)))
}

/// Each kind of request in a mix, and the rows that a real database gave.
pub(super) fn requests(group: &ScenarioView) -> Section {
    let is_mix = group.rows().any(|row| row.by_request.len() > 1);
    let columns = ["Request", "Completed", "Failed", "Rows each", "p50", "p99"];
    let table = group.table(&columns, |row| {
        let kinds = row.by_request.iter().filter(|_| is_mix || row.rows_returned.is_some());
        let lines = kinds.map(|kind| {
            let rows = kind.rows_returned.map(|rows| rows as f64 / kind.completed.max(1) as f64);
            let time =
                |nanos: Option<u64>| Cell::figure(Unit::Nanos.or_dash(nanos.map(|it| it as f64)));
            vec![
                Cell::text(&kind.name),
                Cell::figure(Unit::Number.format(kind.completed as f64)),
                count(kind.failed),
                Cell::figure(Unit::Number.or_dash(rows)),
                time(kind.latency_ns.map(|times| times.p50)),
                time(kind.latency_ns.map(|times| times.p99)),
            ]
        });
        lines.collect()
    });
    let blocks =
        group.folded("The figures at every point", table.map(Block::Table).into_iter().collect());
    Section::new("By request", blocks).in_terminal(if is_mix {
        InTerminal::Shown
    } else {
        InTerminal::Hidden
    })
}
