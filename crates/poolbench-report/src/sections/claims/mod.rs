//! Published benchmarks, claim by claim.

mod figures;

use indexmap::IndexSet;
use poolbench_analysis::{ClaimVerdict, JudgedClaim, WarningKind};
use poolbench_spec::{Benchmark, ClaimOrigin, Reproduction};

use super::PointView;
use super::timelines::{self, Track};
use super::{Outline, Part, ResultView};
use crate::words::{self, claim, counted, listed, names};
use crate::{Block, Cell, InTerminal, Section, Table, Tone};

const VERDICTS: [ClaimVerdict; 4] =
    [ClaimVerdict::Holds, ClaimVerdict::Differs, ClaimVerdict::Inconclusive, ClaimVerdict::NotRun];

const HOW_TO_READ: &str = "Each rule was fixed before the run. Figures from other machines are \
    compared as orderings and ratios. In brackets, a ratio has its 95% interval, and any other \
    figure its least and greatest round.";

pub(super) fn outline(view: &ResultView, asked: &Reproduction) -> Outline {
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

fn claims<'a>(view: &ResultView<'a>, benchmark: &Benchmark) -> Vec<&'a JudgedClaim> {
    view.summary.claims.iter().flatten().filter(|it| it.benchmark == benchmark.name).collect()
}

fn points<'a>(view: &ResultView<'a>, benchmark: &Benchmark) -> Vec<PointView<'a>> {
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

fn tally(claims: &[&JudgedClaim]) -> [usize; 4] {
    VERDICTS.map(|verdict| claims.iter().filter(|it| it.verdict == verdict).count())
}

fn of_origin<'a>(claims: &[&'a JudgedClaim], origin: ClaimOrigin) -> Vec<&'a JudgedClaim> {
    claims.iter().copied().filter(|claim| claim.origin == origin).collect()
}

/// Our own statements are counted apart, since they say nothing about anyone's publication.
fn headline(all: &[&JudgedClaim]) -> String {
    let origins = [
        (ClaimOrigin::Published, "published claim", ""),
        (ClaimOrigin::OurQuestion, "follow-up question", " of ours"),
        (ClaimOrigin::OurTarget, "target", " that we set for our own pool"),
    ];
    let sentences = origins.into_iter().filter_map(|(origin, noun, whose)| {
        let claims = of_origin(all, origin);
        let [holds, differs, inconclusive, not_run] = tally(&claims);
        let count = counted(claims.len() as u64, noun);
        let is_shown = if origin == ClaimOrigin::Published { !claims.is_empty() } else { not_run < claims.len() };
        is_shown.then(|| {
            format!("Of {count}{whose}: {holds} held, {differs} differed, {inconclusive} inconclusive, {not_run} not run.")
        })
    });
    sentences.collect::<Vec<_>>().join(" ")
}

fn answer(view: &ResultView, asked: &Reproduction) -> Section {
    let all: Vec<&JudgedClaim> = view.summary.claims.iter().flatten().collect();
    let line = |benchmark: &Benchmark| {
        let published = of_origin(&claims(view, benchmark), ClaimOrigin::Published);
        let counts = tally(&published).map(|count| Cell::figure(count.to_string()));
        [Cell::text(&benchmark.name)].into_iter().chain(counts).collect()
    };
    let columns = ["Benchmark".into()].into_iter().chain(VERDICTS.map(|it| verdict(it).text));
    let table =
        Table::new(columns, asked.benchmarks.iter().map(line)).captioned("Published claims");
    let differing = all.iter().filter(|it| it.verdict == ClaimVerdict::Differs);
    let differing = claims_table("What differed", differing.map(|it| (it.benchmark.clone(), *it)));
    let commands: IndexSet<String> =
        all.iter().filter_map(|it| claim::command(asked, it)).collect();
    let databases: IndexSet<&str> = view.points().map(|at| words::database(at.point)).collect();

    let mut blocks = vec![Block::Lead(headline(&all))];
    if asked.benchmarks.len() > 1 {
        blocks.push(Block::Table(table));
        let has_rows = !differing.rows.is_empty();
        blocks.extend(has_rows.then(|| Block::PageOnly(vec![Block::Table(differing)])));
    }
    if !databases.is_empty() {
        blocks.push(Block::Text(format!("This was measured on {}.", listed(databases))));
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
        let texts = [&label, &it.claim, &it.published, &claim::measured(it).unwrap_or("–".into())];
        texts.map(Cell::text).into_iter().chain([verdict(it.verdict)]).collect()
    };
    Table::new(["", "Claim", "Published", "Measured", "Verdict"], claims.map(line))
        .captioned(caption)
}

fn section(view: &ResultView, benchmark: &Benchmark) -> Section {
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
        Block::Bullets(numbered().map(|(number, claim)| grounds(view, &number, claim)).collect()),
        Block::Note(versions(benchmark, &points)),
        Block::PageOnly(on_page),
    ];
    Section::new(&benchmark.name, blocks).in_terminal(InTerminal::Shown)
}

fn grounds(view: &ResultView, number: &str, judged: &JudgedClaim) -> String {
    let starved = (!judged.starved.is_empty()).then(|| names(&judged.starved));
    let sentences = [
        Some(format!("Rule {number}: {}", claim::rule(&judged.rule))),
        claim::database(view.result, judged).map(|database| format!("Database: {database}.")),
        starved.map(|pools| format!("{pools} starved clients here.")),
        judged.doubt.as_ref().map(|doubt| format!("No verdict: {}.", claim::doubt(doubt))),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn versions(benchmark: &Benchmark, points: &[PointView]) -> String {
    let rows = || points.iter().flat_map(|at| at.rows);
    let pools = rows().filter_map(|row| {
        let library = if row.role.is_ours() { &row.family } else { &row.implementation };
        Some(format!("{library} {}", row.version.as_ref()?))
    });
    let java = rows().filter_map(|row| Some(format!("Java {}", row.settings.get("java")?)));
    let now: IndexSet<String> = pools.chain(java).collect();
    let now = if now.is_empty() { String::new() } else { format!(" Now: {}.", listed(now)) };
    format!("Source: {}. Then: {}.{now}", benchmark.source, benchmark.versions)
}

/// For a scenario that follows one event through a window of its own choosing.
fn timeline(view: &ResultView, at: PointView) -> Vec<Block> {
    let scenario = &at.point.scenario;
    if !scenario.has_timeline() || scenario.ends_when_done() {
        return Vec::new();
    }
    let track = if scenario.faults.is_empty() { Track::Connections } else { Track::Waiting };
    timelines::charts(view, at, &[track])
}
