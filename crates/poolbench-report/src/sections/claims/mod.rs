//! Published benchmarks, claim by claim.

mod figures;

use indexmap::IndexSet;
use poolbench_analysis::{ClaimVerdict, JudgedClaim, WarningKind, counted, listed};
use poolbench_spec::{Benchmark, Reproduction};

use super::timelines::{self, Track};
use super::view::At;
use super::{Outline, Part, View};
use crate::{Block, Cell, InTerminal, Section, Table, Tone};

const VERDICTS: [ClaimVerdict; 4] =
    [ClaimVerdict::Holds, ClaimVerdict::Differs, ClaimVerdict::Inconclusive, ClaimVerdict::NotRun];

const HOW_TO_READ: &str = "Each rule was fixed before the run. Figures from other machines are \
    compared as orderings and ratios. In brackets, a ratio has its 95% interval, and any other \
    figure its least and greatest round.";

pub(super) fn outline(view: &View, asked: &Reproduction) -> Outline {
    let each = asked.benchmarks.iter().map(|benchmark| section(view, benchmark));
    Outline {
        title: Some("Published benchmarks, run again".into()),
        leading: [answer(view, asked)].into_iter().chain(each).collect(),
        parts: &[Part::Results, Part::Settings],
        terminal: InTerminal::Hidden,
        // Several scenarios are made to cause timeouts, and a verdict says if it lacked rounds.
        warnings: |kind| kind <= WarningKind::Invalid,
    }
}

fn claims<'a>(view: &View<'a>, benchmark: &Benchmark) -> Vec<&'a JudgedClaim> {
    view.summary.claims.iter().flatten().filter(|it| it.benchmark == benchmark.name).collect()
}

fn points<'a>(view: &View<'a>, benchmark: &Benchmark) -> Vec<At<'a>> {
    view.points().filter(|at| at.point.name.starts_with(&benchmark.point_name(""))).collect()
}

fn verdict(verdict: ClaimVerdict) -> Cell {
    let (word, tone) = match verdict {
        ClaimVerdict::Holds => ("holds", Tone::Good),
        ClaimVerdict::Differs => ("differs", Tone::Bad),
        ClaimVerdict::Inconclusive => ("inconclusive", Tone::Doubtful),
        ClaimVerdict::NotRun => ("not-run", Tone::Muted),
    };
    Cell::text(word).toned(tone)
}

fn answer(view: &View, asked: &Reproduction) -> Section {
    let all: Vec<&JudgedClaim> = view.summary.claims.iter().flatten().collect();
    let tally = |claims: &[&JudgedClaim]| {
        VERDICTS.map(|verdict| claims.iter().filter(|it| it.verdict == verdict).count())
    };
    let [holds, differs, inconclusive, not_run] = tally(&all);
    let lead = format!(
        "Of {}: {holds} held, {differs} differed, {inconclusive} inconclusive, {not_run} not run.",
        counted(all.len() as u64, "claim")
    );
    let line = |benchmark: &Benchmark| {
        let counts = tally(&claims(view, benchmark)).map(|count| Cell::figure(count.to_string()));
        [Cell::text(&benchmark.name)].into_iter().chain(counts).collect()
    };
    let columns = ["Benchmark".into()].into_iter().chain(VERDICTS.map(|it| verdict(it).text));
    let table = Table::new(columns, asked.benchmarks.iter().map(line));
    let differing = all.iter().filter(|it| it.verdict == ClaimVerdict::Differs);
    let differing = claims_table("What differed", differing.map(|it| (it.benchmark.clone(), *it)));
    let commands: IndexSet<&str> = all.iter().filter_map(|it| it.command.as_deref()).collect();

    let mut blocks = vec![Block::Lead(lead)];
    if asked.benchmarks.len() > 1 {
        blocks.push(Block::Table(table));
        blocks.extend((differs > 0).then(|| Block::PageOnly(vec![Block::Table(differing)])));
    }
    blocks.push(Block::Note(HOW_TO_READ.into()));
    if !commands.is_empty() {
        let commands = Vec::from_iter(commands).join("\n");
        blocks.extend([Block::Text("To run the rest:".into()), Block::Code(commands)]);
    }
    Section::new("The answer", blocks).in_terminal(InTerminal::Last)
}

fn claims_table<'a>(
    caption: &str,
    claims: impl Iterator<Item = (String, &'a JudgedClaim)>,
) -> Table {
    let line = |(label, it): (String, &JudgedClaim)| {
        let texts = [&label, &it.claim, &it.published, it.measured.as_deref().unwrap_or("–")];
        texts.map(Cell::text).into_iter().chain([verdict(it.verdict)]).collect()
    };
    Table::new(["", "Claim", "Published", "Measured", "Verdict"], claims.map(line))
        .captioned(caption)
}

fn section(view: &View, benchmark: &Benchmark) -> Section {
    let (claims, points) = (claims(view, benchmark), points(view, benchmark));
    let numbered = || (1_u32..).map(|number| number.to_string()).zip(claims.iter().copied());
    let mut on_page = Vec::new();
    on_page.extend(benchmark.figures.iter().filter_map(|it| figures::block(view, benchmark, it)));
    on_page.extend(points.iter().flat_map(|&at| timeline(view, at)));
    on_page.push(Block::Text("How this differs from the original:".into()));
    on_page.push(Block::Bullets(benchmark.departures.clone()));
    let blocks = [
        Block::PageOnly(vec![Block::Text(benchmark.original.clone())]),
        Block::Table(claims_table("", numbered())),
        Block::Bullets(numbered().map(|(number, claim)| grounds(&number, claim)).collect()),
        Block::Note(versions(benchmark, &points)),
        Block::PageOnly(on_page),
    ];
    Section::new(&benchmark.name, blocks).in_terminal(InTerminal::Shown)
}

fn grounds(number: &str, claim: &JudgedClaim) -> String {
    let database = claim.database.as_ref().map(|database| format!(" Database: {database}."));
    let reason = claim.reason.as_ref().map(|reason| format!(" No verdict: {reason}."));
    let (database, reason) = (database.unwrap_or_default(), reason.unwrap_or_default());
    format!("Rule {number}: {}{database}{reason}", claim.rule)
}

fn versions(benchmark: &Benchmark, points: &[At]) -> String {
    let rows = || points.iter().flat_map(|at| at.rows);
    let pools = rows().filter_map(|row| {
        let library = if row.is_bag() { "bagpool" } else { &row.implementation };
        Some(format!("{library} {}", row.version.as_ref()?))
    });
    let java = rows().filter_map(|row| Some(format!("Java {}", row.settings.get("java")?)));
    let now: IndexSet<String> = pools.chain(java).collect();
    let now = if now.is_empty() { String::new() } else { format!(" Now: {}.", listed(now)) };
    format!("Source: {}. Then: {}.{now}", benchmark.source, benchmark.versions)
}

/// For a scenario that follows one event through a window of its own choosing.
fn timeline(view: &View, at: At) -> Vec<Block> {
    let scenario = &at.point.scenario;
    if !scenario.has_timeline() || scenario.ends_when_done() {
        return Vec::new();
    }
    let track = if scenario.faults.is_empty() { Track::Connections } else { Track::Waiting };
    timelines::charts(view, at, &[track])
}
