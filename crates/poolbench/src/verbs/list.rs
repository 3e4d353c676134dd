use std::process::ExitCode;

use clap::Args;
use poolbench_report::{Cell, Table};
use poolbench_runner::{Contestant, Runner};
use poolbench_spec::{BackendKind, PoolInfo, Style};
use serde_json::{Value, json};

use crate::error::Ending;
use crate::{builtin, console, invocation};

/// Show the built-in scenarios and the pools
#[derive(Args)]
pub(crate) struct List {
    /// Also show the pools that this program hosts
    #[arg(long, value_name = "[LABEL=]PROGRAM")]
    runner: Vec<Runner>,
    /// Print JSON, with each pool's native settings
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn run(self, contestants: &[Contestant]) -> Ending {
        let runners = invocation::runners(contestants, &self.runner, Vec::new())?;
        let scenarios: Vec<[String; 3]> = builtin::in_folder("").map(scenario_row).collect();
        if self.json {
            let describe = |[name, backend, description]: &[String; 3]| json!({ "name": name, "backend": backend, "description": description });
            let scenarios: Value = scenarios.iter().map(describe).collect();
            console::print(format_args!(
                "{:#}",
                json!({ "scenarios": scenarios, "pools": runners.pools() })
            ))?;
        } else {
            console::print(table(["Scenario", "Backend", ""], scenarios))?;
            console::print("")?;
            console::print(table(
                ["Pool", "Version", "Clients", ""],
                runners.pools().iter().map(pool_row),
            ))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn scenario_row(builtin: builtin::Builtin) -> [String; 3] {
    let source = builtin.source();
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let backend =
        text(&source.document()["backend"]["kind"]).unwrap_or(BackendKind::Sim.to_string());
    [builtin.name.into(), backend, text(&source.document()["description"]).unwrap_or_default()]
}

fn pool_row(pool: &PoolInfo) -> [String; 4] {
    let clients = if pool.style == Style::Tasks { "tasks" } else { "threads" };
    let version = pool.version.clone().unwrap_or_default();
    [pool.name.clone(), version, clients.into(), pool.description.clone()]
}

fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let cells = |row: [String; N]| row.map(Cell::text).into();
    Table::new(header, rows.into_iter().map(cells)).terminal(console::screen())
}
