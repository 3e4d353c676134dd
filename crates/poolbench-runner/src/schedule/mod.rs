//! The parent's side: which trial runs when, in which process, and where it is saved.

mod child;
mod fleet;
mod journal;
mod order;
mod runners;
mod supervise;
mod watch;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use poolbench_backends::cleanup::CleanupError;
use poolbench_spec::{
    Answer, Header, JournalEntry, Point, RunResult, Status, Target, Timing, Trial,
};

pub use order::{Order, Turn, trial_time};
pub use runners::{Launcher, Runner, Runners};

use self::journal::Journal;
use self::supervise::{Pass, Supervisor};

/// A point to measure, with its database if that is real.
#[derive(Clone)]
pub struct Job {
    pub point: Point,
    pub database: Option<JobDatabase>,
    /// If given, a PostgreSQL server's view of the connections is sampled this often.
    pub sample_every: Option<Duration>,
}

#[derive(Clone)]
pub struct JobDatabase {
    pub target: Target,
    /// What `{scratch}` stands for in the scenario's SQL.
    pub scratch_schema: Option<String>,
    /// The most sessions that the instances of one trial may have on the server, together.
    pub max_sessions: u32,
}

/// Is told of a run's progress.
pub trait Observer: Sync {
    fn trial_starts(&self, point: &Point, pool: &str, round: u32);
    /// A trial that is skipped takes no time.
    fn trial_ends(&self, point: &Point, turn: Turn, took: Duration);
    /// A trial was too short for its figures, and runs again. So do the point's later trials.
    fn trials_lengthen(&self, point: &Point, timing: Timing);
}

/// The timing that a trial shows its point to need. One that ran with less is not kept.
pub type NeededTiming = fn(&Point, &Trial) -> Timing;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("interrupted")]
    Interrupted,
    #[error("cannot write {}: {cause}", path.display())]
    Journal { path: PathBuf, cause: io::Error },
    #[error("cannot start {what}: {cause}")]
    Start { what: String, cause: io::Error },
    #[error("the runner `{program}` {problem}")]
    Runner { program: String, problem: String },
    #[error("the database was lost during the run: {0}")]
    DatabaseLost(CleanupError),
    #[error("{0}")]
    NotCleanedUp(CleanupError),
}

impl From<CleanupError> for RunError {
    fn from(error: CleanupError) -> Self {
        match error {
            CleanupError::Unreachable { .. } => Self::DatabaseLost(error),
            _ => Self::NotCleanedUp(error),
        }
    }
}

/// One run: it measures jobs, and saves each trial as it ends.
pub struct Bench {
    runners: Arc<Runners>,
    interrupted: Arc<AtomicBool>,
    needed_timing: NeededTiming,
    sequence_offset: AtomicU64,
    journal: Mutex<Journal>,
    /// One for each point of the result, with the timing that its next trial gets.
    jobs: Vec<(Job, Mutex<Timing>)>,
    /// Pairs of a point and an entrant that get no further trial.
    given_up: Mutex<HashSet<(usize, usize)>>,
}

impl Bench {
    pub fn start(
        header: Header,
        runners: Arc<Runners>,
        journal: &Path,
        interrupted: Arc<AtomicBool>,
        needed_timing: NeededTiming,
    ) -> Result<Self, RunError> {
        let journal = Mutex::new(Journal::create(journal, header)?);
        Ok(Self {
            runners,
            interrupted,
            needed_timing,
            sequence_offset: AtomicU64::new(0),
            journal,
            jobs: Vec::new(),
            given_up: Mutex::default(),
        })
    }

    /// Everything measured so far.
    pub fn result(&mut self) -> &mut RunResult {
        &mut self.journal.get_mut().result
    }

    /// Gives the place of the first job's point in the result. The others follow it.
    pub fn add(&mut self, jobs: Vec<Job>) -> Result<usize, RunError> {
        let first = self.jobs.len();
        for job in jobs {
            self.journal.get_mut().append(JournalEntry::Point(job.point.clone().into()))?;
            let timing = Mutex::new(Timing::of(&job.point.scenario));
            self.jobs.push((job, timing));
        }
        Ok(first)
    }

    /// More than one trial at once is only for scenarios that mostly wait, and time nothing fine.
    pub fn run(
        &self,
        turns: Vec<Turn>,
        at_once: usize,
        observer: &dyn Observer,
    ) -> Result<(), RunError> {
        let turns = Mutex::new(turns.into_iter());
        let work = || -> Result<(), RunError> {
            let next = || turns.lock().next();
            std::iter::from_fn(next).try_for_each(|turn| {
                let (row, started) = ((turn.point, turn.entrant), Instant::now());
                if !self.given_up.lock().contains(&row) {
                    let status = self.run_turn(turn, observer);
                    let status = status.inspect_err(|_| *turns.lock() = Default::default())?;
                    // Another round would change neither, and a hang takes long.
                    if matches!(status, Status::Unsupported | Status::Hung) {
                        self.given_up.lock().insert(row);
                    }
                }
                observer.trial_ends(&self.jobs[turn.point].0.point, turn, started.elapsed());
                Ok(())
            })
        };
        std::thread::scope(|scope| {
            let others: Vec<_> = (1..at_once).map(|_| scope.spawn(work)).collect();
            let own = work();
            others.into_iter().map(|other| other.join().expect("no panic")).fold(own, Result::and)
        })
    }

    fn run_turn(&self, turn: Turn, observer: &dyn Observer) -> Result<Status, RunError> {
        let (job, shared_timing) = &self.jobs[turn.point];
        let entrant = &job.point.entrants[turn.entrant];
        observer.trial_starts(&job.point, &entrant.name, turn.round);
        let mut has_repeated = false;
        loop {
            if self.interrupted.load(Ordering::Relaxed) {
                return Err(RunError::Interrupted);
            }
            let timing = *shared_timing.lock();
            let supervisor = Supervisor { bench: self, job, entrant, seed: turn.seed, timing };
            let (Pass { mut answer, cleanup }, watched) = supervisor.measure()?;
            let mut failure = cleanup.err().map(RunError::from);
            blame_database(job, &mut answer, failure.as_ref());
            let status = answer.status;
            let mut trial = Trial {
                point: turn.point,
                pool: entrant.name.clone(),
                round: turn.round,
                seed: turn.seed,
                answer,
                proxied_round_trips_per_request: None,
                timing: (timing != Timing::of(&job.point.scenario)).then_some(timing),
                watched,
            };
            if status == Status::Ok && failure.is_none() {
                let needed = (self.needed_timing)(&job.point, &trial).max(timing);
                // A busy machine can look like a cold start once, but seldom twice in a row.
                let is_only_warmup = needed == Timing { warmup: needed.warmup, ..timing };
                if needed != timing && is_only_warmup && !has_repeated && trial.timing.is_none() {
                    has_repeated = true;
                    continue;
                }
                if needed != timing {
                    let mut shared = shared_timing.lock();
                    *shared = needed.max(*shared);
                    observer.trials_lengthen(&job.point, *shared);
                    continue;
                }
                if turn.round == 0 {
                    failure = add_untimed_counts(&supervisor, &mut trial).err();
                }
            }
            self.journal.lock().append(JournalEntry::Trial(trial.into()))?;
            return failure.map_or(Ok(status), Err);
        }
    }
}

/// What cannot be counted without slowing the trial.
fn add_untimed_counts(supervisor: &Supervisor, trial: &mut Trial) -> Result<(), RunError> {
    match &mut trial.watched {
        Some(watched) => watched.activity = supervisor.sample_server()?,
        // Round trips do not depend on the size of a pool, which is what watched jobs vary.
        None => {
            trial.proxied_round_trips_per_request = supervisor.count_round_trips(&trial.answer)?
        }
    }
    Ok(())
}

/// A server that stops or restarts during a trial makes it invalid, and the pool is not to blame.
fn blame_database(job: &Job, answer: &mut Answer, lost: Option<&RunError>) {
    /// PostgreSQL's admin shutdown, crash shutdown and "cannot connect now".
    const RESTARTING: [&str; 3] = ["57P01", "57P02", "57P03"];
    if job.database.is_none() || matches!(answer.status, Status::Unsupported | Status::Invalid) {
        return;
    }
    let scenario = &job.point.scenario;
    let failures = answer.measurement.as_ref().map_or(&[][..], |found| &found.failures);
    let unplanned = scenario.faults.is_empty()
        && !scenario.steps().any(|step| *step == poolbench_spec::Step::Discard);
    let cut_off = failures.iter().find(|failure| {
        RESTARTING.contains(&failure.code.as_str()) || (unplanned && failure.code == "connection")
    });
    // A pool may keep retrying for longer than the window, and so report no failure.
    let cause = match lost {
        Some(RunError::DatabaseLost(cause)) => Some(cause.to_string()),
        _ => cut_off.map(|failure| failure.message.clone()),
    };
    if let Some(cause) = cause {
        answer.reason =
            Some(format!("the database stopped, restarted or cut connections: {cause}"));
        answer.status = Status::Invalid;
    }
}
