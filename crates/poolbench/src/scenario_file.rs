//! Finds a scenario by its built-in name or its path.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use poolbench_spec::{MAX_SCENARIO_BYTES, Source, unknown_name};

use crate::builtin;
use crate::failure::Failure;

pub(crate) fn load(name: &str) -> Result<Source, Failure> {
    if let Some(builtin) = builtin::find(name) {
        return Ok(builtin.source());
    }
    let path = Path::new(name);
    let mut text = String::new();
    // One byte more than the limit is enough for the parser to refuse it.
    match File::open(path)
        .and_then(|file| file.take(MAX_SCENARIO_BYTES + 1).read_to_string(&mut text))
    {
        Ok(_) => {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            Ok(Source::parse(&stem, name, &text)?)
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound && path.extension().is_none() => {
            Err(unknown(name))
        }
        Err(error) => Err(Failure::usage(format!("cannot read the scenario {name}: {error}"))),
    }
}

pub(crate) fn unknown(name: &str) -> Failure {
    Failure::usage(unknown_name("scenario", name, builtin::in_folder("").map(|known| known.name)))
}
