//! A report as its reader sees it: only the text of its sentences and cells.

use std::collections::HashMap;

use poolbench_report::{Block, Document, Report, Screen, Section};
use poolbench_spec::RunResult;
use proptest::test_runner::{Config, RngSeed};

use crate::fixture::bounds;

pub fn report(result: &RunResult) -> Report<'_> {
    Report::new(result, bounds)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The terminal's text on one line.
pub fn flowed(document: &Document) -> String {
    document.terminal(Screen::PLAIN).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A row of a table, by the titles of its columns.
pub type Line = HashMap<String, String>;

fn blocks<'a>(of: &'a [Block], all: &mut Vec<&'a Block>) {
    for block in of {
        match block {
            Block::Folded { blocks: inner, .. }
            | Block::Long { blocks: inner, .. }
            | Block::PageOnly(inner) => blocks(inner, all),
            block => all.push(block),
        }
    }
}

fn all_blocks(sections: &[Section]) -> Vec<&Block> {
    let mut all = Vec::new();
    for section in sections {
        blocks(&section.blocks, &mut all);
        all.extend(all_blocks(&section.children));
    }
    all
}

/// The first table that has this column; empty if none has.
pub fn table_with(document: &Document, column: &str) -> Vec<Line> {
    let table = all_blocks(&document.sections).into_iter().find_map(|block| match block {
        Block::Table(table) if table.columns.iter().any(|title| title == column) => Some(table),
        _ => None,
    });
    let lines = table.into_iter().flat_map(|table| {
        table.rows.iter().map(|row| {
            table.columns.iter().cloned().zip(row.iter().map(|cell| cell.text.clone())).collect()
        })
    });
    lines.collect()
}

pub fn headline(document: &Document) -> String {
    let lead = all_blocks(&document.sections).into_iter().find_map(|block| match block {
        Block::Lead(text) => Some(text.clone()),
        _ => None,
    });
    lead.unwrap()
}

/// Every number in `text`, with times in nanoseconds.
pub fn numbers(text: &str) -> Vec<f64> {
    let text = text.replace(',', "");
    let parts = text.split(|letter: char| !(letter.is_alphanumeric() || letter == '.'));
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    let scale = |index: usize| match parts.get(index + 1).copied() {
        Some("µs") => 1e3,
        Some("ms" | "M") => 1e6,
        Some("s") if !text.contains("/s") => 1e9,
        _ => 1.0,
    };
    let number = |(index, part): (usize, &&str)| Some(part.parse::<f64>().ok()? * scale(index));
    parts.iter().enumerate().filter_map(number).collect()
}

#[track_caller]
pub fn number(text: &str) -> f64 {
    *numbers(text).first().unwrap_or_else(|| panic!("no number in `{text}`"))
}

/// Whether a printed ratio is that of two printed figures, as far as their rounding tells.
pub fn is_quotient(ratio: f64, above: f64, below: f64) -> bool {
    (ratio - above / below).abs() <= 0.005 + 0.015 * ratio
}
