//! A document as GitHub's Markdown, with its charts in files.

use std::collections::HashSet;
use std::path::Path;

use crate::chart::Chart;
use crate::formats::Folder;
use crate::table::CellKind;
use crate::text::{fragments, one_line, slug};
use crate::{Block, Cell, Document, Section, Table, Tone, WriteError};

impl Document {
    /// Writes `file`, and its charts into `charts`: a path from the file's folder, which is
    /// empty or ends in a slash.
    pub fn write_markdown(&self, file: &Path, charts: &str) -> Result<(), WriteError> {
        let mut page = Page { charts, ..Page::default() };
        page.parts.extend([format!("# {}", escaped(&self.title)), sentence(&self.subtitle)]);
        self.sections.iter().for_each(|section| page.section(section, 2));

        let dir = file.parent().unwrap_or(Path::new(""));
        let folder = Folder::create(&dir.join(charts))?;
        page.files.iter().try_for_each(|(name, chart)| folder.write(name, &chart.wide))?;
        Folder::create(dir)?
            .write(file.file_name().unwrap_or_default(), page.parts.join("\n\n") + "\n")
    }
}

#[derive(Default)]
struct Page<'a> {
    charts: &'a str,
    parts: Vec<String>,
    files: Vec<(String, &'a Chart)>,
    names: HashSet<String>,
}

impl<'a> Page<'a> {
    fn section(&mut self, section: &'a Section, level: usize) {
        self.parts.push(format!("{} {}", "#".repeat(level), escaped(&section.title)));
        section.blocks.iter().for_each(|block| self.block(block));
        section.children.iter().for_each(|child| self.section(child, level + 1));
    }

    fn block(&mut self, block: &'a Block) {
        let part = match block {
            Block::Lead(text) | Block::Text(text) => sentence(text),
            Block::Note(text) => format!("<sub>{}</sub>", sentence(text)),
            Block::Warning(text) => format!("> **Warning:** {}", sentence(text)),
            Block::Bullets(items) => {
                let items = items.iter().map(|item| format!("- {}", sentence(item)));
                items.collect::<Vec<_>>().join("\n")
            }
            Block::Code(code) => format!("{0}\n{code}\n{0}", fence(code, 3)),
            Block::Table(grid) => table(grid),
            Block::Chart(chart) => {
                let file = self.keep(chart);
                format!("![{}]({}{file})", escaped(&chart.title), self.charts)
            }
            Block::PageOnly(blocks) => return blocks.iter().for_each(|block| self.block(block)),
            Block::Folded { summary, blocks } | Block::Long { summary, blocks } => {
                let summary = one_line(summary);
                let summary = minijinja::HtmlEscape(&summary);
                self.parts.push(format!("<details><summary>{summary}</summary>"));
                blocks.iter().for_each(|block| self.block(block));
                "</details>".into()
            }
        };
        self.parts.push(part);
    }

    /// Gives the chart a file of its own.
    fn keep(&mut self, chart: &'a Chart) -> String {
        let mut name = slug(&chart.title);
        if !self.names.insert(name.clone()) {
            // No slug has an underscore.
            name = format!("{name}_{}", self.files.len());
        }
        name.push_str(".svg");
        self.files.push((name.clone(), chart));
        name
    }
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let rules = table.numeric.iter().map(|&numeric| if numeric { "--:" } else { ":--" }.into());
    let head = [table.columns.iter().map(|title| escaped(title)).collect(), rules.collect()];
    let body = table.rows.iter().map(|row| row.iter().map(cell).collect());
    let grid = head.into_iter().chain(body).map(line).collect::<Vec<_>>().join("\n");
    match &*table.caption {
        "" => grid,
        caption => format!("**{}**\n\n{grid}", escaped(caption.trim())),
    }
}

fn cell(cell: &Cell) -> String {
    match (cell.kind, cell.tone) {
        _ if cell.text.trim().is_empty() => String::new(),
        // A table is split at its bars before anything else is read, even inside code.
        (CellKind::Pool | CellKind::Code, _) if !cell.text.contains('\\') => {
            code(&cell.text).replace('|', "\\|")
        }
        (_, Tone::Bad) => format!("**{}**", escaped(cell.text.trim())),
        _ => escaped(&cell.text),
    }
}

fn sentence(text: &str) -> String {
    let parts = fragments(text.trim_start()).into_iter();
    let text: String =
        parts.map(|it| if it.is_code { code(it.text) } else { escaped(it.text) }).collect();
    // At the start of a line, these would begin a list or underline a heading.
    let digits = text.len() - text.trim_start_matches(|letter: char| letter.is_ascii_digit()).len();
    match text.split_at(digits) {
        ("", rest) if rest.starts_with(['-', '+', '=']) => format!("\\{rest}"),
        (number, rest) if rest.starts_with(". ") || rest.starts_with(") ") => {
            format!("{number}\\{rest}")
        }
        _ => text,
    }
}

fn code(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", one_line(text))
}

/// More backticks than `text` has in a row.
fn fence(text: &str, fewest: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(fewest.max(longest + 1))
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for letter in one_line(text).chars() {
        if "\\`*_[]<>|&#~$@".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
