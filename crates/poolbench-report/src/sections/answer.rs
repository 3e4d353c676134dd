//! What opens the report of a run.

use indexmap::{IndexMap, IndexSet};
use poolbench_spec::BackendKind;

use super::{Outline, Part, ResultView, ScenarioView, cautions, verdict};
use crate::words::{self, counted, listed, names};
use crate::{Block, InTerminal, Section};

/// A scenario with more points than this leads with a tally.
const MOST_LEADS: usize = 2;
/// With more than this, the tally is all that it gets.
const MOST_VERDICTS: usize = 8;

pub(super) fn outline(view: &ResultView) -> Outline {
    let groups = view.groups();
    let mut blocks: Vec<Block> =
        groups.iter().flat_map(|group| verdicts(group, groups.len() > 1)).collect();
    if blocks.is_empty() {
        blocks.push(Block::Lead("No trial was finished, so there is nothing to compare.".into()));
    }
    blocks.extend(database(view).map(Block::Text));
    blocks.extend(cautions::precision_reached(view));
    let leading = vec![Section::new("The answer", blocks).in_terminal(InTerminal::Last)];
    Outline {
        title: None,
        leading,
        parts: Part::ALL,
        terminal: InTerminal::Shown,
        warnings: |_| true,
    }
}

fn verdicts(group: &ScenarioView, needs_name: bool) -> Vec<Block> {
    if group.points.len() > MOST_LEADS {
        let each = group
            .points
            .iter()
            .map(|&at| format!("With {}: {}", at.params(), verdict::in_full(at)));
        let bullets = (group.points.len() <= MOST_VERDICTS).then(|| Block::Bullets(each.collect()));
        return [Block::Lead(tally(group) + &qualifications(group))]
            .into_iter()
            .chain(bullets)
            .collect();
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
fn tally(group: &ScenarioView) -> String {
    let mut wins: IndexMap<&str, usize> = IndexMap::new();
    let winners = group.points.iter().filter_map(|at| at.standing.winner.as_deref());
    winners.for_each(|winner| *wins.entry(winner).or_default() += 1);
    wins.sort_by(|_, one, _, other| other.cmp(one));
    let (name, points) = (group.name, counted(group.points.len() as u64, "point"));
    let ties = group.points.iter().filter_map(|at| at.standing.tie_is_equal_within());
    let equal = ties.clone().reduce(f64::max).map_or(String::new(), |gap| {
        format!(
            " At {} of them, the best pools are equal within {}.",
            ties.count(),
            words::at_most(gap)
        )
    });
    if wins.is_empty() {
        return format!("No pool was clearly the best at any of the {points} of {name}.{equal}");
    }
    let undecided = match group.points.len() - wins.values().sum::<usize>() {
        0 => String::new(),
        count => format!(" At the other {count}, no pool was clearly the best.{equal}"),
    };
    let wins = wins.iter().map(|(pool, count)| format!("`{pool}` at {count}"));
    let wins = listed(wins);
    let mut won = group.points.iter().filter(|at| at.standing.winner.is_some());
    let settings = match won.any(|at| at.standing.settings_that_matter().next().is_some()) {
        true => ", but the pools' settings differed",
        false => "",
    };
    format!("Of the {points} of {name}, the clear winner was {wins}{settings}.{undecided}")
}

/// What the headlines of the single points would have said besides.
fn qualifications(group: &ScenarioView) -> String {
    let standings = || group.points.iter().map(|at| at.standing);
    let starved = standings().flat_map(|standing| &standing.starved);
    let failing = group.rows().filter(|row| row.is_ok() && row.fails_often());
    let settings = standings().flat_map(|standing| standing.settings_that_matter());
    let [starved, failing] = [starved.collect(), failing.map(|row| &row.id.pool).collect()]
        .map(|all: IndexSet<&String>| (!all.is_empty()).then(|| names(all)));
    let sentences = [
        starved.map(|pools| format!(" {pools} starved clients at one point or more.")),
        failing.map(|pools| format!(" {pools} failed over 1% of requests at one point or more.")),
        verdict::other_settings(settings).map(|sentence| format!(" {sentence}")),
    ];
    sentences.into_iter().flatten().collect()
}

fn database(view: &ResultView) -> Option<String> {
    let databases: IndexSet<&str> = view.points().map(|at| words::database(at.point)).collect();
    let is_simulated = view.points().any(|at| at.standing.backend == BackendKind::Sim);
    let next =
        is_simulated.then_some(" For a real one, try `poolbench run postgres-select --url URL`.");
    (!databases.is_empty())
        .then(|| format!("This was measured on {}.{}", listed(databases), next.unwrap_or_default()))
}
