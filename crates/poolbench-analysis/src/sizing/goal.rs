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
    /// How far the rate could rise before this size is saturated: 0.5 is half as much again.
    pub headroom: Option<f64>,
}

impl AtRate {
    /// `capacity` is the size's throughput with as many clients as fill it.
    pub(super) fn of(goal: Goal, size: u32, row: &Row, capacity: Option<f64>) -> Self {
        let p99_ns = row.estimate(Metric::LatencyP99);
        let headroom = capacity.map(|capacity| capacity / goal.rate - 1.0);
        let keeps_up = headroom > Some(0.0)
            && row.is_ranked_by(Metric::LatencyP99)
            && row.failed_share() == Some(0.0);
        let mut at_rate = Self { size, p99_ns, keeps_up, meets_goal: false, headroom };
        at_rate.meets_goal = at_rate.meets(goal, |p99| Some(p99.value));
        at_rate
    }

    fn meets(&self, goal: Goal, figure: fn(Estimate) -> Option<f64>) -> bool {
        let p99 = self.p99_ns.and_then(figure);
        self.keeps_up && p99.is_some_and(|p99| p99 <= goal.p99.as_nanos() as f64)
    }
}

/// From the smallest size that may meet the goal to the smallest, from `chosen` up, that clearly
/// does; or to the largest, if none clearly does.
pub(super) fn range(goal: Goal, sizes: &[AtRate], chosen: u32) -> Option<[u32; 2]> {
    let may = sizes.iter().find(|at| at.meets(goal, |p99| p99.low))?;
    let clearly = sizes.iter().find(|at| at.size >= chosen && at.meets(goal, |p99| p99.high));
    Some([may.size, clearly.or(sizes.last())?.size])
}
