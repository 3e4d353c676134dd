//! The report of a sweep over pool sizes.

mod answer;
mod charts;
mod tables;

use poolbench_analysis::{SizeForAll, Sizing};
use poolbench_spec::Sweep;

use super::{Outline, Part, ResultView, cautions};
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
        let (ink, point) = (view.palette.ink(&sizing.pool), &view.result.points[sizing.point]);
        let mut figures = Vec::new();
        if let Some(goal) = sweep.goal {
            figures.extend(tables::at_rate(sizing, goal));
            figures.extend(charts::at_rate(sizing, goal));
        }
        figures.extend(charts::throughput(sizing, ink));
        figures.extend(tables::rules(sizing, sweep.goal));

        let mut for_all = view.summary.size_for_all.iter().flatten();
        let mut own = answer::blocks(sizing, sweep.goal, point);
        match for_all.find(|size| size.params == sizing.params) {
            None => answers.extend(own.into_iter().chain(figures)),
            // The rules are measured closely for the first pool, which stands for the others.
            Some(size) if size.pools[0] == sizing.pool => {
                let pools = Vec::from_iter(sizings.iter().filter(|it| it.params == size.params));
                answers.extend(answer::for_all(size, &pools, sweep.goal, point));
                answers.extend(tables::each_pool(&pools, size.recommended));
                let details = format!("In detail, for `{}`:", sizing.pool);
                answers.extend((!sizing.curve.is_empty()).then_some(Block::Text(details)));
                answers.extend(figures);
            }
            Some(_) => {
                own.extend(figures);
                details.push(Section::new(titled("The answer", sizing), own));
            }
        }
        let is_first = |size: &SizeForAll| size.pools[0] == sizing.pool;
        let is_brief =
            view.summary.size_for_all.as_ref().is_some_and(|all| !all.iter().any(is_first));
        let terminal = if is_brief { InTerminal::Hidden } else { InTerminal::Shown };

        let sizes = Section::new(titled("Each size", sizing), each_size(sizing));
        let fit =
            sizing.fit.iter().flat_map(|fit| [answer::fit(fit), charts::fit(sizing, fit, ink)]);
        fits.push(Section::new(titled("The model, fitted", sizing), fit).in_terminal(terminal));
        details.push(sizes.in_terminal(terminal));
    }
    if answers.is_empty() {
        answers.push(Block::Lead("No trial was finished, so there is no size to give.".into()));
    }
    answers.extend(cautions::precision_reached(view));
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
