//! A result as people and programs read it.
//!
//! `sections` turns a result into one [`Document`] of sentences, tables and charts. `views`
//! writes that document for the terminal, as HTML and as Markdown, and exports the figures.

pub mod chart;
mod document;
mod report;
mod sections;
mod table;
mod text;
mod views;

pub use document::{Block, Document, InTerminal, Section};
pub use report::{RESULT_FILE, Report};
pub use sections::{comparison, reference};
pub use table::{Cell, Table, Tone};
pub use views::WriteError;
