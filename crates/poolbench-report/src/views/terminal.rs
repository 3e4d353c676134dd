//! A document in a terminal.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Color, ContentArrangement, LineStyle, TableStyle};

use crate::text::{one_line, spans};
use crate::{Block, Cell, Document, InTerminal, Section, Table, Tone};

const WIDTH: u16 = 100;
const RULED_HEADER: TableStyle =
    TableStyle::new().header_separator(LineStyle::none().fill('─').junction('─'));

impl Document {
    /// The sections that are meant for a terminal, in 100 columns.
    pub fn terminal(&self, colour: bool) -> String {
        let mut terminal = Terminal { document: self, colour, paragraphs: Vec::new() };
        for place in [InTerminal::Shown, InTerminal::Last] {
            let sections = self.sections.iter().filter(|section| section.terminal == place);
            sections.for_each(|section| terminal.section(section, Style::new().bold().underline()));
        }
        terminal.paragraphs.join("\n\n") + "\n"
    }
}

struct Terminal<'a> {
    document: &'a Document,
    colour: bool,
    paragraphs: Vec<String>,
}

impl Terminal<'_> {
    fn section(&mut self, section: &Section, heading: Style) {
        self.paragraphs.push(self.styled(&one_line(&section.title), heading));
        let blocks: Vec<String> = section.blocks.iter().filter_map(|it| self.block(it)).collect();
        self.paragraphs.extend(blocks);
        for child in section.children.iter().filter(|it| it.terminal != InTerminal::Hidden) {
            self.section(child, Style::new().bold());
        }
    }

    fn block(&self, block: &Block) -> Option<String> {
        let lines = |lines: &mut dyn Iterator<Item = String>| lines.collect::<Vec<_>>().join("\n");
        Some(match block {
            Block::Lead(text) => self.styled(&self.wrapped("", text), Style::new().bold()),
            Block::Text(text) => self.wrapped("", text),
            Block::Note(text) => self.styled(&self.wrapped("", text), Style::new().dimmed()),
            Block::Warning(text) => {
                self.styled(&self.wrapped("warning: ", text), AnsiColor::Yellow.on_default())
            }
            Block::Bullets(items) => lines(&mut items.iter().map(|item| self.wrapped("- ", item))),
            Block::Code(code) => lines(&mut code.lines().map(|it| format!("  {}", one_line(it)))),
            Block::Table(table) => self.table(table),
            Block::Long { blocks, .. } => {
                blocks.iter().filter_map(|it| self.block(it)).collect::<Vec<_>>().join("\n\n")
            }
            Block::Chart(_) | Block::Folded { .. } | Block::PageOnly(_) => {
                return None;
            }
        })
    }

    /// Commands keep their backticks; the names of pools need none.
    fn wrapped(&self, label: &str, sentence: &str) -> String {
        let sentence = one_line(sentence);
        let words = spans(&sentence).into_iter().map(|span| match span.text {
            text if span.is_code && !self.document.palette.knows(text) => format!("`{text}`"),
            text => text.to_owned(),
        });
        let options = textwrap::Options::new(WIDTH.into())
            .initial_indent(label)
            .subsequent_indent(if label.is_empty() { "" } else { "  " })
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false);
        textwrap::fill(&words.collect::<String>(), options)
    }

    fn styled(&self, text: &str, style: Style) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    fn table(&self, table: &Table) -> String {
        let mut grid = comfy_table::Table::new();
        grid.load_style(RULED_HEADER).force_no_tty().set_width(WIDTH);
        grid.set_content_arrangement(ContentArrangement::Dynamic);
        if self.colour {
            grid.enforce_styling();
        }
        grid.set_header(table.columns.iter().map(|title| one_line(title)));
        grid.add_rows(table.rows.iter().map(|row| row.iter().map(cell)));
        for (column, &numeric) in grid.column_iter_mut().zip(&table.numeric) {
            column.set_padding((if column.index == 0 { 0 } else { 2 }, 0));
            if numeric {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        match &*one_line(&table.caption) {
            "" => grid.trim_fmt(),
            caption => {
                format!("{}\n{}", self.styled(caption, Style::new().bold()), grid.trim_fmt())
            }
        }
    }
}

fn cell(cell: &Cell) -> comfy_table::Cell {
    let plain = comfy_table::Cell::new(one_line(&cell.text));
    match cell.tone {
        Tone::Plain => plain,
        Tone::Good => plain.fg(Color::DarkGreen),
        Tone::Bad => plain.fg(Color::DarkRed),
        Tone::Doubtful => plain.fg(Color::DarkYellow),
        Tone::Muted => plain.add_attribute(comfy_table::Attribute::Dim),
    }
}
