//! The report of `poolbench compare`.

use poolbench_analysis::{
    Change, Compared, Comparison, GateOutcome, Metric, Unit, counted, listed,
};

use crate::chart::Palette;
use crate::text::{self, names};
use crate::{Block, Cell, Document, InTerminal, Section, Table, Tone};

pub fn comparison(comparison: &Comparison) -> Document {
    let rows = &comparison.rows;
    let places = rows.chunk_by(|one, next| one.id.place() == next.id.place());
    let bullets = |items: Vec<String>| (!items.is_empty()).then_some(Block::Bullets(items));
    let reasons = rows.iter().filter(|row| row.change.outcome() != GateOutcome::Pass);
    let findings = (reasons
        .filter_map(|row| Some(format!("{}: {}.", row.id, row.reason.as_ref()?))))
    .chain(comparison.failed_checks.iter().cloned())
    .chain(comparison.broken_limits.iter().map(ToString::to_string));
    let verdict =
        [Block::Lead(headline(comparison))].into_iter().chain(bullets(findings.collect()));
    let sections = [
        Section::new("The verdict", verdict.chain(advice(comparison)))
            .in_terminal(InTerminal::Last),
        Section::new("Old against new", places.map(table)).in_terminal(InTerminal::Shown),
        Section::new("What else differs", bullets(comparison.differences.clone()))
            .in_terminal(InTerminal::Shown),
    ];
    Document {
        title: "Regression gate".into(),
        subtitle: "Made by `poolbench compare`.".into(),
        sections: sections.into_iter().filter(|section| !section.is_empty()).collect(),
        palette: Palette::new(rows.iter().map(|row| row.id.pool.as_str())),
    }
}

fn method(comparison: &Comparison) -> String {
    match comparison.method {
        "interleaved" => "Both builds ran in the same shuffled rounds.".into(),
        "anchored" => {
            format!("Speeds are relative to {}, in each run.", names(&comparison.anchors))
        }
        _ => "Two runs are compared directly, so a drift of the machine can look like a change."
            .into(),
    }
}

fn headline(comparison: &Comparison) -> String {
    let threshold = Unit::Share.format(comparison.threshold);
    let tally = |changes: &[Change]| {
        let count = |&change| comparison.rows.iter().filter(|row| row.change == change).count();
        let found = changes.iter().map(|change| (count(change), words(*change)));
        found.filter(|&(count, _)| count > 0).map(|(count, words)| (count, "row", words)).collect()
    };
    let phrase = |found: Vec<(usize, &str, &str)>| {
        let found = found.into_iter().filter(|&(count, ..)| count > 0);
        listed(found.map(|(count, noun, words)| {
            format!(
                "{} {} {words}",
                counted(count as u64, noun),
                if count == 1 { "is" } else { "are" }
            )
        }))
    };
    match comparison.outcome {
        GateOutcome::Pass if comparison.rows.is_empty() => {
            "Passed: no check is newly failed.".into()
        }
        GateOutcome::Pass => format!("Passed: no row lost more than {threshold} of its speed."),
        GateOutcome::Fail => {
            let mut found: Vec<_> = tally(&[Change::Slower, Change::Broken, Change::Missing]);
            found.push((comparison.failed_checks.len(), "check", "no longer passed"));
            found.push((comparison.broken_limits.len(), "limit", "broken"));
            format!("Failed, at a threshold of {threshold}: {}.", phrase(found))
        }
        GateOutcome::Undecided => {
            match phrase(tally(&[Change::TooNoisy, Change::Drifted, Change::Invalid])) {
                found if found.is_empty() => "Undecided: no row could be judged.".into(),
                found => format!("Undecided, at a threshold of {threshold}: {found}."),
            }
        }
    }
}

fn advice(comparison: &Comparison) -> impl Iterator<Item = Block> {
    let rounds = comparison.rounds_needed.map(|rounds| {
        format!(
            "About {rounds} rounds would decide the noisy rows: `--set measure.rounds={rounds}`."
        )
    });
    let drift = comparison.rows.iter().any(|row| row.change == Change::Drifted).then(|| {
        "To allow for drift, name an unchanged pool with `--anchor`, or interleave the builds."
            .into()
    });
    let method = (!comparison.rows.is_empty()).then(|| Block::Note(method(comparison)));
    [rounds, drift].into_iter().flatten().map(Block::Text).chain(method)
}

fn words(change: Change) -> &'static str {
    match change {
        Change::Faster => "faster",
        Change::NoClearChange => "no clear change",
        Change::SlightlySlower => "slower, within the threshold",
        Change::Slower => "slower",
        Change::TooNoisy => "too noisy to tell",
        Change::Drifted => "blurred by drift",
        Change::Broken => "broken",
        Change::Missing => "missing",
        Change::Invalid => "invalid",
        Change::NotJudged => "not judged",
    }
}

fn table(rows: &[Compared]) -> Block {
    let metric = rows.iter().find_map(|row| row.speed).map_or(Metric::PerSecond, |it| it.metric);
    let columns = ["Pool", "Verdict", "Old", "New", "New speed ÷ old", "Could show"];
    let caption = format!("{}: {}", rows[0].id.place(), metric.name());
    Block::Table(
        Table::new(columns, rows.iter().map(cells)).without_blank_columns().captioned(caption),
    )
}

fn cells(row: &Compared) -> Vec<Cell> {
    let verdict = match (row.change, row.change.outcome()) {
        (Change::NotJudged, _) => {
            Cell::text(row.reason.clone().unwrap_or_default()).toned(Tone::Muted)
        }
        (Change::Faster, _) => Cell::text(words(row.change)).toned(Tone::Good),
        (change, GateOutcome::Pass) => Cell::text(words(change)),
        (change, GateOutcome::Undecided) => Cell::text(words(change)).toned(Tone::Doubtful),
        (change, GateOutcome::Fail) => Cell::text(words(change)).toned(Tone::Bad),
    };
    let figures = row.speed.into_iter().flat_map(|speed| {
        let unit = speed.metric.unit();
        let smallest = speed.smallest_detectable.map(|it| format!("{:.1}%", it * 100.0));
        [
            unit.or_dash(speed.old),
            unit.or_dash(speed.new),
            text::ratio(speed.ratio),
            smallest.unwrap_or_default(),
        ]
    });
    [Cell::pool(&row.id.pool), verdict].into_iter().chain(figures.map(Cell::figure)).collect()
}
