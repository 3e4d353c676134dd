//! A table in a terminal.
//!
//! One that is too wide first wraps its titles and sentences, then loses its optional columns,
//! and then goes on below, after the names of its rows again.

use comfy_table::{CellAlignment, Color, LineStyle, TableStyle};
use textwrap::core::display_width;

use super::Screen;
use super::wrap::{widest_word, wrapped};
use crate::table::CellKind;
use crate::text::one_line;
use crate::{Cell, Table, Tone};

const RULED_HEADER: TableStyle =
    TableStyle::new().header_separator(LineStyle::none().fill('─').junction('─'));
/// Between columns: the junction, and one of padding.
const GAP: usize = 2;
/// Text up to this long stays on one line.
const LONGEST_UNWRAPPED: usize = 22;
/// Longer text is not wrapped more narrowly than this.
const NARROWEST_PROSE: usize = 14;

impl Table {
    /// Without its caption.
    pub fn terminal(&self, screen: Screen) -> String {
        let fits = |columns: &[usize]| self.least_width(columns) <= screen.width;
        let mut columns: Vec<usize> = (0..self.columns.len()).collect();
        for title in &self.optional {
            if !fits(&columns) {
                columns.retain(|&column| self.columns[column] != *title);
            }
        }
        let (names, figures) = columns.split_at(self.naming_columns().min(columns.len()));
        let (mut parts, mut part) = (Vec::new(), names.to_vec());
        for &column in figures {
            if part.len() > names.len() && !fits(&[&part[..], &[column]].concat()) {
                parts.push(std::mem::replace(&mut part, names.to_vec()));
            }
            part.push(column);
        }
        parts.push(part);
        parts.iter().map(|part| self.drawn(part, screen)).collect::<Vec<_>>().join("\n\n")
    }

    /// How many of the first columns tell one row from another.
    fn naming_columns(&self) -> usize {
        let mut cells = self.rows.first().into_iter().flatten();
        cells.position(|cell| cell.kind == CellKind::Pool).map_or(1, |column| column + 1)
    }

    fn least_width(&self, columns: &[usize]) -> usize {
        columns
            .iter()
            .map(|&column| self.narrowest(column) + GAP)
            .sum::<usize>()
            .saturating_sub(GAP)
    }

    fn narrowest(&self, column: usize) -> usize {
        let of_cell = |cell: &Cell| {
            let text = one_line(&cell.text);
            match display_width(&text) {
                whole if cell.kind != CellKind::Text || whole <= LONGEST_UNWRAPPED => whole,
                _ => widest_word(&text).max(NARROWEST_PROSE),
            }
        };
        let title = widest_word(&one_line(&self.columns[column]));
        self.rows.iter().map(|row| of_cell(&row[column])).fold(title, usize::max)
    }

    fn widest(&self, column: usize) -> usize {
        let texts = self.rows.iter().map(|row| &row[column].text).chain([&self.columns[column]]);
        texts.map(|text| display_width(&one_line(text))).max().unwrap_or(0)
    }

    /// Spare room goes to the narrowest column that has a use for it.
    fn widths(&self, columns: &[usize], room: usize) -> Vec<usize> {
        let mut widths: Vec<_> =
            columns.iter().map(|&it| (self.narrowest(it), self.widest(it))).collect();
        for _ in self.least_width(columns)..room {
            if let Some((width, _)) =
                widths.iter_mut().filter(|(width, widest)| width < widest).min()
            {
                *width += 1;
            }
        }
        widths.into_iter().map(|(width, _)| width).collect()
    }

    fn drawn(&self, columns: &[usize], screen: Screen) -> String {
        let widths = self.widths(columns, screen.width);
        let each = || columns.iter().copied().zip(widths.iter().copied());
        let lines = |text: &str, width| wrapped("", &one_line(text), width);
        let mut grid = comfy_table::Table::new();
        grid.load_style(RULED_HEADER).force_no_tty();
        if screen.colour {
            grid.enforce_styling();
        }
        grid.set_header(each().map(|(column, width)| lines(&self.columns[column], width)));
        for row in &self.rows {
            grid.add_row(
                each().map(|(it, width)| toned(lines(&row[it].text, width), row[it].tone)),
            );
        }
        for (drawn, &column) in grid.column_iter_mut().zip(columns) {
            drawn.set_padding((u16::from(drawn.index > 0), 0));
            if self.numeric[column] {
                drawn.set_cell_alignment(CellAlignment::Right);
            }
        }
        grid.trim_fmt()
    }
}

fn toned(text: String, tone: Tone) -> comfy_table::Cell {
    let plain = comfy_table::Cell::new(text);
    match tone {
        Tone::Plain => plain,
        Tone::Good => plain.fg(Color::DarkGreen),
        Tone::Bad => plain.fg(Color::DarkRed),
        Tone::Doubtful => plain.fg(Color::DarkYellow),
        Tone::Muted => plain.add_attribute(comfy_table::Attribute::Dim),
    }
}
