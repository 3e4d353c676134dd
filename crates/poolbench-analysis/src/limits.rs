//! A scenario's `[limits]`, against what was measured.

use std::fmt;

use poolbench_spec::{Limits, Span};
use serde::Serialize;

use crate::{Row, RowId, Unit};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BrokenLimit {
    #[serde(flatten)]
    pub id: RowId,
    /// The key in `[limits]`.
    pub limit: &'static str,
    /// In requests a second, nanoseconds or requests.
    pub allowed: f64,
    /// `None` if the row is not ok, or lacks the figure.
    pub measured: Option<f64>,
    #[serde(skip)]
    pub unit: Unit,
}

impl BrokenLimit {
    pub(crate) fn all(limits: &Limits, row: &Row) -> Vec<Self> {
        if !limits.pools.is_empty() && !limits.pools.contains(&row.id.pool) {
            return Vec::new();
        }
        let time = |name, allowed: Option<Span>, measured: Option<u64>| {
            let allowed = allowed.map(|span| span.as_nanos() as f64);
            (name, Unit::Nanos, allowed, measured.map(|nanos| nanos as f64))
        };
        let count = |name, allowed: Option<u64>, measured: Option<u64>| {
            (name, Unit::Number, allowed.map(|n| n as f64), measured.map(|n| n as f64))
        };
        let Row { latency_ns, acquire_ns, counts, .. } = row;
        let figures = [
            ("per_second", Unit::PerSecond, limits.per_second, row.per_second.map(|it| it.value)),
            time("p50", limits.p50, latency_ns.map(|times| times.p50)),
            time("p99", limits.p99, latency_ns.map(|times| times.p99)),
            time("p999", limits.p999, latency_ns.map(|times| times.p999)),
            time("acquire_p99", limits.acquire_p99, acquire_ns.map(|times| times.p99)),
            count("timeouts", limits.timeouts, counts.map(|counts| counts.timeouts)),
            count("errors", limits.errors, counts.map(|counts| counts.errors)),
            count("dropped", limits.dropped, counts.map(|counts| counts.dropped)),
        ];
        let broken = figures.into_iter().filter_map(|(limit, unit, allowed, measured)| {
            let (allowed, measured) = (allowed?, measured.filter(|_| row.is_ok()));
            let kept = measured.is_some_and(|measured| match unit {
                Unit::PerSecond => measured >= allowed,
                _ => measured <= allowed,
            });
            (!kept).then(|| Self { id: row.id.clone(), limit, allowed, measured, unit })
        });
        broken.collect()
    }
}

impl fmt::Display for BrokenLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, limit, allowed, measured, unit } = self;
        write!(f, "{id} broke the limit of {} on {limit}: ", unit.format(*allowed))?;
        match measured {
            Some(measured) => write!(f, "it had {}.", unit.format(*measured)),
            None => write!(f, "it has no sound figure."),
        }
    }
}
