//! Broken limits and warnings, which every verb's report shows.

use poolbench_analysis::{Stopped, Trouble, Warning, WarningKind};

use super::ResultView;
use crate::words::trouble::{broken_limit, message, next_step};
use crate::words::{counted, grouped, listed, margin, metric_name, place};
use crate::{Block, InTerminal, Section};

const MOST_OF_ONE_KIND: usize = 20;

/// Says why the rounds ended, where they reached their precision. Where not, a warning does.
pub(super) fn precision_reached(view: &ResultView) -> Option<Block> {
    let all = &view.summary.precision;
    let reached = all.iter().filter(|it| it.stopped == Stopped::PrecisionReached);
    let each = reached.filter_map(|it| {
        let known = it.widest.map_or("the answer was clear".into(), |widest| {
            let (metric, wanted) = (metric_name(widest.metric), margin(widest.wanted));
            format!("the answer was known to {wanted} in {metric}")
        });
        let place = (all.len() > 1).then(|| format!(" for {}", place(&it.scenario, &it.params)));
        let rounds = counted(it.rounds.into(), "round");
        it.had_questions.then(|| (known, rounds + &place.unwrap_or_default()))
    });
    let sentences = grouped(each)
        .into_iter()
        .map(|(known, rounds)| format!("After {}, {known}.", listed(rounds)));
    sentences.reduce(|all, next| format!("{all} {next}")).map(Block::Note)
}

pub(super) fn section(view: &ResultView, is_shown: fn(WarningKind) -> bool) -> Section {
    let limits = capped(view.summary.broken_limits.iter().map(broken_limit), "broken_limits");
    let is_alike = |one: &Warning, next: &Warning| {
        one.kind == next.kind && next_step(&one.trouble) == next_step(&next.trouble)
    };
    let kinds = view.summary.warnings.chunk_by(is_alike).filter(|alike| is_shown(alike[0].kind));
    let blocks = limits.into_iter().map(Block::Warning).chain(kinds.flat_map(warnings));
    Section::new("Cautions", blocks).in_terminal(InTerminal::Last)
}

/// Each row has its own line, and the last says what to do about them all.
fn warnings(alike: &[Warning]) -> Vec<Block> {
    let trouble = &alike[0].trouble;
    let mut lines = capped(alike.iter().map(message), "warnings");
    if let Some(last) = lines.last_mut() {
        *last = format!("{last} {}", next_step(trouble));
    }
    let may_be_right = matches!(trouble, Trouble::MatchedNothing { .. } | Trouble::LateTimers);
    lines.into_iter().map(if may_be_right { Block::Text } else { Block::Warning }).collect()
}

fn capped(lines: impl ExactSizeIterator<Item = String>, json_key: &str) -> Vec<String> {
    let more = lines.len().saturating_sub(MOST_OF_ONE_KIND);
    let rest = (more > 0).then(|| format!("`{json_key}` in the JSON has {more} more like this."));
    lines.take(MOST_OF_ONE_KIND).chain(rest).collect()
}
