//! Which sizes carry a given rate within a given p99.

use poolbench_spec::{Goal, Metric};
use serde::Serialize;

use crate::{Estimate, Row};

/// One size at the goal's rate.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AtRate {
    pub size: u32,
    /// Over all rounds, with an interval from how the rounds differ.
    pub p99_ns: Option<Estimate>,
    /// Whether it can carry more than the rate, and here nothing failed or piled up.
    pub keeps_up: bool,
    pub meets_goal: bool,
    /// Whether the whole interval of its p99 meets the goal, if it has one.
    pub clearly_meets_goal: bool,
    #[serde(skip)]
    pub may_meet_goal: bool,
    /// How far the rate could rise before this size is saturated: 0.5 is half as much again.
    pub headroom: Option<f64>,
    #[serde(skip)]
    pub(crate) point: usize,
}

impl AtRate {
    /// `capacity` is the size's throughput with as many clients as fill it.
    pub(super) fn of(goal: Goal, size: u32, row: &Row, capacity: Option<f64>) -> Self {
        let p99_ns = row.estimate(Metric::LatencyP99);
        let headroom = capacity.map(|capacity| capacity / goal.rate - 1.0);
        let keeps_up = headroom > Some(0.0)
            && row.is_ranked_by(Metric::LatencyP99)
            && row.failed_share() == Some(0.0);
        let meets = |end: fn(Estimate) -> Option<f64>| {
            let p99 = p99_ns.map(|p99| end(p99).unwrap_or(p99.value));
            keeps_up && p99.is_some_and(|p99| p99 <= goal.p99.as_nanos() as f64)
        };
        Self {
            size,
            p99_ns,
            keeps_up,
            meets_goal: meets(|p99| Some(p99.value)),
            clearly_meets_goal: meets(|p99| p99.high),
            may_meet_goal: meets(|p99| p99.low),
            headroom,
            point: row.point,
        }
    }
}
