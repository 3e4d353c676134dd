//! What a pool costs beside a round trip.

use poolbench_analysis::Row;
use poolbench_report::sections::{PointView, verdict};
use poolbench_report::words::Unit;
use poolbench_report::{Block, Cell, Section, Table};

use crate::document::{Parts, Topic};
use crate::which_pool::{groups, scenario};

pub fn topic(parts: &Parts) -> Topic {
    let (mut findings, mut blocks) = (Vec::new(), Vec::new());
    if let Some((finding, table)) = beside_a_look_up(parts) {
        blocks.extend([Block::Lead(finding.clone()), Block::Table(table)]);
        findings.push(finding);
    }
    blocks.extend(round_trips(parts).into_iter().flatten());
    let cycles = groups(parts, "cycles");
    findings.extend(cycles.iter().filter_map(|(_, group)| {
        let at = *group.points.last()?;
        Some(format!("With no database, in {}: {}", at.place(), verdict::headline(at)))
    }));
    let children = cycles
        .iter()
        .map(|(view, group)| scenario(&format!("With no database: {}", group.name), view, group));
    let section = Section::new("What a pool costs beside a round trip", blocks);
    Topic { findings, section: section.with_children(children) }
}

fn is_alone(at: &PointView) -> bool {
    at.point.scenario.load.closed_clients() == Some(1)
}

/// Each ranked pool of a part's first point with one client, and its time for one request.
fn alone<'a>(parts: &'a Parts, part: &str) -> Option<Vec<(&'a Row, f64)>> {
    let at = parts.get(part)?.points().find(is_alone)?;
    let rows = at.standing.ranked().filter_map(|pool| at.row(pool));
    Some(rows.filter_map(|row| Some((row, 1e9 / row.per_second?.value))).collect())
}

fn beside_a_look_up(parts: &Parts) -> Option<(String, Table)> {
    let (_, look_up_ns) = *alone(parts, "postgres")?.first()?;
    let cycles = alone(parts, "cycles")?;
    let ((cheapest, least_ns), (dearest, most_ns)) = (*cycles.first()?, *cycles.last()?);
    let (time, share) = (|ns| Unit::Nanos.format(ns), |ns| Unit::Share.format(ns / look_up_ns));
    let finding = format!(
        "For one client, acquiring and returning a connection takes from {} with `{}` to {} with \
         `{}`. That is {} to {} of the quickest look-up on PostgreSQL, which takes {} with no \
         network in between.",
        time(least_ns),
        cheapest.id.pool,
        time(most_ns),
        dearest.id.pool,
        share(least_ns),
        share(most_ns),
        time(look_up_ns),
    );
    let lines = cycles.iter().map(|&(row, ns)| {
        vec![Cell::pool(&row.id.pool), Cell::figure(time(ns)), Cell::figure(share(ns))]
    });
    Some((finding, Table::new(["Pool", "Acquire and return", "Share of a look-up"], lines)))
}

/// The round trips of each stack, at each point with one client.
fn round_trips(parts: &Parts) -> Option<[Block; 2]> {
    let points: Vec<PointView> = parts.get("postgres")?.points().filter(is_alone).collect();
    let lines = points.first()?.rows.iter().filter(|row| !row.role.is_reference()).map(|row| {
        let trips = points.iter().map(|at| {
            let trips = at.row(&row.id.pool).and_then(|row| row.round_trips_per_request);
            Cell::figure(trips.map_or("–".into(), |trips| format!("{trips:.2}")))
        });
        [Cell::pool(&row.id.pool)].into_iter().chain(trips).collect()
    });
    let columns = ["Stack".to_owned()].into_iter().chain(points.iter().map(PointView::params));
    let sentence = "Pings, and statements that are prepared again, add whole round trips. A proxy \
                    counted these for a request of one statement:";
    Some([Block::Text(sentence.into()), Block::Table(Table::new(columns, lines))])
}
