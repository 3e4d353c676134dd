//! Findings as people and programs read them. Nothing here decides a verdict.
//!
//! `words` puts single findings into English. `sections` arranges them as one [`Document`] of
//! sentences, tables and charts. `formats` writes that for the terminal, as HTML and as Markdown,
//! and exports the figures.

pub mod chart;
mod document;
mod formats;
mod report;
pub mod sections;
mod table;
mod text;
pub mod words;

pub use document::{Block, Document, InTerminal, Section};
pub use formats::{Screen, WriteError, comparison_json};
pub use report::{RESULT_FILE, Report};
pub use sections::comparison;
pub use table::{Cell, Table, Tone};
