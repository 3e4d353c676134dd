//! What `scripts/report` needs besides poolbench itself.
//!
//! `keep RUN PART` saves what the reports need of the result in the folder RUN into the folder
//! PART. `render FILE DIR` writes FILE from the parts in DIR, a path from FILE's own folder.

mod cost;
mod document;
mod losses;
mod which_pool;

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use poolbench_report::RESULT_FILE;
use poolbench_spec::{RunKind, RunResult};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["keep", run, part] => keep(run.as_ref(), part.as_ref()),
        ["render", file, dir] => render(file.as_ref(), dir),
        _ => bail!("usage: reference_report keep RUN PART | render FILE DIR"),
    }
}

/// Compressed, the reference results take a quarter of the room.
const KEPT_FILE: &str = "result.json.gz";

fn read_kept(file: &Path) -> Result<RunResult> {
    Ok(RunResult::from_json(&io::read_to_string(GzDecoder::new(File::open(file)?))?)?)
}

fn keep(run: &Path, part: &Path) -> Result<()> {
    let mut result = RunResult::from_json(&fs::read_to_string(run.join(RESULT_FILE))?)?;
    let RunResult { header, points, trials, .. } = &mut result;
    let entrants = || points.iter().flat_map(|point| &point.entrants);
    header.pools.retain(|pool| entrants().any(|entrant| entrant.pool == pool.name));

    // Time series are most of a result, and say nothing of a steady load. But checks and sweeps
    // draw their verdicts from them.
    let is_judged = matches!(header.kind, RunKind::Check { .. } | RunKind::Sweep(_));
    for trial in trials {
        let scenario = &points[trial.point].scenario;
        let is_eventful = is_judged || scenario.has_timeline() || scenario.measure.step.is_some();
        if let Some(measured) = trial.answer.measurement.as_mut().filter(|_| !is_eventful) {
            measured.series = None;
        }
    }

    // The message of a panic names its source file.
    let mut json = serde_json::to_string(&result)?;
    for (dir, short) in [(Some(env::current_dir()?), "./"), (env::home_dir(), "~/")] {
        if let Some(dir) = dir.filter(|dir| dir.parent().is_some()) {
            json = json.replace(&format!("{}/", dir.display()), short);
        }
    }
    fs::create_dir_all(part)?;
    let mut kept = GzEncoder::new(File::create(part.join(KEPT_FILE))?, Compression::best());
    kept.write_all(json.as_bytes())?;
    Ok(kept.try_finish()?)
}

fn render(file: &Path, dir: &str) -> Result<()> {
    let mut parts = Vec::new();
    for entry in
        fs::read_dir(file.with_file_name(dir)).with_context(|| format!("no results in {dir}"))?
    {
        let entry = entry?;
        let kept = entry.path().join(KEPT_FILE);
        if kept.exists() {
            let result =
                read_kept(&kept).with_context(|| format!("cannot read {}", kept.display()))?;
            parts.push((entry.file_name().to_string_lossy().into_owned(), result));
        }
    }
    parts.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(document::of(&parts).write_markdown(file, &format!("{dir}/charts/"))?)
}
