//! The rules for other people's databases, applied before the first trial.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use poolbench_backends::preflight::{self, Rights};
use poolbench_runner::Job;
use poolbench_spec::{DatabaseUrl, Entrant, Fan, Param, Point, Scenario, ServerInfo, Step, Target};

use crate::failure::Failure;
use crate::{builtin, console, environment, progress};

/// Remembers what it has asked and set up, so that each happens once in a run.
#[derive(Default)]
pub(crate) struct Databases {
    pub trials_at_once: usize,
    allow_writes: bool,
    servers: HashMap<String, ServerInfo>,
    set_up: HashSet<(String, Vec<String>)>,
    targets: HashMap<String, Target>,
}

impl Databases {
    pub fn new(allow_writes: bool) -> Self {
        Self { trials_at_once: 1, allow_writes, ..Self::default() }
    }

    /// Connects, and changes nothing.
    pub fn inspect(&mut self, url: &DatabaseUrl) -> Result<ServerInfo, Failure> {
        Ok(match self.servers.entry(url.to_string()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(preflight::inspect(url)?).clone(),
        })
    }

    /// Says what is about to be done to each server, sets it up and tries each statement.
    pub fn prepare(&mut self, mut points: Vec<Point>) -> Result<Vec<Job>, Failure> {
        for point in points.iter_mut().filter(|point| point.scenario.backend.kind.is_real()) {
            let server = self.inspect(url_of(point)?)?;
            leave_spare(point, &server)?;
            point.server = Some(server);
        }
        for server in self.servers.values() {
            announce(server, &points, self.trials_at_once);
        }
        let job = |point: Point| {
            let target = point.server.as_ref().map(|_| self.target(&point.scenario));
            Ok(Job { target: target.transpose()?, point, watch_every: None })
        };
        points.into_iter().map(job).collect()
    }

    fn target(&mut self, scenario: &Scenario) -> Result<Target, Failure> {
        let backend = &scenario.backend;
        let workload =
            serde_json::json!([backend.url, backend.setup, scenario.requests]).to_string();
        if let Some(target) = self.targets.get(&workload) {
            return Ok(target.clone());
        }
        let rights = self.rights(scenario);
        let mut scenario = scenario.clone();
        if !self.set_up.insert((format!("{:?}", backend.url), backend.setup.clone())) {
            scenario.backend.setup.clear();
        }
        let (_, target) = preflight::prepare(&scenario, rights)?;
        if target.behind_pooler && self.targets.is_empty() {
            console::note(
                "backend.statement_timeout cannot be set through a pooler; only the role's own applies.",
            );
        }
        self.targets.insert(workload, target.clone());
        Ok(target)
    }

    fn rights(&self, scenario: &Scenario) -> Rights {
        let samples = scenario.params().filter_map(|param| match param {
            Param::Sample(sql) => Some(sql),
            _ => None,
        });
        let mut sql = scenario.queries().map(|query| &query.sql).chain(samples);
        Rights {
            setup: self.allow_writes
                || scenario.backend.setup.iter().all(|sql| builtin::has_sql(sql)),
            writes: self.allow_writes || sql.all(|sql| builtin::has_sql(sql)),
        }
    }
}

pub(crate) fn url_of(point: &Point) -> Result<&DatabaseUrl, Failure> {
    let (name, backend) = (&point.name, &point.scenario.backend);
    backend.url.as_ref().ok_or_else(|| {
        let kind = backend.kind;
        Failure::usage(format!(
            "{name} runs on a real database: give --url {kind}://user:password@host/db, or set POOLBENCH_URL"
        ))
    })
}

fn leave_spare(point: &Point, server: &ServerInfo) -> Result<(), Failure> {
    let (most, available) = (most_connections(point), server.available_connections);
    if most <= available.into() {
        return Ok(());
    }
    Err(Failure::usage(format!(
        "{} may open {most} connections, but {} has room for {available} (max_connections is {}, \
         and some are left spare); lower pool.max_size, load.instances or, with no pool, load.clients",
        point.name, server.address, server.max_connections
    )))
}

fn announce(server: &ServerInfo, points: &[Point], at_once: usize) {
    let there = points.iter().filter(|point| point.server.as_ref() == Some(server));
    let there: Vec<&Point> = there.collect();
    if let Some(most) = there.iter().map(|point| most_connections(point)).max() {
        let ServerInfo { version, address, database, .. } = server;
        let (most, time) = (most * at_once as u64, progress::expected_time(&there, at_once));
        console::note(format_args!(
            "Loading {version} at {address}, database {database}: at most {most} connections, for {time}."
        ));
    }
}

/// The most that any one trial at this point can have open on the server.
pub(crate) fn most_connections(point: &Point) -> u64 {
    let scenario = &point.scenario;
    let load = &scenario.load;
    let of_entrant = |entrant: &Entrant| {
        if entrant.pool.split('@').next() == Some("none") {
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
