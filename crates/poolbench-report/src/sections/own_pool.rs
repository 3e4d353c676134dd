//! Our stake in one contestant, and its losses beside its wins.

use indexmap::IndexSet;
use poolbench_analysis::{Difference, Metric, Ratio, Row, listed};

use super::View;
use super::view::At;
use crate::text;
use crate::{Block, Cell, InTerminal, Section, Table, Tone};

/// bagpool as it is shipped. Its variants with one strategy changed are experiments.
const AS_SHIPPED: [&str; 3] = ["bag", "bag-blocking", "bagpool-postgres"];
const MOST_LINES: usize = 40;

pub(super) const STAKE: &str = "We wrote one contestant, bagpool (`bag`), as well as this harness.";

/// The bag against the best of the other pools, at one point and by one figure.
pub(super) struct Duel<'a> {
    pub bag: &'a Row,
    pub rival: &'a Row,
    pub ratio: Ratio,
}

pub(super) fn section(view: &View) -> Section {
    let tuned = tuning(view.points());
    let is_run = view.result.header.question == poolbench_spec::Question::Run;
    let mut duels: Vec<Duel> = view.points().filter(|_| is_run).flat_map(duels).collect();
    duels.sort_by_key(|duel| duel.ratio.verdict != Difference::Worse);

    let sentences = [Some(STAKE.to_owned()), tuned, score(&duels)];
    let mut blocks =
        vec![Block::Text(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))];
    if !duels.is_empty() {
        let table = table(&duels[..duels.len().min(MOST_LINES)]);
        blocks.push(Block::PageOnly(vec![Block::Table(table)]));
    }
    Section::new("Our own pool", blocks).in_terminal(InTerminal::Last)
}

pub(super) fn tuning<'a>(points: impl Iterator<Item = At<'a>>) -> Option<String> {
    let tuned = points.filter(|at| at.point.scenario.bag_tuned);
    let tuned: IndexSet<&str> = tuned.map(|at| at.point.name.as_str()).collect();
    (!tuned.is_empty()).then(|| format!("It was tuned on {}.", listed(tuned)))
}

/// By the figure that ranks the point, and by the tail.
pub(super) fn duels<'a>(at: At<'a>) -> Vec<Duel<'a>> {
    let sound = || {
        let rows = at.rows.iter().filter(|row| row.is_ok() && !row.is_reference());
        rows.filter(|row| !at.standing.unranked.contains(&row.id.pool))
    };
    let metrics: IndexSet<Metric> = [at.standing.metric, Metric::LatencyP99].into();
    let duel = |bag: &'a Row, metric: Metric| {
        let sign = if metric.more_is_better() { -1.0 } else { 1.0 };
        // A pool that fails its requests early has a short tail, which is no merit.
        let is_match = |row: &Row| metric.more_is_better() || !row.fails_often();
        let rivals = sound().filter(|row| !row.is_bag() && is_match(row));
        let rivals = rivals.filter_map(|rival| Some((rival, sign * metric.overall(rival)?)));
        let (rival, _) = rivals.min_by(|one, other| one.1.total_cmp(&other.1))?;
        let mut ratio = Ratio::between(bag, rival, metric)?;
        if !is_match(bag) {
            ratio.verdict = Difference::Worse;
        }
        Some(Duel { bag, rival, ratio })
    };
    let bags = sound().filter(|row| AS_SHIPPED.contains(&row.implementation.as_str()));
    bags.flat_map(|bag| metrics.iter().filter_map(move |&metric| duel(bag, metric))).collect()
}

pub(super) fn score(duels: &[Duel]) -> Option<String> {
    let count = |verdict| duels.iter().filter(|duel| duel.ratio.verdict == verdict).count();
    let (won, lost) = (count(Difference::Better), count(Difference::Worse));
    let all = poolbench_analysis::counted(duels.len() as u64, "comparison");
    (!duels.is_empty()).then(|| {
        format!(
            "In {all} with the best of the other pools, by throughput and by p99 latency, it \
             lost {lost} and won {won}, with no clear difference in {}.",
            duels.len() - won - lost
        )
    })
}

pub(super) fn table(duels: &[Duel]) -> Table {
    let line = |Duel { bag, rival, ratio }: &Duel| {
        let outcome = match ratio.verdict {
            Difference::Better => Cell::text("won").toned(Tone::Good),
            Difference::Worse => Cell::text("lost").toned(Tone::Bad),
            Difference::NoClearDifference => Cell::text("no clear difference").toned(Tone::Muted),
            Difference::TooFewRounds => Cell::text("too few rounds").toned(Tone::Muted),
        };
        vec![
            Cell::text(bag.id.place()),
            Cell::text(ratio.metric.name()),
            Cell::pool(&bag.id.pool),
            Cell::pool(&rival.id.pool),
            Cell::figure(ratio.ratio.map(text::ratio).unwrap_or_default()),
            outcome,
        ]
    };
    Table::new(
        ["Where", "Figure", "Ours", "Best other", "Ours ÷ theirs", "Outcome"],
        duels.iter().map(line),
    )
}
