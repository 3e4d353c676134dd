//! Which pool, when.

use poolbench_report::sections::{
    PointView, ResultView, ScenarioView, costs, results, setup, throughput, verdict,
};
use poolbench_report::words::{self, Unit, listed};
use poolbench_report::{Block, Cell, Section, Table};
use poolbench_spec::Metric;

use crate::document::{Parts, Topic};

pub fn topic(parts: &Parts) -> Topic {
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
    for (view, group) in groups(parts, "postgres-cached") {
        findings.extend(group.points.iter().map(|&at| {
            format!("As shipped, but with each stack's statement cache: {}", verdict::headline(at))
        }));
        children.push(scenario("As shipped, with a statement cache", view, &group));
    }
    for (view, group) in groups(parts, "churn") {
        let mut section = scenario("Statement churn on PostgreSQL", view, &group);
        let blocks = costs::section(&group).blocks;
        section.blocks.push(Block::Folded { summary: "Whose cost is it?".into(), blocks });
        children.push(section);
    }
    Topic { findings, section: Section::new("Which pool, when", []).with_children(children) }
}

pub fn groups<'a>(parts: &'a Parts, name: &str) -> Vec<(&'a ResultView<'a>, ScenarioView<'a>)> {
    let view = parts.get(name).into_iter();
    view.flat_map(|view| view.groups().into_iter().map(move |group| (view, group))).collect()
}

/// One scenario in brief: who led where, and the bars.
pub fn scenario(title: &str, view: &ResultView, group: &ScenarioView) -> Section {
    let keys = group.keys();
    let columns =
        [&*keys, "Leader", "Per second", "Within its noise", "Slowest", "Slowest ÷ leader"];
    let leaders = Table::new(columns, group.points.iter().map(|&at| leaders(at)));
    let verdicts = group.points.iter().filter_map(|&at| {
        let settings = verdict::other_settings(at.standing.settings_that_matter());
        let findings: Vec<String> =
            [verdict::starvation(at), settings, verdict::tails(at)].into_iter().flatten().collect();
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
        blocks: results::tables(group),
    };
    Section::new(title, blocks.chain(details).chain([figures]))
}

fn leaders(at: PointView) -> Vec<Cell> {
    let standing = at.standing;
    let Some(leader) = at.leader() else {
        return vec![Cell::text(at.values()), Cell::text("no pool is ranked")];
    };
    let level = standing.tied();
    let last = standing.last();
    vec![
        Cell::text(at.values()),
        Cell::pool(&leader.id.pool),
        Cell::figure(Unit::Number.or_dash(leader.per_second.map(|rate| rate.value))),
        Cell::text(listed(level.map(|other| &other.pool))),
        last.map(|last| Cell::pool(&last.pool)).unwrap_or_default(),
        Cell::figure(
            last.and_then(|it| it.against_leader.ratio).map(words::ratio).unwrap_or_default(),
        ),
    ]
}
