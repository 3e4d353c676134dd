//! The one model behind every view of a report.

use serde::Serialize;

use crate::Table;
use crate::chart::{Chart, Palette};

#[derive(Clone, Debug)]
pub struct Document {
    pub title: String,
    pub subtitle: String,
    pub sections: Vec<Section>,
    /// Colours the names of pools in sentences and tables.
    pub palette: Palette,
}

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
    pub children: Vec<Section>,
    pub terminal: InTerminal,
}

/// Where a terminal shows a section. It never shows charts, links or folded blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum InTerminal {
    Hidden,
    Shown,
    /// After the others, where the eye comes to rest.
    Last,
}

/// In a sentence, a name or a command stands between backticks. All else is plain text, which
/// each view escapes.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "snake_case")]
pub enum Block {
    /// A sentence that answers the reader's question.
    Lead(String),
    Text(String),
    /// Small print.
    Note(String),
    Warning(String),
    Bullets(Vec<String>),
    /// Lines to be shown as they are: SQL, or a command.
    Code(String),
    Table(Table),
    Chart(Chart),
    /// Shown on request.
    Folded {
        summary: String,
        blocks: Vec<Block>,
    },
    /// Folded on a page, but shown in a terminal.
    Long {
        summary: String,
        blocks: Vec<Block>,
    },
    /// Open on a page, but left out of a terminal.
    PageOnly(Vec<Block>),
}

impl Section {
    /// A section for the page and for Markdown.
    pub fn new(title: impl Into<String>, blocks: impl IntoIterator<Item = Block>) -> Self {
        let blocks = blocks.into_iter().collect();
        Self { title: title.into(), blocks, children: Vec::new(), terminal: InTerminal::Hidden }
    }

    pub fn in_terminal(self, terminal: InTerminal) -> Self {
        Self { terminal, ..self }
    }

    /// Adds those of `children` that have something to show.
    pub fn with_children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children.into_iter().filter(|child| !child.is_empty()));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty() && self.children.is_empty()
    }
}
