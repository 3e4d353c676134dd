//! A result, its summary and its document, and the files made of them.

use std::path::Path;

use poolbench_analysis::{Model, Summary};
use poolbench_spec::RunResult;

use crate::formats::{self, Folder};
use crate::{Document, Screen, WriteError, sections, words};

/// The file from which all the others can be made again.
pub const RESULT_FILE: &str = "result.json";

pub struct Report<'a> {
    result: &'a RunResult,
    summary: Summary,
}

impl<'a> Report<'a> {
    /// `model` is for the fits and the map of a sweep.
    pub fn new(result: &'a RunResult, model: Model) -> Self {
        Self { result, summary: Summary::modelled(result, model) }
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn document(&self) -> Document {
        sections::document(&sections::ResultView::new(self.result, &self.summary))
    }

    /// The tables and the verdict.
    pub fn terminal(&self, screen: Screen) -> String {
        self.document().terminal(screen)
    }

    /// Why the verb has nothing to answer with, if that is so.
    pub fn why_no_answer(&self) -> Option<String> {
        (!self.summary.has_answer()).then(|| words::no_answer::why(&self.summary))
    }

    pub fn summary_json(&self) -> String {
        format!("{:#}", formats::json::summary(self.result, &self.summary))
    }

    /// Writes `result.json`, whole or not at all, and then every view. Makes `dir` if need be.
    pub fn write(&self, dir: &Path) -> Result<(), WriteError> {
        let json = formats::json::result(self.result, &self.summary);
        Folder::create(dir)?.write_atomically(RESULT_FILE, json)?;
        self.write_views(dir)
    }

    /// Writes everything but `result.json`.
    pub fn write_views(&self, dir: &Path) -> Result<(), WriteError> {
        let (folder, document) = (Folder::create(dir)?, self.document());
        folder.write("report.html", document.html())?;
        document.write_markdown(&dir.join("REPORT.md"), "")?;
        formats::export(self.result, &self.summary, &folder)
    }
}
