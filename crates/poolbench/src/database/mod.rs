//! The rules for other people's databases: say first what will be done, keep to it, and clean up.

mod budget;
mod writes;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use indexmap::IndexSet;
use indicatif::HumanDuration;
use poolbench_backends::cleanup;
use poolbench_backends::preflight;
use poolbench_runner::{Job, JobDatabase};
use poolbench_spec::{DatabaseUrl, Point, PoolInfo, ServerInfo, Target};

use self::budget::Budget;
use crate::error::CommandError;
use crate::{console, progress};

/// Trials that a verb will run.
pub(crate) struct Batch<'a> {
    /// If the verb chooses them as it goes, the largest that it may choose.
    pub points: &'a [Point],
    pub at_once: usize,
    /// About how long they will load a server. By default, as long as `points` take.
    pub time: Option<Duration>,
}

struct Server {
    info: ServerInfo,
    target: Target,
    /// The most sessions that were announced. Nothing is prepared until there is such a number.
    ceiling: u64,
}

/// A `backend.setup` on one database. It runs once, however many points have it.
struct Setup {
    url: DatabaseUrl,
    sql: Vec<String>,
    scratch_schema: Option<String>,
    has_started: bool,
}

/// Dropping it drops the run's scratch schemas.
pub(crate) struct Databases {
    allow_writes: bool,
    max_connections: Option<u32>,
    pools: Vec<PoolInfo>,
    servers: HashMap<DatabaseUrl, Server>,
    setups: Vec<Setup>,
    /// By the URL, and the set-up and requests as JSON.
    targets: HashMap<(DatabaseUrl, String), Target>,
}

impl Databases {
    pub fn new(allow_writes: bool, max_connections: Option<u32>, pools: Vec<PoolInfo>) -> Self {
        let (servers, setups, targets) = Default::default();
        Self { allow_writes, max_connections, pools, servers, setups, targets }
    }

    /// Connects, and changes nothing.
    pub fn inspect(&mut self, point: &Point) -> Result<&ServerInfo, CommandError> {
        let url = url_of(point)?;
        writes::rights(point, self.allow_writes)?;
        Ok(match self.servers.entry(url.clone()) {
            Entry::Occupied(known) => &known.into_mut().info,
            Entry::Vacant(place) => {
                let (info, target) = preflight::inspect(url)?;
                &place.insert(Server { info, target, ceiling: 0 }).info
            }
        })
    }

    /// The sessions that the server can spare, and that the user allows.
    fn room(&mut self, point: &Point) -> Result<u32, CommandError> {
        let available = self.inspect(point)?.available_connections;
        Ok(self.max_connections.map_or(available, |most| most.min(available)))
    }

    /// The most connections that the pools of a point like this may have together.
    pub fn room_for_pools(&mut self, point: &Point) -> Result<u32, CommandError> {
        Ok(point.room_for_pools(self.room(point)?))
    }

    fn budget(&mut self, point: &Point) -> Result<Budget, CommandError> {
        let room = self.room(point)?;
        let budget = Budget::of(point, &self.pools, room);
        let (pools, total) = (budget.pools, budget.total());
        if total <= room.into() {
            return Ok(budget);
        }
        let by_option = self.max_connections == Some(room);
        let ServerInfo { address, max_connections, .. } = self.inspect(point)?;
        let limit = match by_option {
            true => format!("--max-connections is {room}"),
            false => format!(
                "{address} has room for {room} (after the limits of the server, the database and \
                 the role, and some left spare; max_connections is {max_connections})"
            ),
        };
        Err(CommandError::usage(format!(
            "{} may open {pools} connections, and needs {} more to clean up, but {limit}; lower \
             pool.max_size, load.instances or, with no pool, load.clients, until it opens at most {}",
            point.name,
            total - pools,
            point.room_for_pools(room),
        )))
    }

    /// As many trials of these points as every server has room for, up to `wanted`.
    pub fn most_at_once(&mut self, points: &[Point], wanted: usize) -> Result<usize, CommandError> {
        real(points).try_fold(wanted, |most, point| {
            let fitting = u64::from(self.room(point)?) / self.budget(point)?.total();
            Ok(most.min(fitting as usize))
        })
    }

    /// Says, once and before any load, what the whole run will do to each database.
    pub fn announce(&mut self, batches: &[Batch]) -> Result<(), CommandError> {
        let all: Vec<&Point> = batches.iter().flat_map(|batch| real(batch.points)).collect();
        all.iter().try_for_each(|point| writes::rights(point, self.allow_writes).map(drop))?;
        let mut announcements: Vec<(DatabaseUrl, String)> = Vec::new();
        for point in all {
            let url = url_of(point)?;
            if announcements.iter().all(|(announced, _)| announced != url) {
                announcements.push((url.clone(), self.announcement(url, batches)?));
            }
        }
        // Two URLs can differ only in their options.
        let texts: IndexSet<String> = announcements.into_iter().map(|(_, text)| text).collect();
        texts.into_iter().for_each(console::note);
        Ok(())
    }

    fn announcement(
        &mut self,
        url: &DatabaseUrl,
        batches: &[Batch],
    ) -> Result<String, CommandError> {
        let (mut ceiling, mut time, mut writes) = (0, Duration::ZERO, Vec::new());
        for batch in batches {
            let is_there = |point: &&Point| point.scenario.backend.url.as_ref() == Some(url);
            let there: Vec<&Point> = batch.points.iter().filter(is_there).collect();
            let trials = there.iter().map(|point| point.trials() as usize).sum();
            let at_once = batch.at_once.min(trials);
            for point in &there {
                ceiling = ceiling.max(self.budget(point)?.total() * at_once as u64);
                writes.extend(self.describe_writes(point)?);
            }
            if at_once > 0 {
                time += batch.time.unwrap_or_else(|| progress::longest_time(there, at_once));
            }
        }
        let server = self.servers.get_mut(url).expect("it was inspected for its budget");
        server.ceiling = ceiling;
        let ServerInfo { version, address, database, .. } = &server.info;
        let mut sentences = vec![format!(
            "Loading {version} at {address}, database {database}: at most {ceiling} connections, \
             for up to about {}, or longer if statements are slow or take long to warm up.",
            HumanDuration(time.max(Duration::from_secs(1)))
        )];
        if writes.is_empty() {
            writes.push("Nothing is written.".into());
        }
        for sentence in writes.into_iter().chain(caveats(&server.target).map(Into::into)) {
            if !sentences.contains(&sentence) {
                sentences.push(sentence);
            }
        }
        Ok(sentences.join("\n"))
    }

    fn describe_writes(&mut self, point: &Point) -> Result<Vec<String>, CommandError> {
        let schema = self.setup_of(point)?.scratch_schema.as_ref();
        let creates =
            schema.zip(writes::scratch_contents(&point.scenario)).map(|(name, contents)| {
                format!("It creates the schema {name} with {contents}, and drops it at the end.")
            });
        let own = (self.allow_writes && writes::has_own_sql(&point.scenario)).then(|| {
            format!(
                "The SQL of {} may write. What it writes outside a scratch schema is kept.",
                point.name
            )
        });
        Ok(creates.into_iter().chain(own).collect())
    }

    fn setup_of(&mut self, point: &Point) -> Result<&mut Setup, CommandError> {
        let (url, sql) = (url_of(point)?, &point.scenario.backend.setup);
        let needs_schema = !point.scenario.scratch_names().is_empty();
        let is_same = |it: &Setup| {
            (&it.url, &it.sql) == (url, sql) && it.scratch_schema.is_some() == needs_schema
        };
        let index = self.setups.iter().position(is_same).unwrap_or_else(|| {
            // No role has such a name, so no search path leads to it and it can hide no table.
            let scratch_schema =
                needs_schema.then(|| format!("poolbench_{:012x}", rand::random::<u64>() >> 16));
            let (url, sql) = (url.clone(), sql.clone());
            self.setups.push(Setup { url, sql, scratch_schema, has_started: false });
            self.setups.len() - 1
        });
        Ok(&mut self.setups[index])
    }

    /// Runs each point's set-up and tries each of its statements.
    pub fn prepare(
        &mut self,
        points: Vec<Point>,
        interrupted: &AtomicBool,
    ) -> Result<Vec<Job>, CommandError> {
        let job = |mut point: Point| {
            let mut database = None;
            if point.scenario.backend.kind.is_real() {
                point.server = Some(self.inspect(&point)?.clone());
                database = Some(self.prepare_one(&point, interrupted)?);
            }
            Ok(Job { point, database, sample_every: None })
        };
        points.into_iter().map(job).collect()
    }

    fn prepare_one(
        &mut self,
        point: &Point,
        interrupted: &AtomicBool,
    ) -> Result<JobDatabase, CommandError> {
        let (url, budget) = (url_of(point)?, self.budget(point)?);
        assert!(budget.total() <= self.servers[url].ceiling, "more sessions than were announced");
        let rights = writes::rights(point, self.allow_writes)?;
        let mut scenario = point.scenario.clone();
        let workload = serde_json::json!([scenario.backend.setup, scenario.requests]).to_string();

        let setup = self.setup_of(point)?;
        let scratch_schema = setup.scratch_schema.clone();
        if let Some(schema) = &scratch_schema {
            scenario = scenario.in_scratch_schema(schema);
            scenario.backend.setup.insert(0, format!("CREATE SCHEMA {schema}"));
        }
        if std::mem::replace(&mut setup.has_started, true) {
            scenario.backend.setup.clear();
        }
        let inspected = &self.servers[url].target;
        let target = match self.targets.entry((url.clone(), workload)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(preflight::prepare(&scenario, inspected, rights, interrupted)?)
            }
        };
        let max_sessions = budget.for_instances() as u32;
        Ok(JobDatabase { target: target.clone(), scratch_schema, max_sessions })
    }

    /// Drops the scratch schemas. One that cannot be dropped does not keep the others.
    pub fn clean_up(&mut self) -> Result<(), CommandError> {
        let started = self.setups.drain(..).filter(|setup| setup.has_started);
        let drop_schema = |setup: Setup| {
            cleanup::drop_schema(&self.servers[&setup.url].target, &setup.scratch_schema?).err()
        };
        let left: Vec<String> = started.filter_map(drop_schema).map(|it| it.to_string()).collect();
        if left.is_empty() { Ok(()) } else { Err(CommandError::incomplete(left.join("; "))) }
    }
}

impl Drop for Databases {
    fn drop(&mut self) {
        if let Err(failure) = self.clean_up() {
            console::note(format_args!("error: {failure}"));
        }
    }
}

fn caveats(target: &Target) -> impl Iterator<Item = &'static str> {
    let caveats = [
        (
            target.behind_pooler,
            "backend.statement_timeout cannot be set through a pooler; only the role's own applies.",
        ),
        (
            target.session_name.is_none(),
            "Sessions cannot be named there, so a statement that outlasts its trial is not ended.",
        ),
    ];
    caveats.into_iter().filter_map(|(applies, text)| applies.then_some(text))
}

fn real(points: &[Point]) -> impl Iterator<Item = &Point> {
    points.iter().filter(|point| point.scenario.backend.kind.is_real())
}

fn url_of(point: &Point) -> Result<&DatabaseUrl, CommandError> {
    let (name, backend) = (&point.name, &point.scenario.backend);
    backend.url.as_ref().ok_or_else(|| {
        let kind = backend.kind;
        CommandError::usage(format!(
            "{name} runs on a real database: give --url {kind}://user:password@host/db, or set POOLBENCH_URL"
        ))
    })
}
