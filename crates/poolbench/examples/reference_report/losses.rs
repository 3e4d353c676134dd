//! Where the bag loses.

use poolbench_analysis::{CheckOutcome, Difference, Duel, JudgedCheck};
use poolbench_report::sections::{PointView, ResultView, own_pool, verdict};
use poolbench_report::words::check::evidence;
use poolbench_report::{Block, Section};
use poolbench_spec::RunKind;

use crate::document::{Parts, Topic};

pub fn topic(parts: &Parts) -> Topic {
    let points = |wanted: fn(&RunKind) -> bool| {
        let views = parts.values().filter(move |view| wanted(&view.result.header.kind));
        views.flat_map(|view| view.points())
    };
    let runs = || points(|kind| *kind == RunKind::Run);
    let duels: Vec<&Duel> = runs().flat_map(|at| &at.standing.duels).collect();
    let score = own_pool::score(&duels).map(|score| format!("bagpool: {score}"));
    let (lost, rest): (Vec<&Duel>, Vec<&Duel>) =
        duels.into_iter().partition(|duel| duel.verdict() == Difference::Worse);
    let others: Vec<String> =
        runs().filter_map(slow_recovery).chain(parts.values().flat_map(failed_checks)).collect();
    let tuned = own_pool::tuning(points(|kind| !matches!(kind, RunKind::Check { .. })));

    let rest = (!rest.is_empty()).then(|| Block::Folded {
        summary: "The other comparisons".into(),
        blocks: vec![Block::Table(own_pool::table(&rest))],
    });
    let blocks = [
        score.clone().map(Block::Lead),
        tuned.map(Block::Text),
        (!lost.is_empty()).then(|| Block::Table(own_pool::table(&lost))),
        (!others.is_empty()).then_some(Block::Bullets(others)),
        rest,
    ];
    let section = Section::new("Where the bag loses", blocks.into_iter().flatten());
    Topic { findings: score.into_iter().collect(), section }
}

fn slow_recovery(at: PointView) -> Option<String> {
    let times = &at.standing.recoveries;
    let ours = times.iter().find(|(pool, _)| at.row(pool).is_some_and(|row| row.role.is_ours()))?;
    let best = times.first().filter(|best| best.1 != ours.1)?;
    let [ours, best] = [ours, best].map(verdict::recovered);
    Some(format!("In {}, {ours}, while {best}.", at.place()))
}

fn failed_checks(view: &ResultView) -> Vec<String> {
    let is_ours = |check: &&JudgedCheck| {
        view.summary.rows.iter().any(|row| row.id.pool == check.pool && row.role.is_ours())
    };
    let checks = view.summary.checks.iter().flatten().filter(is_ours);
    let failed = checks.filter(|check| check.outcome == CheckOutcome::Fail);
    failed
        .map(|it| format!("`{}` fails the check `{}`: {}.", it.pool, it.name, evidence(it)))
        .collect()
}
