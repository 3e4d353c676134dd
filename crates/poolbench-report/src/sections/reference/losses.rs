//! Where the bag loses.

use poolbench_analysis::{Difference, Outcome, Row, Unit};
use poolbench_spec::Question;

use super::{Parts, Topic};
use crate::sections::own_pool::{self, Duel};
use crate::sections::view::At;
use crate::{Block, Section};

pub(super) fn topic(parts: &Parts) -> Topic {
    let points = |wanted: fn(&Question) -> bool| {
        let views = parts.values().filter(move |view| wanted(&view.result.header.question));
        views.flat_map(|view| view.points())
    };
    let runs = || points(|question| *question == Question::Run);
    let duels: Vec<Duel> = runs().flat_map(own_pool::duels).collect();
    let score = own_pool::score(&duels).map(|score| format!("bagpool: {score}"));
    let (lost, rest): (Vec<Duel>, Vec<Duel>) =
        duels.into_iter().partition(|duel| duel.ratio.verdict == Difference::Worse);
    let others: Vec<String> =
        runs().filter_map(slow_recovery).chain(failed_checks(parts)).collect();
    let tuned = own_pool::tuning(points(|question| !matches!(question, Question::Check { .. })));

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

fn slow_recovery(at: At) -> Option<String> {
    let time = |row: &Row| Some(row.recovery?.median_ns.unwrap_or(u64::MAX));
    let rows = || at.rows.iter().filter(|row| !row.is_reference() && time(row).is_some());
    let bag = rows().find(|row| row.is_bag())?;
    let best = rows().min_by_key(|row| time(row)).filter(|best| time(best) < time(bag))?;
    let took = |row: &Row| match row.recovery.and_then(|recovery| recovery.median_ns) {
        Some(0) => format!("`{}` recovered at once", row.id.pool),
        Some(nanos) => {
            format!("`{}` recovered in {}", row.id.pool, Unit::Nanos.format(nanos as f64))
        }
        None => format!("`{}` did not recover", row.id.pool),
    };
    Some(format!("In {}, {}, while {}.", at.place(), took(bag), took(best)))
}

fn failed_checks<'a>(parts: &'a Parts) -> impl Iterator<Item = String> + 'a {
    let checks = parts.values().flat_map(|view| view.summary.checks.iter().flatten());
    let failed = checks.filter(|it| it.outcome == Outcome::Fail && it.pool.starts_with("bag"));
    failed.map(|it| format!("`{}` fails the check `{}`: {}.", it.pool, it.name, it.evidence))
}
