//! A document in a terminal.

use anstyle::{AnsiColor, Style};

use super::wrap::{GLUE, wrapped};
use crate::text::{fragments, one_line};
use crate::{Block, Document, InTerminal, Section};

/// Where text is printed.
#[derive(Clone, Copy, Debug)]
pub struct Screen {
    pub width: usize,
    pub colour: bool,
}

impl Screen {
    /// A pipe or a file, whose reader's width is unknown.
    pub const PLAIN: Self = Self { width: 80, colour: false };
}

impl Document {
    /// The sections that are meant for a terminal.
    pub fn terminal(&self, screen: Screen) -> String {
        let mut terminal = Terminal { document: self, screen, paragraphs: Vec::new() };
        for place in [InTerminal::Shown, InTerminal::Last] {
            let sections = self.sections.iter().filter(|section| section.terminal == place);
            sections.for_each(|section| terminal.section(section, Style::new().bold().underline()));
        }
        terminal.paragraphs.join("\n\n") + "\n"
    }
}

struct Terminal<'a> {
    document: &'a Document,
    screen: Screen,
    paragraphs: Vec<String>,
}

impl Terminal<'_> {
    fn section(&mut self, section: &Section, heading: Style) {
        self.paragraphs.push(self.title(&section.title, heading));
        let blocks: Vec<String> = self.blocks(&section.blocks).collect();
        self.paragraphs.extend(blocks);
        for child in section.children.iter().filter(|it| it.terminal != InTerminal::Hidden) {
            self.section(child, Style::new().bold());
        }
    }

    /// Warnings follow each other with no empty line.
    fn blocks(&self, blocks: &[Block]) -> impl Iterator<Item = String> {
        let runs = blocks
            .chunk_by(|one, next| matches!((one, next), (Block::Warning(_), Block::Warning(_))));
        let paragraphs = runs.map(|run| lines(run.iter().filter_map(|block| self.block(block))));
        paragraphs.filter(|paragraph| !paragraph.is_empty())
    }

    fn block(&self, block: &Block) -> Option<String> {
        Some(match block {
            Block::Lead(text) => self.styled(&self.sentence("", text), Style::new().bold()),
            Block::Text(text) => self.sentence("", text),
            Block::Note(text) => self.styled(&self.sentence("", text), Style::new().dimmed()),
            Block::Warning(text) => {
                self.styled(&self.sentence("warning: ", text), AnsiColor::Yellow.on_default())
            }
            Block::Bullets(items) => lines(items.iter().map(|item| self.sentence("- ", item))),
            Block::Code(code) => lines(code.lines().map(|it| format!("  {}", one_line(it)))),
            Block::Table(table) if table.caption.is_empty() => table.terminal(self.screen),
            Block::Table(table) => {
                let caption = self.title(&table.caption, Style::new().bold());
                format!("{caption}\n{}", table.terminal(self.screen))
            }
            Block::Long { blocks, .. } => self.blocks(blocks).collect::<Vec<_>>().join("\n\n"),
            Block::Chart(_) | Block::Folded { .. } | Block::PageOnly(_) => return None,
        })
    }

    fn title(&self, title: &str, style: Style) -> String {
        self.styled(&wrapped("", &one_line(title), self.screen.width), style)
    }

    /// The names of pools need no backticks. Commands keep theirs, and stay on one line if they fit.
    fn sentence(&self, label: &str, sentence: &str) -> String {
        const ROOM_AROUND_CODE: usize = 6;
        let sentence = one_line(sentence);
        let words = fragments(&sentence).into_iter().map(|fragment| match fragment.text {
            text if !fragment.is_code || self.document.palette.knows(text) => text.to_owned(),
            code if code.len() + ROOM_AROUND_CODE > self.screen.width => format!("`{code}`"),
            code => format!("`{}`", code.replace(' ', GLUE)),
        });
        wrapped(label, &words.collect::<String>(), self.screen.width)
    }

    fn styled(&self, text: &str, style: Style) -> String {
        if self.screen.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}
