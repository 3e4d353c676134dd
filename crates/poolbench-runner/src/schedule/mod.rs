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
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use poolbench_backends::cleanup::CleanupError;
use poolbench_spec::{
    Answer, Header, JournalEntry, Point, RunResult, Status, Target, Timing, Trial,
};

pub use order::estimate;
pub use runners::{Launcher, Runner, Runners};

use self::journal::Journal;
use self::order::Turn;
use self::supervise::{Pass, Supervisor};

/// A point to measure, with its database if that is real.
#[derive(Clone)]
pub struct Job {
    pub point: Point,
    pub database: Option<JobDatabase>,
    /// If given, the parent watches each window, and samples a PostgreSQL server this often.
    pub watch_every: Option<Duration>,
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
    /// `estimate` is this trial's part of what [`estimate`] gave.
    fn trial_ends(&self, estimate: Duration);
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
        })
    }

    /// Everything measured so far.
    pub fn result(&mut self) -> &mut RunResult {
        &mut self.journal.get_mut().result
    }

    /// Runs every round of every job, and gives the places of their points in the result.
    ///
    /// More than one trial at once is only for scenarios that mostly wait, and time nothing fine.
    pub fn measure(
        &mut self,
        jobs: &[Job],
        at_once: usize,
        observer: &dyn Observer,
    ) -> Result<Range<usize>, RunError> {
        let journal = self.journal.get_mut();
        let first_point = journal.result.points.len();
        for job in jobs {
            journal.append(JournalEntry::Point(job.point.clone().into()))?;
        }
        let turns = Mutex::new(order::turns(jobs, journal.result.header.seed).into_iter());
        let given_up = Mutex::new(HashSet::new());
        let timings =
            Vec::from_iter(jobs.iter().map(|job| Mutex::new(Timing::of(&job.point.scenario))));
        let work = || -> Result<(), RunError> {
            let next = || turns.lock().next();
            std::iter::from_fn(next).try_for_each(|turn| {
                let job = &jobs[turn.job];
                let row = (turn.job, turn.entrant);
                if !given_up.lock().contains(&row) {
                    observer.trial_starts(
                        &job.point,
                        &job.point.entrants[turn.entrant].name,
                        turn.round,
                    );
                    let status = self.run_turn(
                        job,
                        first_point + turn.job,
                        turn,
                        &timings[turn.job],
                        observer,
                    );
                    let status = status.inspect_err(|_| *turns.lock() = Default::default())?;
                    // Another round would change neither, and a hang takes long.
                    if matches!(status, Status::Unsupported | Status::Hung) {
                        given_up.lock().insert(row);
                    }
                }
                observer.trial_ends(order::trial_time(&job.point));
                Ok(())
            })
        };
        std::thread::scope(|scope| {
            let others: Vec<_> = (1..at_once).map(|_| scope.spawn(work)).collect();
            let own = work();
            others.into_iter().map(|other| other.join().expect("no panic")).fold(own, Result::and)
        })?;
        Ok(first_point..first_point + jobs.len())
    }

    fn run_turn(
        &self,
        job: &Job,
        point: usize,
        turn: Turn,
        shared_timing: &Mutex<Timing>,
        observer: &dyn Observer,
    ) -> Result<Status, RunError> {
        let entrant = &job.point.entrants[turn.entrant];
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
                point,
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
                if needed != timing {
                    let mut shared = shared_timing.lock();
                    *shared = needed.max(*shared);
                    observer.trials_lengthen(&job.point, *shared);
                    continue;
                }
                // Round trips do not depend on the size of a pool, which is what watched jobs vary.
                if turn.round == 0 && watched.is_none() {
                    match supervisor.count_round_trips(&trial.answer) {
                        Ok(count) => trial.proxied_round_trips_per_request = count,
                        Err(error) => failure = Some(error),
                    }
                }
            }
            self.journal.lock().append(JournalEntry::Trial(trial.into()))?;
            return failure.map_or(Ok(status), Err);
        }
    }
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
