//! How many sessions a trial can have on a server.

use poolbench_spec::{Entrant, Expiry, Fan, Point, Step};

use crate::environment;

/// The connection that watches a trial, and afterwards sees that its sessions are gone.
const OWN: u64 = 1;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// What the pools can have open.
    pub pools: u64,
    /// For sessions that are still ending when a pool has replaced them.
    closing: u64,
}

impl Budget {
    /// As many for closing sessions as `room` allows. The total is above it if too few fit.
    pub fn of(point: &Point, room: u32) -> Self {
        let pools = most_in_pools(point);
        let wanted = if replaces_connections(point) { pools } else { 0 };
        let closing = wanted.min(u64::from(room).saturating_sub(pools + OWN));
        Self { pools, closing: closing.max(least_closing(point)) }
    }

    /// The most that the pools of this point may have together.
    pub fn for_pools(point: &Point, room: u32) -> u32 {
        u64::from(room).saturating_sub(OWN + least_closing(point)) as u32
    }

    pub fn for_instances(self) -> u64 {
        self.pools + self.closing
    }

    pub fn total(self) -> u64 {
        self.for_instances() + OWN
    }
}

/// An instance may need a session in order to end another.
fn least_closing(point: &Point) -> u64 {
    if point.scenario.cancels_requests() { point.scenario.load.instances.into() } else { 0 }
}

fn replaces_connections(point: &Point) -> bool {
    let scenario = &point.scenario;
    let expires = |entrant: &Entrant| {
        let soon =
            |expiry| matches!(expiry, Some(Expiry::After(span)) if span.0 < scenario.load_time());
        soon(entrant.settings.max_lifetime) || soon(entrant.settings.idle_timeout)
    };
    scenario.cancels_requests()
        || !scenario.faults.is_empty()
        || scenario.steps().any(|step| *step == Step::Discard)
        || point.entrants.iter().any(|entrant| has_no_pool(entrant) || expires(entrant))
}

fn has_no_pool(entrant: &Entrant) -> bool {
    entrant.pool.split('@').next() == Some("none")
}

fn most_in_pools(point: &Point) -> u64 {
    let scenario = &point.scenario;
    let load = &scenario.load;
    let of_entrant = |entrant: &Entrant| {
        if has_no_pool(entrant) {
            let widest = scenario.requests.iter().map(|request| width(&request.steps)).max();
            return u64::from(load.closed_clients().unwrap_or(load.backlog)) * widest.unwrap_or(1);
        }
        // The largest shipped maximum is Tomcat's, but only deadpool's grows with the machine.
        let shipped =
            if entrant.pool == "tomcat" { 100 } else { (4 * environment::cores()).max(15) };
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
            _ => inside.max().unwrap_or(0),
        }
    };
    u64::from(own) + steps.iter().map(further).max().unwrap_or(0)
}
