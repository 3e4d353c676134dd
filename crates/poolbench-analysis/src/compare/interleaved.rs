//! Two builds in one run, whose trials met the same machine.

use poolbench_spec::RunResult;

use super::health::{self, Side};
use super::speed::{Test, log_speed};
use super::{Change, Compared, Comparison, Gate, Incomparable, differences};
use crate::{Row, Summary};

/// What `--runner old=PROGRAM` adds to the names of that program's pools.
const OLD: &str = "@old";

impl Comparison {
    /// Each pool of `result` against its namesake with `@old`, paired by round.
    pub fn interleaved(result: &RunResult, gate: &Gate) -> Result<Self, Incomparable> {
        let summary = Summary::of(result);
        let olds =
            summary.rows.iter().filter_map(|row| Some((row.id.pool.strip_suffix(OLD)?, row)));
        let olds: Vec<(&str, &Row)> = olds.collect();
        if olds.is_empty() {
            return Err(Incomparable(format!(
                "no pool is named NAME{OLD}. Give a second result, or run with \
                 `--runner old=PROGRAM --pools NAME,NAME{OLD}`"
            )));
        }
        let test = Test::new(gate, olds.len());
        let compared = |&(pool, old): &(&str, &Row)| {
            let Some(new) = summary.row(old.point, pool) else {
                return Compared::unmeasured(old, Change::Missing, "only the old build ran");
            };
            let sides = (Side::of(old, &summary), Side::of(new, &summary));
            health::verdict(Some(sides.0), sides.1).unwrap_or_else(|| {
                let metric = gate.metric_at(&summary, old);
                test.judge(old, new, log_speed(new, &[old], metric), metric)
            })
        };
        let rows = olds.iter().filter(|_| summary.checks.is_none()).map(compared).collect();

        let checks = summary.checks.as_deref().unwrap_or_default();
        let old_checks = checks.iter().filter_map(|it| Some((it.pool.strip_suffix(OLD)?, it)));
        let limits = summary.broken_limits.iter().filter(|it| !it.id.pool.ends_with(OLD));
        let twins =
            olds.iter().filter_map(|&(pool, old)| Some((old, summary.row(old.point, pool)?)));
        let comparison = Self {
            failed_checks: health::failed_checks(old_checks.clone(), checks),
            broken_limits: limits.cloned().collect(),
            differences: differences::of_pools(twins),
            ..Self::new(gate, "interleaved", rows)
        };
        Ok(comparison.decided(old_checks.count()))
    }
}
