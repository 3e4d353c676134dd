//! What a scenario would write, and whether it may.

use poolbench_backends::preflight::Rights;
use poolbench_spec::{Point, Scenario};

use crate::builtin;
use crate::error::CommandError;

/// Whether any of its SQL is the user's own, which can do anything that its session may.
pub(super) fn has_own_sql(scenario: &Scenario) -> bool {
    let setup = scenario.backend.setup.iter().map(String::as_str);
    !setup.chain(scenario.request_sql()).all(builtin::has_sql)
}

/// Refuses, before any connection, a scenario that is known to write without the flag.
pub(super) fn rights(point: &Point, allow_writes: bool) -> Result<Rights, CommandError> {
    let (name, scenario) = (&point.name, &point.scenario);
    let is_own = has_own_sql(scenario);
    let scratch = scratch_contents(scenario);
    let would = match (&scratch, scenario.backend.setup.is_empty()) {
        (None, true) if !is_own => return Ok(Rights::TrustedRead),
        _ if allow_writes => return Ok(Rights::Write),
        (None, true) => return Ok(Rights::Read),
        (None, false) => "run its backend.setup, which can change the database".into(),
        (Some(contents), _) => {
            let own =
                if is_own { "; and run its own SQL, which can change your tables too" } else { "" };
            format!("create a schema of its own with {contents}, and drop it at the end{own}")
        }
    };
    Err(CommandError::usage(format!("{name} would {would}; give --allow-writes to let it")))
}

pub(super) fn scratch_contents(scenario: &Scenario) -> Option<String> {
    let names = Vec::from_iter(scenario.scratch_names());
    (!names.is_empty()).then(|| names.join(", "))
}
