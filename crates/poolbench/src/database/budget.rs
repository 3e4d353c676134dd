//! How many sessions a trial can have on a server.

use poolbench_spec::{Entrant, Fan, Point, PoolInfo, Role, Step, WATCHING_SESSIONS};

use crate::environment;

const OWN: u64 = WATCHING_SESSIONS as u64;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// What the pools can have open.
    pub pools: u64,
    /// For sessions that are still ending when a pool has replaced them.
    closing: u64,
}

impl Budget {
    /// As many for closing sessions as `room` allows. The total is above it if too few fit.
    pub fn of(point: &Point, infos: &[PoolInfo], room: u32) -> Self {
        let pools = most_in_pools(point, infos);
        let wanted = if replaces_connections(point, infos) { pools } else { 0 };
        let closing = wanted.min(u64::from(room).saturating_sub(pools + OWN));
        Self { pools, closing: closing.max(point.cancelling_sessions().into()) }
    }

    pub fn for_instances(self) -> u64 {
        self.pools + self.closing
    }

    pub fn total(self) -> u64 {
        self.for_instances() + OWN
    }
}

fn replaces_connections(point: &Point, infos: &[PoolInfo]) -> bool {
    let scenario = &point.scenario;
    scenario.cancels_requests()
        || !scenario.faults.is_empty()
        || point.retires_connections()
        || point.entrants.iter().any(|entrant| has_no_pool(entrant, infos))
}

fn info<'a>(entrant: &Entrant, infos: &'a [PoolInfo]) -> Option<&'a PoolInfo> {
    infos.iter().find(|info| info.name == entrant.pool)
}

fn has_no_pool(entrant: &Entrant, infos: &[PoolInfo]) -> bool {
    info(entrant, infos).is_some_and(|info| info.role() == Role::NoPool)
}

fn most_in_pools(point: &Point, infos: &[PoolInfo]) -> u64 {
    let scenario = &point.scenario;
    let load = &scenario.load;
    let of_entrant = |entrant: &Entrant| {
        if has_no_pool(entrant, infos) {
            let widest = scenario.requests.iter().map(|request| width(&request.steps)).max();
            return u64::from(load.closed_clients().unwrap_or(load.backlog)) * widest.unwrap_or(1);
        }
        let declared = info(entrant, infos).and_then(|info| info.shipped_max_size);
        // This covers c3p0's 15, and deadpool's default, which grows with the machine.
        let shipped = declared.unwrap_or((4 * environment::cores()).max(15));
        u64::from(entrant.settings.max_size.unwrap_or(shipped)) * u64::from(load.instances)
    };
    let most = point.entrants.iter().map(of_entrant).max().unwrap_or(0);
    most.min(scenario.backend.max_connections.map_or(most, u64::from))
}

/// The most connections that one request holds at once.
fn width(steps: &[Step]) -> u64 {
    let own = steps.is_empty() || steps.iter().any(Step::needs_connection);
    let further = |step: &Step| {
        let inside = step.children().iter().map(|steps| width(steps));
        match step {
            Step::FanOut(fan_out) if fan_out.fan != Fan::Serial => {
                inside.sum::<u64>() * u64::from(fan_out.repeat)
            }
            Step::Transaction(_) => inside.sum::<u64>().saturating_sub(1),
            Step::FanOut(_) | Step::Acquire(_) => inside.max().unwrap_or(0),
            Step::Query(_)
            | Step::Hold(_)
            | Step::Wait(_)
            | Step::Cpu(_)
            | Step::Yield
            | Step::Discard
            | Step::Barrier => 0,
        }
    };
    u64::from(own) + steps.iter().map(further).max().unwrap_or(0)
}
