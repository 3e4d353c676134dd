//! From a result to the sections of its report.

mod answer;
pub mod appendix;
mod cautions;
mod checks;
mod claims;
mod comparison;
pub mod costs;
mod latency;
pub mod load;
mod map;
pub mod own_pool;
pub mod results;
pub mod setup;
mod sweep;
pub mod throughput;
pub mod timelines;
pub mod verdict;
mod view;

use poolbench_analysis::WarningKind;
use poolbench_spec::RunKind;

pub use comparison::comparison;
pub use view::{PointView, ResultView, ScenarioView};

use crate::words::listed;
use crate::{Block, Document, InTerminal, Section};

/// A verb's say in its report. Broken limits, the machine and the command are always shown, and
/// so is our stake in one pool if that ran.
pub(crate) struct Outline {
    /// By default, the names of the scenarios.
    pub title: Option<String>,
    /// The sections that open the report.
    pub leading: Vec<Section>,
    /// Which general sections follow for each scenario; if none, the scenarios get no section.
    pub parts: &'static [Part],
    /// Whether a terminal shows the tables of those sections.
    pub terminal: InTerminal,
    /// Which warnings to show. A verb that provokes failures has no need to warn of them.
    pub warnings: fn(WarningKind) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// Bars with intervals, or lines over the matrix.
    Throughput,
    /// The table of rows.
    Results,
    /// Percentile curves and histograms.
    Latency,
    /// Failures, backlog, recovery and the kinds of request.
    Load,
    Timelines,
    /// The wait against the rest, round trips, CPU and fairness.
    Costs,
    /// Each pool's effective settings, and the SQL.
    Settings,
}

impl Part {
    pub const ALL: &[Self] = &[
        Self::Throughput,
        Self::Results,
        Self::Latency,
        Self::Load,
        Self::Timelines,
        Self::Costs,
        Self::Settings,
    ];
}

fn outline(view: &ResultView) -> Outline {
    match &view.result.header.kind {
        RunKind::Run => answer::outline(view),
        RunKind::Reproduce(asked) => claims::outline(view, asked),
        RunKind::Check { options } => checks::outline(view, options),
        RunKind::Sweep(sweep) => sweep::outline(view, sweep),
        RunKind::Map { .. } => map::outline(view.summary.map.as_ref()),
    }
}

/// The section that answers the verb's question.
pub fn opening(view: &ResultView) -> Option<Section> {
    outline(view).leading.into_iter().next()
}

pub(crate) fn document(view: &ResultView) -> Document {
    let Outline { title, leading, parts, terminal, warnings } = outline(view);
    let groups = view.groups();
    let scenarios = groups.iter().filter(|_| !parts.is_empty());
    let scenarios = scenarios.map(|group| scenario(view, group, parts).in_terminal(terminal));
    let mut leading = leading.into_iter();
    let sections = (leading.next().into_iter())
        .chain([cautions::section(view, warnings)])
        .chain(leading)
        .chain(scenarios)
        .chain([own_pool::section(view), appendix::section(view)]);
    Document {
        title: title.unwrap_or_else(|| match groups.len() {
            1..=4 => listed(groups.iter().map(|group| group.name)),
            count => format!("{count} scenarios"),
        }),
        subtitle: appendix::subtitle(view.result),
        sections: sections.filter(|section| !section.is_empty()).collect(),
        palette: view.palette.clone(),
    }
}

fn scenario(view: &ResultView, group: &ScenarioView, parts: &[Part]) -> Section {
    let mut blocks: Vec<Block> = setup::introduction(group);
    let mut children = Vec::new();
    for part in parts {
        match part {
            Part::Throughput => blocks.extend(throughput::charts(view, group)),
            Part::Results => blocks.extend(results::blocks(group)),
            Part::Latency => children.push(latency::section(view, group)),
            Part::Load => children.extend([load::section(group), load::requests(group)]),
            Part::Timelines => children.push(timelines::section(view, group)),
            Part::Costs => children.push(costs::section(group)),
            Part::Settings => children.push(setup::settings(group)),
        }
    }
    Section::new(group.name, blocks).with_children(children)
}
