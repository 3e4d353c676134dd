use clap::Args;
use poolbench_runner::Contestant;
use poolbench_spec::Point;

use crate::error::{CommandError, Ending};
use crate::invocation::Invocation;
use crate::options::Measuring;
use crate::scenario_file;

const EXAMPLES: &str = "\
Examples:
  poolbench run quickstart
  poolbench run cycle --pools bag,deadpool --quick
  poolbench run quickstart --set load.clients=8,64,512 --set pool.max_size=4
  poolbench run mine.toml --url postgres://user:password@localhost/db --json";

/// Measure pools in one or more scenarios
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Run {
    /// A built-in scenario's name, or a TOML file
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<String>,
    #[command(flatten)]
    options: Measuring,
}

impl Run {
    pub fn run(self, contestants: &[Contestant]) -> Ending {
        let invocation = Invocation::new(self.options, contestants)?;
        let mut points: Vec<Point> = Vec::new();
        for name in &self.scenarios {
            let source = scenario_file::load(name)?;
            if points.iter().any(|point| point.name == source.name()) {
                let name = source.name();
                return Err(CommandError::usage(format!(
                    "two scenarios are named `{name}`; rename one"
                )));
            }
            points.extend(invocation.plan(&source)?);
        }
        invocation.run(points, 1)
    }
}
