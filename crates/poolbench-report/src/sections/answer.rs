//! What opens the report of a run.

use indexmap::IndexMap;
use poolbench_analysis::{WarningKind, counted, listed};

use super::{Group, Outline, Part, View, verdict};
use crate::{Block, InTerminal, Section};

/// A scenario with more points than this leads with a tally.
const MOST_LEADS: usize = 2;
/// With more than this, the tally is all that it gets.
const MOST_VERDICTS: usize = 8;
const MOST_BROKEN_LIMITS: usize = 20;

pub(super) fn outline(view: &View) -> Outline {
    let groups = view.groups();
    let mut blocks: Vec<Block> =
        groups.iter().flat_map(|group| verdicts(group, groups.len() > 1)).collect();
    if blocks.is_empty() {
        blocks.push(Block::Lead("No trial was finished, so there is nothing to compare.".into()));
    }
    let leading = vec![Section::new("The answer", blocks).in_terminal(InTerminal::Last)];
    Outline {
        title: None,
        leading,
        parts: Part::ALL,
        terminal: InTerminal::Shown,
        warnings: |_| true,
    }
}

fn verdicts(group: &Group, needs_name: bool) -> Vec<Block> {
    if group.points.len() > MOST_LEADS {
        let each = group
            .points
            .iter()
            .map(|&at| format!("With {}: {}", at.params(), verdict::in_full(at)));
        let bullets = (group.points.len() <= MOST_VERDICTS).then(|| Block::Bullets(each.collect()));
        return [Block::Lead(tally(group))].into_iter().chain(bullets).collect();
    }
    let each = group.points.iter().flat_map(|&at| {
        let place = match at.params() {
            _ if needs_name => format!("{}: ", at.place()),
            params if params.is_empty() => params,
            params => format!("With {params}: "),
        };
        let details = verdict::details(at).join(" ");
        let details = (!details.is_empty()).then_some(Block::Text(details));
        [Block::Lead(place + &verdict::headline(at))].into_iter().chain(details)
    });
    each.collect()
}

/// Who won how many of a scenario's points.
pub(super) fn tally(group: &Group) -> String {
    let mut wins: IndexMap<&str, usize> = IndexMap::new();
    let winners = group.points.iter().filter_map(|at| at.standing.winner.as_deref());
    winners.for_each(|winner| *wins.entry(winner).or_default() += 1);
    wins.sort_by(|_, one, _, other| other.cmp(one));
    let (name, points) = (group.name, counted(group.points.len() as u64, "point"));
    if wins.is_empty() {
        return format!("No pool was clearly the best at any of the {points} of {name}.");
    }
    let undecided = match group.points.len() - wins.values().sum::<usize>() {
        0 => String::new(),
        count => format!(" At the other {count}, no pool was clearly the best."),
    };
    let wins = wins.iter().map(|(pool, count)| format!("`{pool}` at {count}"));
    let wins = listed(wins);
    format!("Of the {points} of {name}, the clear winner was {wins}.{undecided}")
}

/// Broken limits and warnings, which every verb's report shows.
pub(super) fn cautions(view: &View, is_shown: fn(WarningKind) -> bool) -> Section {
    let limits = &view.summary.broken_limits;
    let mut lines: Vec<String> =
        limits.iter().take(MOST_BROKEN_LIMITS).map(|it| it.to_string()).collect();
    if limits.len() > lines.len() {
        lines.push(format!("`broken_limits` in the JSON has {} more.", limits.len() - lines.len()));
    }
    let warnings = view.summary.warnings.iter().filter(|warning| is_shown(warning.kind));
    let warnings = warnings.map(ToString::to_string);
    let blocks = lines.into_iter().chain(warnings).map(Block::Warning);
    Section::new("Cautions", blocks).in_terminal(InTerminal::Last)
}
