//! The two custom formats of github-action-benchmark.

use poolbench_analysis::Row;
use serde_json::{Value, json};

use crate::words;

/// For `tool: customBiggerIsBetter`.
pub(super) fn throughput(rows: &[Row]) -> String {
    entries(rows, |row| {
        let rate = row.per_second?;
        let mut entry = entry(row, "", "requests/s", rate.value);
        if let Some(high) = rate.high {
            entry["range"] = format!("± {:.0}", high - rate.value).into();
        }
        Some(entry)
    })
}

/// For `tool: customSmallerIsBetter`.
pub(super) fn latency(rows: &[Row]) -> String {
    entries(rows, |row| Some(entry(row, " p99", "ns", row.latency_ns?.p99 as f64)))
}

fn entries(rows: &[Row], entry: impl Fn(&Row) -> Option<Value>) -> String {
    let entries: Value = rows.iter().filter(|row| row.is_ok()).filter_map(entry).collect();
    format!("{entries:#}\n")
}

fn entry(row: &Row, figure: &str, unit: &str, value: f64) -> Value {
    let name =
        format!("{}: {}{figure}", words::place(&row.id.scenario, &row.id.params), row.id.pool);
    let version = row.version.as_deref().unwrap_or_default();
    let extra = format!("{} {version}", row.implementation);
    json!({ "name": name, "unit": unit, "value": value, "extra": extra.trim_end() })
}
