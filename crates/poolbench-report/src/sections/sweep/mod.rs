//! The report of a sweep over pool sizes.

mod charts;
mod tables;
mod words;

use poolbench_analysis::{RowId, Sizing};
use poolbench_spec::{Goal, Sweep};

use super::{Outline, Part, View};
use crate::{Block, InTerminal, Section};

const IDLE_MISLEADS: &str = "Every connection was in use. The server calls one idle until it has \
    read the next statement, so short statements look idle even when its cores are full.";

pub(super) fn outline(view: &View, sweep: &Sweep) -> Outline {
    let sizings = view.summary.sizing.as_deref().unwrap_or_default();
    let titled = |title: &str, sizing: &Sizing| match sizings {
        [_] => title.to_owned(),
        _ => format!("{title}: {}", label(sizing)),
    };
    let (mut answers, mut fits, mut details) = (Vec::new(), Vec::new(), Vec::new());
    for sizing in sizings {
        let name = (sizings.len() > 1).then(|| label(sizing));
        let ink = view.palette.ink(&sizing.pool);
        answers.extend(words::answer(sizing, sweep.goal, name));
        answers.extend(charts::throughput(sizing, ink));
        answers.extend(tables::rules(sizing));

        let sizes = Section::new(titled("Each size", sizing), each_size(sizing, sweep.goal));
        let fit =
            sizing.fit.iter().flat_map(|fit| [words::fit(fit), charts::fit(sizing, fit, ink)]);
        fits.push(
            Section::new(titled("The model, fitted", sizing), fit).in_terminal(InTerminal::Shown),
        );
        details.push(sizes.in_terminal(InTerminal::Shown));
    }
    if answers.is_empty() {
        answers.push(Block::Lead("No trial was finished, so there is no size to give.".into()));
    }
    let answer =
        Section::new("The answer", answers).with_children(fits).in_terminal(InTerminal::Last);
    Outline {
        title: sizings.first().map(|sizing| format!("Pool size for {}", sizing.scenario)),
        leading: [answer].into_iter().chain(details).collect(),
        parts: &[Part::Settings],
        terminal: InTerminal::Hidden,
        warnings: |_| true,
    }
}

/// Tells one answer from the others of its sweep.
fn label(sizing: &Sizing) -> String {
    let params =
        sizing.params.iter().map(|(key, value)| format!("{key}={}", RowId::value_text(value)));
    [sizing.pool.clone()].into_iter().chain(params).collect::<Vec<_>>().join(", ")
}

fn each_size(sizing: &Sizing, goal: Option<Goal>) -> Vec<Block> {
    let at_rate = goal.map(|goal| [tables::at_rate(sizing, goal), charts::at_rate(sizing, goal)]);
    let activity = tables::activity(sizing);
    let caveat = activity.as_ref().map(|_| Block::Note(IDLE_MISLEADS.into()));
    let saturated = [tables::curve(sizing), charts::latency(sizing), activity, caveat];
    saturated.into_iter().chain(at_rate.into_iter().flatten()).flatten().collect()
}
