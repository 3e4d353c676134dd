use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use poolbench_analysis::{Comparison, Gate, GateOutcome};
use poolbench_report::{comparison_json, words};
use poolbench_spec::{Metric, Percent};

use crate::error::{self, CommandError, Ending};
use crate::{console, saved};

const EXAMPLES: &str = "\
Examples:
  poolbench compare results/main results/branch --anchor bb8
  poolbench run cycle --runner old=./poolbench-main --pools bag,bag@old --out both
  poolbench compare both --threshold 10%

Exit status: 0 passed, 1 failed, 2 they cannot be compared, 3 undecided.";

/// The regression gate: judge a new result against an old one
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Compare {
    /// The old result; or, alone, one in which pools ran beside their namesakes with @old
    old: PathBuf,
    /// The new result
    new: Option<PathBuf>,
    /// The loss of speed that is allowed
    #[arg(long, default_value = "5%", value_name = "PERCENT")]
    threshold: Percent,
    /// Pools that are unchanged. The others are judged by their speed relative to these, which
    /// takes out the machine's drift between the runs
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "new")]
    anchor: Vec<String>,
    /// The figure to judge [default: throughput; p99 where the scenario sets the rate]
    #[arg(long, value_parser = metric())]
    metric: Option<Metric>,
    /// Also write the comparison as Markdown, for a pull request or a job summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Print the comparison as JSON, in place of the tables
    #[arg(long)]
    json: bool,
}

impl Compare {
    pub fn run(self) -> Ending {
        let gate =
            Gate { threshold: self.threshold.share(), anchors: self.anchor, metric: self.metric };
        let old = saved::read(&self.old)?;
        let comparison = match &self.new {
            Some(new) => Comparison::across(&old, &saved::read(new)?, &gate),
            None => Comparison::interleaved(&old, &gate),
        };
        let comparison =
            comparison.map_err(|why| CommandError::usage(words::compare::incomparable(&why)))?;

        let document = poolbench_report::comparison(&comparison);
        if self.json {
            console::print(format_args!("{:#}", comparison_json(&comparison)))?;
        } else {
            console::print(document.terminal(console::screen()).trim_end())?;
        }
        if let Some(file) = &self.markdown {
            let written = document.write_markdown(file, "");
            written.map_err(|error| CommandError::incomplete(format!("cannot write {error}")))?;
        }
        Ok(match comparison.outcome {
            GateOutcome::Pass => ExitCode::SUCCESS,
            GateOutcome::Fail => error::GATE_FAILED.into(),
            GateOutcome::Undecided => error::INCOMPLETE.into(),
        })
    }
}

fn metric() -> impl TypedValueParser<Value = Metric> {
    const METRICS: [(&str, Metric); 3] = [
        ("throughput", Metric::PerSecond),
        ("p50", Metric::LatencyP50),
        ("p99", Metric::LatencyP99),
    ];
    PossibleValuesParser::new(METRICS.map(|(name, _)| name)).map(|given| {
        METRICS.iter().find(|(name, _)| *name == given).expect("clap has checked the name").1
    })
}
