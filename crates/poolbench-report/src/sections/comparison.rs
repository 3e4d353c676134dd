//! The report of `poolbench compare`.

use indexmap::IndexSet;
use poolbench_analysis::{Change, Compared, Comparison, GateOutcome, Method, RoundsNeeded};
use poolbench_spec::MAX_ROUNDS;

use crate::chart::Palette;
use crate::words::trouble::broken_limit;
use crate::words::{self, Unit, compare, counted, listed, metric_name, names, row_name};
use crate::{Block, Cell, Document, InTerminal, Section, Table, Tone};

pub fn comparison(comparison: &Comparison) -> Document {
    let rows = &comparison.rows;
    let places = rows.chunk_by(|one, next| place(one) == place(next));
    let bullets = |items: Vec<String>| (!items.is_empty()).then_some(Block::Bullets(items));
    let findings = (rows.iter().filter_map(finding))
        .chain(comparison.failed_checks.iter().map(compare::failed_check))
        .chain(comparison.broken_limits.iter().map(broken_limit));
    let verdict = ([Block::Lead(headline(comparison))].into_iter())
        .chain(bullets(findings.collect()))
        .chain(advice(comparison).map(Block::Text))
        .chain([Block::Note(method(comparison))]);
    let differences = comparison.differences.iter().map(compare::difference).collect();
    let sections = [
        Section::new("The verdict", verdict).in_terminal(InTerminal::Last),
        Section::new("Old against new", places.map(table).chain(legend(rows)))
            .in_terminal(InTerminal::Shown),
        Section::new("What else differs", bullets(differences)).in_terminal(InTerminal::Shown),
    ];
    Document {
        title: "Regression gate".into(),
        subtitle: "Made by `poolbench compare`.".into(),
        sections: sections.into_iter().filter(|section| !section.is_empty()).collect(),
        palette: Palette::new(rows.iter().map(|row| (row.id.pool.as_str(), None))),
    }
}

fn place(row: &Compared) -> String {
    words::place(&row.id.scenario, &row.id.params)
}

/// Why a row did not pass.
fn finding(row: &Compared) -> Option<String> {
    let why = match (&row.reason, row.speed) {
        _ if row.change.outcome() == GateOutcome::Pass => return None,
        (Some(reason), _) => compare::reason(reason),
        (None, Some(speed)) if row.change == Change::Slower => {
            format!("it lost {} of its speed", Unit::Share.format(1.0 - speed.ratio.value))
        }
        (None, _) => return None,
    };
    Some(format!("{}: {why}.", row_name(&row.id)))
}

fn method(comparison: &Comparison) -> String {
    let backends = listed(comparison.backends.iter().map(|&kind| words::backend(kind)));
    let how = match comparison.method {
        _ if comparison.rows.is_empty() => String::new(),
        Method::Interleaved => " Both builds ran in the same shuffled rounds.".into(),
        Method::Anchored => {
            format!(" Speeds are relative to {}, in each run.", names(&comparison.anchors))
        }
        Method::Direct => {
            " Two runs are compared directly, so a drift of the machine can look like a change."
                .into()
        }
    };
    format!("Measured on {backends}.{how}")
}

fn headline(comparison: &Comparison) -> String {
    let threshold = Unit::Share.format(comparison.threshold);
    let tally = |changes: &[Change]| {
        let count = |&change| comparison.rows.iter().filter(|row| row.change == change).count();
        changes.iter().map(|change| (count(change), "row", verdict(*change))).collect()
    };
    let phrase = |found: Vec<(usize, &str, &str)>| {
        let found = found.into_iter().filter(|&(count, ..)| count > 0);
        listed(found.map(|(count, noun, words)| {
            let verb = if count == 1 { "is" } else { "are" };
            format!("{} {verb} {words}", counted(count as u64, noun))
        }))
    };
    match comparison.outcome {
        GateOutcome::Pass if comparison.rows.is_empty() => {
            "Passed: no check is newly failed.".into()
        }
        GateOutcome::Pass => {
            format!("Passed: no judged row lost more than {threshold} of its speed.")
        }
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

fn advice(comparison: &Comparison) -> impl Iterator<Item = String> {
    let has = |change| comparison.rows.iter().any(|row| row.change == change);
    let slower = has(Change::Slower).then(|| {
        let cause = if comparison.differences.is_empty() { "" } else { "Look for the cause under \"What else differs\". " };
        format!("{cause}If the loss is acceptable, keep the new result as the old one, or raise `--threshold`.")
    });
    let rounds = comparison.rounds_needed.map(|needed| match needed {
        RoundsNeeded::About(rounds) => format!(
            "About {rounds} rounds would decide the noisy rows: `--set measure.rounds={rounds}`."
        ),
        RoundsNeeded::TooMany => format!(
            "Even {MAX_ROUNDS} rounds, the most that a run takes, may not decide the noisy rows. \
             Lengthen `measure.duration`, use a quieter machine, or raise `--threshold`."
        ),
    });
    let drift = has(Change::Drifted).then(|| {
        "To allow for drift, name an unchanged pool with `--anchor`, or interleave the builds."
            .into()
    });
    let broken = has(Change::Broken).then(|| {
        "For the figures and errors of a broken row, run `poolbench report` on the new result."
            .into()
    });
    [slower, broken, rounds, drift].into_iter().flatten()
}

fn verdict(change: Change) -> &'static str {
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
    let metrics: IndexSet<_> =
        rows.iter().filter_map(|it| Some(metric_name(it.speed?.metric))).collect();
    let metrics = (!metrics.is_empty()).then(|| format!(": {}", listed(metrics)));
    let columns = ["Pool", "Verdict", "Old", "New", "Drift", "New speed ÷ old", "Detectable"];
    let table = Table::new(columns, rows.iter().map(cells)).without_blank_columns();
    Block::Table(table.captioned(place(&rows[0]) + &metrics.unwrap_or_default()))
}

fn legend(rows: &[Compared]) -> Option<Block> {
    let speeds = || rows.iter().filter_map(|row| row.speed);
    speeds().find_map(|speed| speed.smallest_detectable)?;
    let drift = speeds().any(|speed| speed.drift.is_some());
    let drift = if drift {
        " \"Drift\" is the anchors' change of speed, which the ratio leaves out."
    } else {
        ""
    };
    Some(Block::Note(format!(
        "\"Detectable\" is the smallest slowdown that this run could have confirmed.{drift}"
    )))
}

fn cells(row: &Compared) -> Vec<Cell> {
    let words = verdict(row.change);
    let verdict = match (row.change, row.change.outcome()) {
        (Change::NotJudged, _) => {
            Cell::text(row.reason.as_ref().map_or(words.into(), compare::reason)).toned(Tone::Muted)
        }
        (Change::Faster, _) => Cell::text(words).toned(Tone::Good),
        (_, GateOutcome::Pass) => Cell::text(words),
        (_, GateOutcome::Undecided) => Cell::text(words).toned(Tone::Doubtful),
        (_, GateOutcome::Fail) => Cell::text(words).toned(Tone::Bad),
    };
    let figures = row.speed.into_iter().flat_map(|speed| {
        let unit = Unit::of(speed.metric);
        let smallest = speed.smallest_detectable.map(|it| format!("{:.1}%", it * 100.0));
        [
            unit.or_dash(speed.old),
            unit.or_dash(speed.new),
            Unit::Times.or_dash(speed.drift),
            words::ratio(speed.ratio),
            smallest.unwrap_or_default(),
        ]
    });
    [Cell::pool(&row.id.pool), verdict].into_iter().chain(figures.map(Cell::figure)).collect()
}
