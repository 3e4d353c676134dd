//! The report of `poolbench check`: pools against behaviours, and the evidence for each cell.

use indexmap::{IndexMap, IndexSet};
use poolbench_analysis::{Checked, Outcome, WarningKind, counted, listed};
use poolbench_spec::Check;

use super::{Outline, View};
use crate::{Block, Cell, InTerminal, Section, Table, Tone};

/// More would not fit a terminal or a phone.
const POOLS_IN_A_TABLE: usize = 5;

pub(super) fn outline(view: &View) -> Outline {
    let checks = view.summary.checks.as_deref().unwrap_or_default();
    let pools: IndexSet<&str> = checks.iter().map(|cell| cell.pool.as_str()).collect();
    let pools: Vec<&str> = pools.into_iter().collect();
    let mut answer = vec![Block::Lead(headline(checks, &pools))];
    answer.extend(pools.chunks(POOLS_IN_A_TABLE).map(|some| Block::Table(table(checks, some))));
    answer.push(Block::Note(
        "A dash means that the pool lacks the setting or ability that the check is about. A pool \
         is checked as it is set up here; a failure may be a choice of its design."
            .into(),
    ));
    let leading = vec![
        Section::new("Who survives what", answer).in_terminal(InTerminal::Last),
        Section::new("Failures", failures(view, checks)).in_terminal(InTerminal::Shown),
        Section::new("The evidence", by_check(checks).map(|cells| evidence(view, cells))),
    ];
    Outline {
        title: Some("Behaviour checks".into()),
        leading,
        parts: &[],
        terminal: InTerminal::Hidden,
        warnings: |kind| kind == WarningKind::PartialRun,
    }
}

fn by_check(checks: &[Checked]) -> impl Iterator<Item = &[Checked]> {
    checks.chunk_by(|one, next| one.name == next.name)
}

fn headline(checks: &[Checked], pools: &[&str]) -> String {
    if pools.is_empty() {
        return "No check was finished.".into();
    }
    let score = |pool: &&str| {
        let count = |outcome| {
            checks.iter().filter(|cell| cell.pool == *pool && cell.outcome == outcome).count()
        };
        format!("`{pool}` passed {} and failed {}", count(Outcome::Pass), count(Outcome::Fail))
    };
    let scores: Vec<String> = pools.iter().map(score).collect();
    format!("Of {}, {}.", counted(by_check(checks).count() as u64, "check"), scores.join("; "))
}

fn table(checks: &[Checked], pools: &[&str]) -> Table {
    let line = |cells: &[Checked]| {
        let of_pool = |pool: &&str| cells.iter().find(|cell| cell.pool == *pool);
        let outcomes = pools.iter().map(|pool| of_pool(pool).map(outcome).unwrap_or_default());
        [Cell::code(cells[0].name.to_string())].into_iter().chain(outcomes).collect()
    };
    Table::new(["Check"].iter().chain(pools).copied(), by_check(checks).map(line))
}

fn outcome(cell: &Checked) -> Cell {
    match cell.outcome {
        Outcome::Pass => Cell::text("pass").toned(Tone::Good),
        Outcome::Fail => Cell::text("fail").toned(Tone::Bad),
        Outcome::Unsupported => Cell::text("–").toned(Tone::Muted),
    }
}

fn failures(view: &View, checks: &[Checked]) -> Vec<Block> {
    let mut failed: IndexMap<Check, Vec<&Checked>> = IndexMap::new();
    for cell in checks.iter().filter(|cell| cell.outcome == Outcome::Fail) {
        failed.entry(cell.name).or_default().push(cell);
    }
    let describe = |(check, cells): (Check, Vec<&Checked>)| {
        let pools = listed(cells.iter().map(|cell| format!("`{}`", cell.pool)));
        let finding = |Checked { pool, evidence, cause, command, .. }: &Checked| {
            // A pool's own words may hold backticks, which would be read as marks.
            let evidence = evidence.replace('`', "'");
            let cause = cause.as_ref().map(|cause| format!(" {cause}")).unwrap_or_default();
            format!("`{pool}`: {evidence}.{cause} See it again: `{command}`")
        };
        [
            Block::Text(format!("`{check}` failed in {pools}. {}", wanted(view, check))),
            Block::Bullets(cells.into_iter().map(finding).collect()),
        ]
    };
    failed.into_iter().flat_map(describe).collect()
}

fn evidence(view: &View, cells: &[Checked]) -> Block {
    let line = |cell: &Checked| {
        let (evidence, command) = (Cell::text(&cell.evidence), Cell::code(&cell.command));
        vec![Cell::pool(&cell.pool), outcome(cell), evidence, command]
    };
    let table = Table::new(["Pool", "Outcome", "Evidence", "Again"], cells.iter().map(line));
    let check = cells[0].name;
    Block::Folded {
        summary: check.to_string(),
        blocks: vec![Block::Text(wanted(view, check)), Block::Table(table)],
    }
}

fn wanted(view: &View, check: Check) -> String {
    let point = view.result.points.iter().find(|point| point.name == check.scenario());
    point.map(|point| format!("{}.", point.scenario.description)).unwrap_or_default()
}
