use std::process::ExitCode;

use poolbench_spec::Scenario;

use crate::console;
use crate::error::Ending;

pub(crate) fn run() -> Ending {
    console::print(format_args!("{:#}", Scenario::json_schema()))?;
    Ok(ExitCode::SUCCESS)
}
