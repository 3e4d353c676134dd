//! Finds a scenario by its built-in name or its path.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use poolbench_spec::{MAX_SCENARIO_BYTES, Source, unknown_name};

use crate::builtin;
use crate::error::CommandError;

pub(crate) fn load(name: &str) -> Result<Source, CommandError> {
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
            let source = Source::parse(&stem, name, &text)?;
            if source.document().as_object().is_some_and(|keys| keys.is_empty()) {
                let advice = "`poolbench new` prints one to start from";
                return Err(CommandError::usage(format!("the scenario {name} is empty; {advice}")));
            }
            Ok(source)
        }
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(CommandError::usage(format!(
                "the scenario {name} is not UTF-8 (it may be UTF-16, which PowerShell's > writes); save it as UTF-8"
            )))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound && path.extension().is_none() => {
            Err(unknown(name))
        }
        Err(error) => Err(CommandError::usage(format!("cannot read the scenario {name}: {error}"))),
    }
}

pub(crate) fn unknown(name: &str) -> CommandError {
    CommandError::usage(unknown_name(
        "scenario",
        name,
        builtin::in_folder("").map(|known| known.name),
    ))
}
