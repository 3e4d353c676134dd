//! Which pool, when.

use poolbench_analysis::{Metric, Unit, listed};

use super::{Parts, Topic};
use crate::sections::view::At;
use crate::sections::{Group, View, costs, results, setup, throughput, verdict};
use crate::text;
use crate::{Block, Cell, Section, Table};

pub(super) fn topic(parts: &Parts) -> Topic {
    let mut findings = Vec::new();
    let mut children = Vec::new();
    for (view, group) in groups(parts, "postgres") {
        let busy = group.points.iter().filter(|at| at.point.scenario.load.clients != Some(1));
        findings.extend(
            busy.map(|&at| {
                format!("On PostgreSQL, with {}: {}", at.params(), verdict::headline(at))
            }),
        );
        children.push(scenario("Look-ups on PostgreSQL", view, &group));
    }
    for (view, group) in groups(parts, "churn") {
        let mut section = scenario("Statement churn on PostgreSQL", view, &group);
        let blocks = costs::section(&group).blocks;
        section.blocks.push(Block::Folded { summary: "Whose cost is it?".into(), blocks });
        children.push(section);
    }
    Topic { findings, section: Section::new("Which pool, when", []).with_children(children) }
}

pub(super) fn groups<'a>(parts: &'a Parts, name: &str) -> Vec<(&'a View<'a>, Group<'a>)> {
    let view = parts.get(name).into_iter();
    view.flat_map(|view| view.groups().into_iter().map(move |group| (view, group))).collect()
}

/// One scenario in brief: who led where, and the bars.
pub(super) fn scenario(title: &str, view: &View, group: &Group) -> Section {
    let keys = group.keys();
    let columns =
        [&*keys, "Fastest", "Per second", "Within its noise", "Slowest", "Slowest ÷ fastest"];
    let leaders = Table::new(columns, group.points.iter().map(|&at| leaders(at)));
    let tables = group.points.iter().map(|&at| results::table(at).captioned(at.params()));
    let verdicts = group.points.iter().filter_map(|&at| {
        let findings: Vec<String> =
            [verdict::tails(at), verdict::starvation(at)].into_iter().flatten().collect();
        (!findings.is_empty()).then(|| format!("{}: {}", at.place(), findings.join(" ")))
    });
    let verdicts: Vec<String> = verdicts.collect();
    let details = (!verdicts.is_empty()).then_some(Block::Bullets(verdicts));
    let blocks = setup::introduction(group).into_iter().chain([
        Block::Table(leaders.without_blank_columns()),
        throughput::bars(view, group.name, &group.points, Metric::PerSecond),
    ]);
    let figures = Block::Folded {
        summary: "Every figure, with latency".into(),
        blocks: tables.map(Block::Table).collect(),
    };
    Section::new(title, blocks.chain(details).chain([figures]))
}

fn leaders(at: At) -> Vec<Cell> {
    let standing = at.standing;
    let Some(leader) = standing.leader.as_deref().and_then(|pool| at.row(pool)) else {
        return vec![Cell::text(at.values()), Cell::text("no pool is ranked")];
    };
    let level = standing.others.iter().filter(|other| !other.is_beaten());
    let last = standing.others.last().filter(|last| last.is_beaten());
    vec![
        Cell::text(at.values()),
        Cell::pool(&leader.id.pool),
        Cell::figure(Unit::Number.or_dash(Metric::PerSecond.overall(leader))),
        Cell::text(listed(level.map(|other| &other.pool))),
        last.map(|last| Cell::pool(&last.pool)).unwrap_or_default(),
        Cell::figure(
            last.and_then(|it| it.against_leader.ratio).map(text::ratio).unwrap_or_default(),
        ),
    ]
}
