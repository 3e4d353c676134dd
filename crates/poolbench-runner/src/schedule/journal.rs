//! A result that is on disk as soon as it is in memory.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use poolbench_spec::{FORMAT, Header, JournalEntry, RunResult};

use super::RunError;

pub(super) struct Journal {
    pub result: RunResult,
    path: PathBuf,
    file: File,
}

impl Journal {
    pub fn create(path: &Path, header: Header) -> Result<Self, RunError> {
        let file = File::create_new(path)
            .map_err(|cause| RunError::Journal { path: path.into(), cause })?;
        let mut journal = Self { result: RunResult::new(header.clone()), path: path.into(), file };
        journal.append(JournalEntry::Start { format: FORMAT, header: header.into() })?;
        Ok(journal)
    }

    /// The entry is kept in memory even if the disk is full.
    pub fn append(&mut self, entry: JournalEntry) -> Result<(), RunError> {
        let line = serde_json::to_string(&entry).expect("an entry is plain data") + "\n";
        self.result.apply(entry);
        let written = self.file.write_all(line.as_bytes());
        written.map_err(|cause| RunError::Journal { path: self.path.clone(), cause })
    }
}
