use std::process::ExitCode;

use poolbench_runner::Contestant;

use crate::console;
use crate::error::Ending;

pub(crate) fn run(contestants: &[Contestant]) -> Ending {
    let pools: Vec<_> = contestants.iter().map(Contestant::info).collect();
    console::print(serde_json::json!(pools))?;
    Ok(ExitCode::SUCCESS)
}
