//! A scenario's `[limits]`, against what was measured.

use poolbench_spec::{Limits, Metric, Quantity, Scenario, Span};
use serde::Serialize;

use crate::{Row, RowId};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BrokenLimit {
    #[serde(flatten)]
    pub id: RowId,
    /// The key in `[limits]`.
    pub limit: &'static str,
    pub metric: Metric,
    pub allowed: f64,
    /// `None` if the row is not ok, or lacks the figure.
    pub measured: Option<f64>,
    /// Whether the figure is within the limit only because it leaves out starved clients.
    pub starved: bool,
    /// Whether `measured` is only a lower bound, which passes no limit.
    pub cut_off: bool,
    /// Whether a time is within the limit only because requests failed or piled up.
    pub fell_behind: bool,
    /// For a time, if so many requests failed that tables show the successes' times instead.
    pub failed_share: Option<f64>,
}

/// The key, the metric and the bound of each limit that this row is held to.
pub(crate) fn limits_on(
    scenario: &Scenario,
    row: &Row,
) -> impl Iterator<Item = (&'static str, Metric, f64)> {
    let Limits { pools, per_second, p50, p99, p999, acquire_p99, timeouts, errors, dropped } =
        &scenario.limits;
    let is_held = pools.is_empty() || pools.contains(&row.id.pool);
    let time = |allowed: &Option<Span>| allowed.map(|span| span.as_nanos() as f64);
    let count = |allowed: &Option<u64>| allowed.map(|count| count as f64);
    let each = [
        ("per_second", Metric::PerSecond, *per_second),
        ("p50", Metric::LatencyP50, time(p50)),
        ("p99", Metric::LatencyP99, time(p99)),
        ("p999", Metric::LatencyP999, time(p999)),
        ("acquire_p99", Metric::AcquireP99, time(acquire_p99)),
        ("timeouts", Metric::Timeouts, count(timeouts)),
        ("errors", Metric::Errors, count(errors)),
        ("dropped", Metric::Dropped, count(dropped)),
    ];
    let each = each.into_iter().filter(move |_| is_held);
    each.filter_map(|(limit, metric, allowed)| Some((limit, metric, allowed?)))
}

impl BrokenLimit {
    pub(crate) fn all(scenario: &Scenario, row: &Row) -> Vec<Self> {
        let broken = |(limit, metric, allowed)| Self::of(scenario, row, limit, metric, allowed);
        limits_on(scenario, row).filter_map(broken).collect()
    }

    fn of(
        scenario: &Scenario,
        row: &Row,
        limit: &'static str,
        metric: Metric,
        allowed: f64,
    ) -> Option<Self> {
        let measured = row.estimate(metric).filter(|_| row.is_ok()).map(|figure| figure.value);
        let is_within = measured.is_some_and(|measured| {
            if metric.more_is_better() { measured >= allowed } else { measured <= allowed }
        });
        let is_time = metric.quantity() == Quantity::Time;
        let starved = is_within && is_time && row.starved;
        // Under planned faults, failing quickly is what a limit on latency asks for.
        let fell_behind = is_within && is_time && row.fell_behind() && scenario.faults.is_empty();
        let cut_off = row.is_lower_bound(metric);
        (!is_within || starved || fell_behind || cut_off).then(|| Self {
            id: row.id.clone(),
            limit,
            metric,
            allowed,
            measured,
            starved,
            cut_off,
            fell_behind,
            failed_share: row.failed_share().filter(|_| is_time && row.fails_often()),
        })
    }
}
