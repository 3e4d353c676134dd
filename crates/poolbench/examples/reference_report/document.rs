//! The project's own `REPORT.md`, from the results that `scripts/report` keeps.

use indexmap::{IndexMap, IndexSet};
use poolbench_analysis::{Summary, WarningKind};
use poolbench_report::chart::Palette;
use poolbench_report::sections::timelines::{self, Track};
use poolbench_report::sections::{
    ResultView, appendix, load, opening, own_pool, results, setup, verdict,
};
use poolbench_report::words::{counted, names, trouble};
use poolbench_report::{Block, Cell, Document, Section, Table};
use poolbench_spec::RunResult;

use crate::{cost, losses, which_pool};

/// Each result, by the name that `scripts/report` gives it.
pub type Parts<'a> = IndexMap<&'a str, ResultView<'a>>;

/// One of the questions that the report answers.
pub struct Topic {
    /// For the summary at the top.
    pub findings: Vec<String>,
    pub section: Section,
}

/// A topic whose results are absent is left out.
pub fn of(results: &[(String, RunResult)]) -> Document {
    let summaries: Vec<Summary> =
        results.iter().map(|(_, result)| Summary::modelled(result, poolbench::simulate)).collect();
    let views = results.iter().zip(&summaries);
    let parts: Parts =
        views.map(|((name, result), it)| (&**name, ResultView::new(result, it))).collect();
    let mut topics = vec![
        which_pool::topic(&parts),
        cost::topic(&parts),
        overload(&parts),
        faults(&parts),
        reused(
            "Where the sizing rule holds",
            &parts,
            &[
                ("sizing-select", "Sizing for look-ups"),
                ("sizing-tpcb", "Sizing for transactions"),
                ("sizing-map", "In a model"),
            ],
        ),
        reused("Which published claims hold", &parts, &[("claims", "Published benchmarks")]),
        losses::topic(&parts),
    ];
    topics.retain(|topic| !topic.section.is_empty());

    let findings = topics.iter().flat_map(|topic| topic.findings.clone()).collect();
    let in_short = Section::new("In short", [Block::Bullets(findings)]);
    let sections = [in_short].into_iter().chain(topics.into_iter().map(|topic| topic.section));
    Document {
        title: "Connection pools, measured".into(),
        subtitle: format!(
            "{} `scripts/report` ran these benchmarks, and computed every figure and verdict below.",
            own_pool::STAKE
        ),
        sections: sections.chain(limits(&parts)).chain([sources(&parts)]).collect(),
        palette: Palette::default(),
    }
}

/// The section that opens each part's own report, under a heading of its own.
fn reused(title: &str, parts: &Parts, wanted: &[(&str, &str)]) -> Topic {
    let opening_of = |&(part, title): &(&str, &str)| {
        let section = opening(parts.get(part)?)?;
        Some(Section { title: title.into(), ..section })
    };
    let children: Vec<Section> = wanted.iter().filter_map(opening_of).collect();
    let findings = children.iter().filter_map(|child| {
        child.blocks.iter().find_map(|block| match block {
            Block::Lead(lead) => Some(format!("{}: {lead}", child.title)),
            _ => None,
        })
    });
    Topic { findings: findings.collect(), section: Section::new(title, []).with_children(children) }
}

fn overload(parts: &Parts) -> Topic {
    let (mut findings, mut blocks) = (Vec::new(), Vec::new());
    for (view, group) in which_pool::groups(parts, "overload") {
        let at = group.points[0];
        findings.push(format!("Under overload: {}", verdict::headline(at)));
        blocks.extend(setup::introduction(&group));
        blocks.push(Block::Text(verdict::in_full(at)));
        blocks.extend(timelines::charts(view, at, &[Track::Throughput]));
        blocks.extend(results::tables(&group));
    }
    Topic { findings, section: Section::new("Who keeps serving under overload", blocks) }
}

fn faults(parts: &Parts) -> Topic {
    let checks = [("checks-postgres", "The deployed stacks"), ("checks", "The pools alone")];
    let Topic { findings, section } = reused("Who survives which fault", parts, &checks);
    let outages = parts.get("outage").into_iter().flat_map(|view| {
        view.groups().into_iter().map(move |group| {
            let at = group.points[0];
            let blocks = (setup::introduction(&group).into_iter())
                .chain([Block::Text(verdict::in_full(at))])
                .chain(timelines::charts(view, at, &[Track::Throughput]))
                .chain(load::outcomes(&group).map(Block::Table));
            Section::new("Through an outage", blocks)
        })
    });
    Topic { findings, section: section.with_children(outages) }
}

fn limits(parts: &Parts) -> Option<Section> {
    let cores = parts.values().map(|view| view.result.header.environment.cores).min()?;
    let cores = counted(cores.into(), "core");
    let limits = [
        format!(
            "Contention. At most {cores} ever reach for a pool at the same moment here. Locks, \
             shared cache lines and scans cost more on many cores, so the no-op figures may \
             rank differently there."
        ),
        format!(
            "A database of its own. PostgreSQL shared the same {cores} with its clients, so a \
             client's CPU time comes out of the server's, and a round trip crosses no network."
        ),
        "Large servers. The sizing rule is measured at one number of cores. For any other, only \
         the model gives an answer, and it knows nothing of locks or caches."
            .into(),
        "Absolute speed. The same code can be twice as fast in one run as in the next on a \
         shared machine. Only the ratios within one table carry over."
            .into(),
    ];
    Some(Section::new(format!("What {cores} cannot show"), [Block::Bullets(limits.into())]))
}

fn sources(parts: &Parts) -> Section {
    let runs = parts.iter().map(|(&name, view)| {
        let trials = Cell::figure(view.result.trials.len().to_string());
        vec![Cell::text(name), trials, Cell::code(&view.result.header.command)]
    });
    let rows = parts.values().flat_map(|view| &view.summary.rows);
    let versions =
        rows.filter_map(|it| Some(format!("{} {}", it.implementation, it.version.as_ref()?)));
    let versions: IndexSet<String> = versions.collect();
    let is_about_the_run = |kind| {
        matches!(
            kind,
            WarningKind::PartialRun | WarningKind::UnoptimisedBuild | WarningKind::Invalid
        )
    };
    let warnings = parts.iter().flat_map(|(name, view)| {
        let warnings = view.summary.warnings.iter().filter(move |it| is_about_the_run(it.kind));
        warnings
            .map(move |warning| Block::Warning(format!("In {name}: {}", trouble::message(warning))))
    });
    let machine = parts.get("postgres").or(parts.values().next()).map(appendix::machine);
    let blocks = [
        Block::Text(
            "Each part is kept in `results/reference/PART`. For all its tables, charts and \
             settings, run `poolbench report results/reference/PART --out DIR`; to measure it \
             again, `scripts/report PART`."
                .into(),
        ),
        Block::Table(Table::new(["Part", "Trials", "Command"], runs)),
        Block::Text(format!("The pools were {}.", names(versions))),
    ];
    let blocks = blocks.into_iter().chain(warnings).chain(machine.map(Block::Table));
    Section::new("How this was measured", blocks.chain([appendix::method()]))
}
