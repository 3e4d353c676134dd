//! Single findings in English, for the report and for the JSON alike.

pub mod check;
pub mod claim;
pub mod compare;
pub(crate) mod no_answer;
pub mod sizing;
pub mod trouble;
mod unit;

use std::fmt::Display;
use std::time::Duration;

use indexmap::IndexMap;
use poolbench_analysis::{Estimate, RowId};
use poolbench_spec::{BackendKind, Metric, Params, Point, SettingGap};
use serde_json::Value;

pub use unit::Unit;

/// `1 round`, `5 rounds`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", Unit::Number.format(count as f64), if count == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, most)) if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// `` `a`, `b` and `c` ``.
pub fn names(pools: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    listed(pools.into_iter().map(|pool| format!("`{}`", pool.as_ref())))
}

/// Each distinct phrase, with all that it was said of.
pub(crate) fn grouped<T: PartialEq>(
    phrases: impl IntoIterator<Item = (String, T)>,
) -> IndexMap<String, Vec<T>> {
    let mut groups: IndexMap<String, Vec<T>> = IndexMap::new();
    for (phrase, subject) in phrases {
        let subjects = groups.entry(phrase).or_default();
        if !subjects.contains(&subject) {
            subjects.push(subject);
        }
    }
    groups
}

pub fn time(duration: Duration) -> String {
    Unit::Nanos.format(duration.as_nanos() as f64)
}

/// `±3%`. It is rounded up, so that a margin never reads as smaller than it is.
pub fn margin(share: f64) -> String {
    format!("±{}", at_most(share))
}

/// A share that is a bound, rounded up to a tenth of a percent.
pub fn at_most(share: f64) -> String {
    /// Keeps 0.03 from becoming 3.1% through its binary form.
    const ROUNDING_ERROR: f64 = 1e-9;
    Unit::Share.format((share * 1e3 - ROUNDING_ERROR).ceil() / 1e3)
}

/// `2.41× (2.30–2.52)`. It has the decimals that it takes to see whether the interval spans 1.
pub fn ratio(ratio: Estimate) -> String {
    const MOST_DECIMALS: usize = 9;
    let fewest = match ratio.value {
        0.995..1.005 | 0.01..0.1 => 3,
        0.0..0.01 => 4,
        10.0.. => 1,
        _ => 2,
    };
    let nearest_end = ratio.interval().and_then(|(low, high)| {
        (low > 1.0 || high < 1.0).then_some(if low > 1.0 { low } else { high })
    });
    let reads_as_one = |decimals: usize| {
        nearest_end.is_some_and(|end| format!("{end:.decimals$}") == format!("{:.decimals$}", 1.0))
    };
    let decimals = (fewest..MOST_DECIMALS).find(|&it| !reads_as_one(it)).unwrap_or(MOST_DECIMALS);
    let interval =
        ratio.interval().map(|(low, high)| format!(" ({low:.decimals$}–{high:.decimals$})"));
    format!("{:.decimals$}×{}", ratio.value, interval.unwrap_or_default())
}

pub fn metric_name(metric: Metric) -> &'static str {
    match metric {
        Metric::PerSecond => "throughput",
        Metric::Timeouts => "number of timeouts",
        Metric::Errors => "number of errors",
        Metric::Dropped => "number of dropped requests",
        Metric::AcquireMean => "mean wait",
        Metric::AcquireP50 => "median wait",
        Metric::AcquireP99 => "p99 wait",
        Metric::AcquireP999 => "p99.9 wait",
        Metric::AcquireMax => "longest wait",
        Metric::LatencyMean => "mean latency",
        Metric::LatencyP50 => "median latency",
        Metric::LatencyP99 => "p99 latency",
        Metric::LatencyP999 => "p99.9 latency",
        Metric::LatencyMax => "longest request",
        Metric::HeldMean => "mean time with a connection",
        Metric::TimeToServeAll => "time to serve every request",
        Metric::OpenWhenServed => "number of connections at the last answer",
        Metric::OpenAtEnd => "number of connections at the end of the window",
        Metric::ServesAgain => "time from the end of the fault to the next success",
    }
}

/// A matrix value without JSON's quotes.
pub fn value(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Such as `load.clients=64, pool.max_size=8`; empty without a matrix.
pub fn params(params: &Params) -> String {
    let pairs = params.iter().map(|(key, it)| format!("{key}={}", value(it)));
    pairs.collect::<Vec<_>>().join(", ")
}

/// The scenario, and the matrix point if there is one.
pub fn place(scenario: &str, at: &Params) -> String {
    if at.is_empty() { scenario.into() } else { format!("{scenario} ({})", params(at)) }
}

pub fn row_name(id: &RowId) -> String {
    format!("`{}` in {}", id.pool, place(&id.scenario, &id.params))
}

pub fn backend(kind: BackendKind) -> &'static str {
    match kind {
        BackendKind::Null => "connections that do nothing",
        BackendKind::Sim => "a simulated database",
        BackendKind::Postgres => "PostgreSQL",
        BackendKind::Mysql => "MySQL",
    }
}

/// The same, with a real server's own version.
pub fn database(point: &Point) -> &str {
    point.server.as_ref().map_or(backend(point.scenario.backend.kind), |server| &server.version)
}

/// Why a pool ran without a setting.
pub(crate) fn setting_gap(setting: &str, gap: SettingGap) -> String {
    match gap {
        SettingGap::Pool => format!("the pool has no `{setting}` setting"),
        SettingGap::Value => format!("the pool cannot take this value of `{setting}`"),
        SettingGap::Adapter => format!("our adapter does not set `{setting}`, though it could"),
    }
}
