//! Tables of plain text.

use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Table {
    /// May be empty.
    pub caption: String,
    pub columns: Vec<String>,
    /// A short row ends in empty cells.
    pub rows: Vec<Vec<Cell>>,
    /// For each column, whether it holds figures, and so is set to the right.
    pub numeric: Vec<bool>,
    /// The titles of columns that a narrow terminal may leave out, the least useful first.
    #[serde(skip)]
    pub optional: Vec<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cell {
    pub text: String,
    pub kind: CellKind,
    pub tone: Tone,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CellKind {
    #[default]
    Text,
    /// Words and numbers that stay on one line.
    Label,
    Figure,
    Pool,
    Code,
}

/// Adds colour to what a cell's words already say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    Doubtful,
    Muted,
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn label(text: impl Into<String>) -> Self {
        Self { kind: CellKind::Label, ..Self::text(text) }
    }

    pub fn figure(text: impl Into<String>) -> Self {
        Self { kind: CellKind::Figure, ..Self::text(text) }
    }

    pub fn pool(name: impl Into<String>) -> Self {
        Self { kind: CellKind::Pool, ..Self::text(name) }
    }

    pub fn code(text: impl Into<String>) -> Self {
        Self { kind: CellKind::Code, ..Self::text(text) }
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    fn is_blank(&self) -> bool {
        matches!(&*self.text, "" | "–")
    }
}

impl Table {
    pub fn new(
        columns: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        let columns: Vec<String> = columns.into_iter().map(Into::into).collect();
        let mut rows: Vec<Vec<Cell>> = rows.into_iter().collect();
        rows.iter_mut().for_each(|row| row.resize(columns.len(), Cell::default()));
        let has_figures =
            |column: usize| rows.iter().any(|row| row[column].kind == CellKind::Figure);
        let numeric = (0..columns.len()).map(has_figures).collect();
        Self { caption: String::new(), columns, rows, numeric, optional: Vec::new() }
    }

    pub fn captioned(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    pub fn with_optional(self, titles: impl Into<Vec<&'static str>>) -> Self {
        Self { optional: titles.into(), ..self }
    }

    /// Leaves out each column in which every cell is empty or a dash.
    pub fn without_blank_columns(self) -> Self {
        let is_used = |&column: &usize| self.rows.iter().any(|row| !row[column].is_blank());
        let used: Vec<usize> = (0..self.columns.len()).filter(is_used).collect();
        let cells = |row: &Vec<Cell>| used.iter().map(|&column| row[column].clone()).collect();
        let columns = used.iter().map(|&column| &self.columns[column]);
        Self::new(columns, self.rows.iter().map(cells))
            .captioned(&self.caption)
            .with_optional(&*self.optional)
    }
}
