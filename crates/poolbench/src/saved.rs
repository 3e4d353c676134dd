//! A result's folder.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use poolbench_report::Report;
use poolbench_spec::RunResult;

use crate::error::CommandError;

pub(crate) const RESULT: &str = "result.json";
const COMPRESSED: &str = "result.json.gz";
pub(crate) const JOURNAL: &str = "journal.jsonl";

const DEFAULT_PARENT: &str = "results";

/// Refuses, without making it, a folder in which a result could not be saved.
pub(crate) fn check_out(asked: Option<&Path>) -> Result<(), CommandError> {
    asked.map(check_free).transpose()?;
    let dir = asked.unwrap_or(Path::new(DEFAULT_PARENT));
    let is_missing =
        |path: &Path| path.symlink_metadata().is_err_and(|it| it.kind() == io::ErrorKind::NotFound);
    let nearest = dir.ancestors().find(|path| !is_missing(path)).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest).map(drop).map_err(|error| {
        let (dir, cause) = (dir.display(), error.kind());
        CommandError::usage(format!("cannot write in {dir}: {cause}; give --out another folder"))
    })
}

/// Refuses a folder in which a run would write over something.
fn check_free(dir: &Path) -> Result<(), CommandError> {
    let taken =
        [RESULT, COMPRESSED, JOURNAL, "REPORT.md", "report.html"].map(|file| dir.join(file));
    match taken.iter().find(|file| file.exists()) {
        Some(file) => Err(CommandError::usage(format!(
            "{} exists, and a run never writes over a result; give --out another folder",
            file.display()
        ))),
        None if dir.exists() && !dir.is_dir() => {
            Err(CommandError::usage(format!("--out {} is not a folder", dir.display())))
        }
        None => Ok(()),
    }
}

/// Makes the folder that was asked for, or else a new one under `results/`.
pub(crate) fn create_dir(asked: Option<&Path>, started: &str) -> Result<PathBuf, CommandError> {
    let stamp = started.replace(':', "");
    let numbered = (2..).map(|number| format!("{stamp}-{number}"));
    let mut fresh = std::iter::once(stamp.clone())
        .chain(numbered)
        .map(|name| Path::new(DEFAULT_PARENT).join(name));
    let dir =
        asked.map(Path::to_owned).or_else(|| fresh.find(|dir| !dir.exists())).unwrap_or_default();
    check_free(&dir)?;
    fs::create_dir_all(&dir).map_err(|error| {
        CommandError::incomplete(format!("cannot make {}: {error}", dir.display()))
    })?;
    Ok(dir)
}

/// Writes the result and its views. The journal is kept until they are safe.
pub(crate) fn write(report: &Report, dir: &Path) -> Result<(), CommandError> {
    report.write(dir).map_err(|error| {
        let dir = dir.display();
        CommandError::incomplete(format!(
            "cannot write the report: {error}. The trials that were saved are kept; \
             `poolbench report {dir}` tries again"
        ))
    })?;
    fs::remove_file(dir.join(JOURNAL)).ok();
    Ok(())
}

/// Reads a result from its file or its folder; of a run that was killed, from its journal.
pub(crate) fn read(path: &Path) -> Result<RunResult, CommandError> {
    let in_folder = [RESULT, COMPRESSED, JOURNAL]
        .map(|file| path.join(file))
        .into_iter()
        .find(|file| file.exists());
    let file =
        in_folder.unwrap_or_else(|| if path.is_dir() { path.join(RESULT) } else { path.into() });
    let unreadable = |cause: &dyn std::fmt::Display| {
        CommandError::usage(format!("cannot read {}: {cause}", file.display()))
    };
    let text = File::open(&file).and_then(|opened| {
        if file.ends_with(COMPRESSED) {
            io::read_to_string(GzDecoder::new(opened))
        } else {
            io::read_to_string(opened)
        }
    });
    let text = text.map_err(|error| unreadable(&error))?;
    let parse =
        if file.ends_with(JOURNAL) { RunResult::from_journal } else { RunResult::from_json };
    parse(&text).map_err(|error| unreadable(&error))
}
