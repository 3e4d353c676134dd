//! Two builds in one run, whose trials met the same machine.

use poolbench_spec::RunResult;

use super::speed::{Test, log_speed};
use super::{
    ChangeReason, Compared, Comparison, Gate, Incomparable, Method, RunDifference, Side,
    differences, health,
};
use crate::{Row, Summary};

/// What `--runner old=PROGRAM` adds to the names of that program's pools.
pub(crate) const OLD: &str = "@old";

impl Comparison {
    /// Each pool of `result` against its namesake with `@old`, paired by round.
    pub fn interleaved(result: &RunResult, gate: &Gate) -> Result<Self, Incomparable> {
        let summary = Summary::of(result);
        let olds =
            summary.rows.iter().filter_map(|row| Some((row.id.pool.strip_suffix(OLD)?, row)));
        let olds: Vec<(&str, &Row)> = olds.collect();
        if olds.is_empty() {
            return Err(Incomparable::NoOldBuild);
        }
        let test = Test::new(gate, olds.len());
        let compared = |&(pool, old): &(&str, &Row)| {
            let Some(new) = summary.row(old.point, pool) else {
                return Compared::because(old, ChangeReason::OnlyIn(Side::Old));
            };
            let metric = gate.metric_for(&summary, old);
            match health::of_pair(old, new, metric) {
                Some(reason) => Compared::because(new, reason),
                None => test.judge((old, new), log_speed(new, &[old], metric), None, metric),
            }
        };
        let rows = olds.iter().filter(|_| summary.checks.is_none()).map(compared).collect();

        let checks = summary.checks.as_deref().unwrap_or_default();
        let old_checks = checks.iter().filter_map(|it| Some((it.pool.strip_suffix(OLD)?, it)));
        let limits = summary.broken_limits.iter().filter(|it| !it.id.pool.ends_with(OLD));
        let pairs =
            olds.iter().filter_map(|&(pool, old)| Some((old, summary.row(old.point, pool)?)));
        let comparison = Self {
            failed_checks: health::failed_checks(old_checks.clone(), checks),
            broken_limits: limits.cloned().collect(),
            differences: differences::of_pools(pairs)
                .into_iter()
                .map(RunDifference::Value)
                .collect(),
            ..Self::new(gate, Method::Interleaved, &summary, rows)
        };
        Ok(comparison.decided(old_checks.count()))
    }
}
