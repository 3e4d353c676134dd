//! Our stake in one contestant, and its losses beside its wins.

use indexmap::IndexSet;
use poolbench_analysis::{Difference, Duel, DuelOutcome, Eligibility};
use poolbench_spec::{Role, RunKind};

use super::{PointView, ResultView};
use crate::words::{self, counted, listed, metric_name};
use crate::{Block, Cell, InTerminal, Section, Table, Tone};

const MOST_LINES: usize = 40;

pub const STAKE: &str = "We wrote one contestant, bagpool, as well as this harness.";

/// Empty if bagpool did not run.
pub(super) fn section(view: &ResultView) -> Section {
    let (tuned, mut duels) = match view.result.header.kind {
        RunKind::Run => {
            (tuning(view.points()), view.points().flat_map(|at| &at.standing.duels).collect())
        }
        RunKind::Check { .. } => (Some("It was written with these checks in mind.".into()), vec![]),
        RunKind::Reproduce(_) | RunKind::Sweep(_) | RunKind::Map { .. } => {
            (tuning(view.points()), Vec::<&Duel>::new())
        }
    };
    duels.sort_by_key(|duel| duel.verdict() != Difference::Worse);

    let ours = view.summary.rows.iter().filter(|row| row.role.is_ours());
    let ours: IndexSet<&String> = ours.map(|row| &row.id.pool).collect();
    let mut blocks = Vec::new();
    if !ours.is_empty() {
        let stake = format!("{STAKE} It ran here as {}.", words::names(ours));
        let has_variants = view.summary.rows.iter().any(|row| row.role == Role::Variant);
        let variants = (has_variants && view.result.header.kind == RunKind::Run)
            .then(|| "Its variants show what each feature costs, and are not scored.".into());
        let sentences = [Some(stake), tuned, score(&duels), variants];
        blocks.push(Block::Text(sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")));
    }
    if !duels.is_empty() {
        let table = table(&duels[..duels.len().min(MOST_LINES)]);
        blocks.push(Block::PageOnly(vec![Block::Table(table)]));
    }
    Section::new("Our own pool", blocks).in_terminal(InTerminal::Last)
}

pub fn tuning<'a>(points: impl Iterator<Item = PointView<'a>>) -> Option<String> {
    let tuned = points.filter(PointView::tuned_our_pool);
    let tuned: IndexSet<&str> = tuned.map(|at| at.point.name.as_str()).collect();
    (!tuned.is_empty()).then(|| format!("It was tuned on {}.", listed(tuned)))
}

pub fn score(duels: &[&Duel]) -> Option<String> {
    let count = |verdict| duels.iter().filter(|duel| duel.verdict() == verdict).count();
    let (won, lost) = (count(Difference::Better), count(Difference::Worse));
    let unequal =
        |it: &&&Duel| it.verdict() == Difference::Better && !it.different_settings.is_empty();
    let remarks = [
        (duels.iter().filter(unequal).count(), "of the wins had different settings"),
        (count(Difference::NoClearDifference), "showed no clear difference"),
        (count(Difference::TooFewRounds), "had too few rounds to tell"),
    ];
    let remarks = remarks.iter().filter(|(count, _)| *count > 0);
    let remarks: String = remarks.map(|(count, what)| format!("; {count} {what}")).collect();
    (!duels.is_empty()).then(|| {
        format!(
            "It was set against the best other pool, by throughput and by p99 latency. Of {}, it \
             lost {lost} and won {won}{remarks}.",
            counted(duels.len() as u64, "comparison"),
        )
    })
}

pub fn table(duels: &[&Duel]) -> Table {
    let line = |duel: &&Duel| {
        let names = [
            Cell::text(words::place(&duel.ours.scenario, &duel.ours.params)),
            Cell::text(metric_name(duel.metric)),
            Cell::pool(&duel.ours.pool),
            Cell::pool(&duel.rival),
        ];
        let settings = Cell::text(listed(&duel.different_settings));
        names.into_iter().chain(outcome(duel)).chain([settings]).collect()
    };
    let columns = [
        "Where",
        "Figure",
        "Ours",
        "Best other",
        "Our figure",
        "Theirs",
        "Ours ÷ theirs",
        "Outcome",
        "Settings that differ",
    ];
    Table::new(columns, duels.iter().map(line)).without_blank_columns()
}

fn outcome(duel: &Duel) -> [Cell; 4] {
    let lost = |words: &str| Cell::text(words).toned(Tone::Bad);
    let ratio = match duel.outcome {
        DuelOutcome::Compared(ratio) => ratio,
        DuelOutcome::Forfeited(why) => {
            let outcome = lost(match why {
                Eligibility::Starved => "lost: it starved clients",
                Eligibility::FellBehind => "lost: it fell behind",
                Eligibility::Unranked | Eligibility::Reference | Eligibility::Full => {
                    "lost: it has no valid figure"
                }
            });
            return [Cell::default(), Cell::default(), Cell::default(), outcome];
        }
    };
    let [ours, theirs] =
        ratio.figures.map(|it| Cell::figure(words::Unit::of(duel.metric).format(it)));
    let outcome = match ratio.verdict {
        Difference::Better => Cell::text("won").toned(Tone::Good),
        Difference::Worse => lost("lost"),
        Difference::NoClearDifference => Cell::text("no clear difference").toned(Tone::Muted),
        Difference::TooFewRounds => Cell::text("too few rounds").toned(Tone::Muted),
    };
    [ours, theirs, Cell::figure(ratio.ratio.map(words::ratio).unwrap_or_default()), outcome]
}
