//! Whether every instance's pool fits on the server.

use poolbench_spec::{Point, Sweep};
use serde::Serialize;

/// A rolling deploy adds one instance in this many, as Kubernetes does by default.
const SURGE: u32 = 4;

/// Whether it fits is unknown if the backend has no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct FleetSize {
    pub instances: u32,
    pub each: u32,
    pub total: u32,
    pub max_connections: Option<u32>,
    /// What is left after reserved connections, other sessions and a few spare.
    pub available: Option<u32>,
    pub fits: Option<bool>,
    /// With a quarter more instances, rounded up.
    pub total_in_rolling_deploy: u32,
    pub fits_rolling_deploy: Option<bool>,
    /// With every old instance still connected beside every new one.
    pub fits_twice: Option<bool>,
}

impl FleetSize {
    pub(super) fn of(point: &Point, instances: u32, each: u32) -> Self {
        let available = Sweep::room_at(point);
        let of_server = point.server.as_ref().map(|server| server.max_connections);
        let fits = |connections: u32| available.map(|available| connections <= available);
        let total = each.saturating_mul(instances);
        let total_in_rolling_deploy =
            total.saturating_add(each.saturating_mul(instances.div_ceil(SURGE)));
        Self {
            instances,
            each,
            total,
            max_connections: of_server
                .into_iter()
                .chain(point.scenario.backend.max_connections)
                .min(),
            available,
            fits: fits(total),
            total_in_rolling_deploy,
            fits_rolling_deploy: fits(total_in_rolling_deploy),
            fits_twice: fits(total.saturating_mul(2)),
        }
    }
}
