//! The report of `poolbench check`: pools against behaviours, and the evidence for each cell.

use indexmap::IndexSet;
use poolbench_analysis::{CheckGap, CheckOutcome, JudgedCheck, WarningKind};
use poolbench_spec::Check;

use super::{Outline, ResultView};
use crate::words::check::{command, evidence};
use crate::words::{self, counted, grouped, names};
use crate::{Block, Cell, InTerminal, Section, Table, Tone};

/// More would not fit a phone.
const POOLS_IN_A_TABLE: usize = 5;

pub(super) fn outline(view: &ResultView, options: &[String]) -> Outline {
    let checks = view.summary.checks.as_deref().unwrap_or_default();
    let pools: IndexSet<&str> = checks.iter().map(|cell| cell.pool.as_str()).collect();
    let pools: Vec<&str> = pools.into_iter().collect();
    let mut answer = vec![Block::Lead(headline(view, checks, &pools))];
    answer.extend(pools.chunks(POOLS_IN_A_TABLE).map(|some| Block::Table(table(checks, some))));
    answer.extend(untested(checks));
    answer.extend(legend(checks));
    let failures = by_check(checks).flat_map(|cells| failures(view, cells, options));
    let leading = vec![
        Section::new("Who survives what", answer).in_terminal(InTerminal::Last),
        Section::new("Failures", failures).in_terminal(InTerminal::Shown),
        Section::new("The evidence", by_check(checks).map(|it| all_evidence(view, it, options))),
    ];
    Outline {
        title: Some("Behaviour checks".into()),
        leading,
        parts: &[],
        terminal: InTerminal::Hidden,
        warnings: |kind| kind == WarningKind::PartialRun,
    }
}

fn by_check(checks: &[JudgedCheck]) -> impl Iterator<Item = &[JudgedCheck]> {
    checks.chunk_by(|one, next| one.name == next.name)
}

fn headline(view: &ResultView, checks: &[JudgedCheck], pools: &[&str]) -> String {
    let Some(point) = view.result.points.first().filter(|_| !pools.is_empty()) else {
        return "No check was finished.".into();
    };
    let score = |pool: &&str| {
        let count = |outcome| {
            checks.iter().filter(|cell| cell.pool == *pool && cell.outcome == outcome).count()
        };
        let (passed, failed) = (count(CheckOutcome::Pass), count(CheckOutcome::Fail));
        let others = match count(CheckOutcome::Unsupported) {
            0 => String::new(),
            others => format!(" ({others} not judged)"),
        };
        format!("`{pool}` passed {passed} and failed {failed}{others}")
    };
    let scores = pools.iter().map(score).collect::<Vec<_>>().join("; ");
    let all = counted(by_check(checks).count() as u64, "check");
    format!("Of {all} on {}, {scores}.", words::database(point))
}

fn table(checks: &[JudgedCheck], pools: &[&str]) -> Table {
    let line = |cells: &[JudgedCheck]| {
        let of_pool = |pool: &&str| cells.iter().find(|cell| cell.pool == *pool);
        let outcomes = pools.iter().map(|pool| of_pool(pool).map(outcome).unwrap_or_default());
        [Cell::code(cells[0].name.to_string())].into_iter().chain(outcomes).collect()
    };
    Table::new(["Check"].iter().chain(pools).copied(), by_check(checks).map(line))
}

fn outcome(cell: &JudgedCheck) -> Cell {
    match cell.outcome {
        CheckOutcome::Pass => Cell::text("pass").toned(Tone::Good),
        CheckOutcome::Fail => Cell::text("fail").toned(Tone::Bad),
        CheckOutcome::Unsupported if !cell.is_answer() => Cell::text("untested").toned(Tone::Muted),
        CheckOutcome::Unsupported => Cell::text("–").toned(Tone::Muted),
    }
}

fn untested(checks: &[JudgedCheck]) -> Option<Block> {
    let of_check = |cells: &[JudgedCheck]| -> Vec<String> {
        let untested = cells.iter().filter(|cell| !cell.is_answer());
        let reasons = grouped(untested.map(|cell| (evidence(cell), &cell.pool))).into_iter();
        let check = cells[0].name;
        reasons
            .map(|(why, it)| format!("`{check}` is untested for {}: {why}.", names(it)))
            .collect()
    };
    let lines: Vec<String> = by_check(checks).flat_map(of_check).collect();
    (!lines.is_empty()).then_some(Block::Bullets(lines))
}

fn legend(checks: &[JudgedCheck]) -> Option<Block> {
    let dash = checks.iter().any(|cell| cell.gap == Some(CheckGap::Pool));
    let dash = dash.then_some(
        "A dash means that the pool lacks the setting or ability that the check is about.",
    );
    let fail = checks.iter().any(|cell| cell.outcome == CheckOutcome::Fail).then_some(
        "A failure may be a choice of the pool's design: read its cause, and decide whether your \
         application can meet that case.",
    );
    let sentences: Vec<&str> = dash.into_iter().chain(fail).collect();
    (!sentences.is_empty()).then(|| Block::Note(sentences.join(" ")))
}

fn failures(view: &ResultView, cells: &[JudgedCheck], options: &[String]) -> Vec<Block> {
    let failed: Vec<_> = cells.iter().filter(|cell| cell.outcome == CheckOutcome::Fail).collect();
    let Some(check) = failed.first().map(|cell| cell.name) else { return Vec::new() };
    let finding = |cell: &&JudgedCheck| {
        // A pool's own words may hold backticks, which would be read as marks.
        let evidence = evidence(cell).replace('`', "'");
        let cause = cell.cause.as_ref().map(|cause| format!(" {cause}")).unwrap_or_default();
        format!("`{}`: {evidence}.{cause} See it again: `{}`", cell.pool, command(cell, options))
    };
    let pools = names(failed.iter().map(|cell| &cell.pool));
    vec![
        Block::Text(format!("{pools} failed `{check}`. {}", wanted(view, check))),
        Block::Bullets(failed.iter().map(finding).collect()),
    ]
}

fn all_evidence(view: &ResultView, cells: &[JudgedCheck], options: &[String]) -> Block {
    let line = |cell: &JudgedCheck| {
        let (evidence, command) = (Cell::text(evidence(cell)), Cell::code(command(cell, options)));
        vec![Cell::pool(&cell.pool), outcome(cell), evidence, command]
    };
    let table = Table::new(["Pool", "Outcome", "Evidence", "Again"], cells.iter().map(line));
    let check = cells[0].name;
    Block::Folded {
        summary: check.to_string(),
        blocks: vec![Block::Text(wanted(view, check)), Block::Table(table)],
    }
}

fn wanted(view: &ResultView, check: Check) -> String {
    let point = view.result.points.iter().find(|point| point.name == check.scenario());
    point.map(|point| format!("{}.", point.scenario.description)).unwrap_or_default()
}
