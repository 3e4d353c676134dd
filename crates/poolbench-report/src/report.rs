//! A result, its summary and its document, and the files made of them.

use std::path::Path;

use poolbench_analysis::Summary;
use poolbench_spec::RunResult;

use crate::views::{self, Folder};
use crate::{Document, WriteError, sections};

/// The file from which all the others can be made again.
pub const RESULT_FILE: &str = "result.json";

pub struct Report<'a> {
    result: &'a RunResult,
    summary: Summary,
}

impl<'a> Report<'a> {
    pub fn new(result: &'a RunResult) -> Self {
        Self { result, summary: Summary::of(result) }
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn document(&self) -> Document {
        sections::document(&sections::View::new(self.result, &self.summary))
    }

    /// The tables and the verdict, in 100 columns.
    pub fn terminal(&self, colour: bool) -> String {
        self.document().terminal(colour)
    }

    pub fn summary_json(&self) -> String {
        serde_json::to_string_pretty(&self.summary).expect("every key is a string")
    }

    /// Writes `result.json`, whole or not at all, and then every view. Makes `dir` if need be.
    pub fn write(&self, dir: &Path) -> Result<(), WriteError> {
        let json = views::result_json(self.result, &self.summary);
        Folder::create(dir)?.write_atomically(RESULT_FILE, json)?;
        self.write_views(dir)
    }

    /// Writes everything but `result.json`.
    pub fn write_views(&self, dir: &Path) -> Result<(), WriteError> {
        let (folder, document) = (Folder::create(dir)?, self.document());
        folder.write("report.html", document.html())?;
        document.write_markdown(&dir.join("REPORT.md"), "")?;
        views::export(self.result, &self.summary, &folder)
    }
}
