use std::process::ExitCode;

use poolbench_spec::Scenario;

use crate::console;
use crate::failure::Ending;

pub(crate) fn run() -> Ending {
    console::print(format_args!("{:#}", Scenario::json_schema()))?;
    Ok(ExitCode::SUCCESS)
}
