//! The report of a sweep over pool sizes.

mod answer;
mod charts;
mod tables;

use poolbench_analysis::Sizing;
use poolbench_spec::Sweep;

use super::{Outline, Part, ResultView};
use crate::{Block, InTerminal, Section, words};

const IDLE_MISLEADS: &str = "Every connection was in use. The server calls one idle until it has \
    read the next statement, so short statements look idle even when its cores are full.";

pub(super) fn outline(view: &ResultView, sweep: &Sweep) -> Outline {
    let sizings = view.summary.sizing.as_deref().unwrap_or_default();
    let titled = |title: &str, sizing: &Sizing| match sizings {
        [_] => title.to_owned(),
        _ => format!("{title}: {}", label(sizing)),
    };
    let (mut answers, mut fits, mut details) = (Vec::new(), Vec::new(), Vec::new());
    for sizing in sizings {
        let ink = view.palette.ink(&sizing.pool);
        answers.extend(answer::blocks(sizing, sweep.goal, &view.result.points[sizing.point]));
        if let Some(goal) = sweep.goal {
            answers.extend(tables::at_rate(sizing, goal));
            answers.extend(charts::at_rate(sizing, goal));
        }
        answers.extend(charts::throughput(sizing, ink));
        answers.extend(tables::rules(sizing, sweep.goal));

        let sizes = Section::new(titled("Each size", sizing), each_size(sizing));
        let fit =
            sizing.fit.iter().flat_map(|fit| [answer::fit(fit), charts::fit(sizing, fit, ink)]);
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
    match words::params(&sizing.params) {
        params if params.is_empty() => sizing.pool.clone(),
        params => format!("{}, {params}", sizing.pool),
    }
}

fn each_size(sizing: &Sizing) -> Vec<Block> {
    let activity = tables::activity(sizing);
    let caveat = activity.as_ref().map(|_| Block::Note(IDLE_MISLEADS.into()));
    let saturated = [tables::curve(sizing), charts::latency(sizing), activity, caveat];
    saturated.into_iter().flatten().collect()
}
