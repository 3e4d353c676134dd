//! What every measuring verb does: plan, prepare the databases, measure, save and print.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use poolbench_analysis::needed_timing;
use poolbench_report::Report;
use poolbench_runner::{Bench, Contestant, Job, Runner, Runners};
use poolbench_spec::{Header, Overrides, Point, PoolInfo, RunKind, RunResult, Source, Status};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::database::{Batch, Databases};
use crate::error::{self, CommandError, Ending};
use crate::machine_lock::MachineLock;
use crate::options::Measuring;
use crate::rounds::Rounds;
use crate::{console, environment, model, saved};

/// Nothing is written until the first [`Invocation::measure`].
pub(crate) struct Invocation {
    pub options: Measuring,
    pub overrides: Overrides,
    databases: Databases,
    /// What the result will say that it answers. Set it before the first trial.
    pub kind: RunKind,
    runners: Arc<Runners>,
    /// While this is set, Ctrl-C has nothing to save or to clean up, and ends the process at once.
    can_exit_at_once: Arc<AtomicBool>,
    interrupted: Arc<AtomicBool>,
    lock: Option<MachineLock>,
    started: Option<(Rounds, PathBuf)>,
}

impl Invocation {
    pub fn new(options: Measuring, contestants: &[Contestant]) -> Result<Self, CommandError> {
        let (can_exit_at_once, interrupted) = (Arc::new(AtomicBool::new(true)), Arc::default());
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            let status = error::INTERRUPTED.into();
            signal_hook::flag::register_conditional_shutdown(
                signal,
                status,
                can_exit_at_once.clone(),
            )
            .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&interrupted)))
            .map_err(CommandError::incomplete)?;
        }
        // Trials inherit it. If it cannot be raised, a trial that runs out says so.
        let most = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).ok();

        let overrides = options.overrides()?;
        saved::check_out(options.out.as_deref())?;
        let runners: Arc<Runners> =
            runners(contestants, &options.runner, options.launcher.clone())?.into();
        Ok(Self {
            databases: Databases::new(
                options.allow_writes,
                options.max_connections,
                runners.pools().into(),
            ),
            kind: RunKind::Run,
            options,
            overrides,
            runners,
            can_exit_at_once,
            interrupted,
            lock: None,
            started: None,
        })
    }

    /// Every pool that can be named.
    pub fn pools(&self) -> &[PoolInfo] {
        self.runners.pools()
    }

    /// The scenario's points, with the command line's changes.
    pub fn plan(&self, source: &Source) -> Result<Vec<Point>, CommandError> {
        Ok(source.plan(&self.overrides, self.pools())?)
    }

    /// Waits until no other run is measuring, so that a server is seen as this run will find it.
    pub fn databases(&mut self) -> Result<&mut Databases, CommandError> {
        if self.lock.is_none() {
            self.lock = Some(MachineLock::acquire()?);
        }
        Ok(&mut self.databases)
    }

    /// Says what the whole run will do to each real database. Call it once, before any `prepare`.
    pub fn announce(&mut self, batches: &[Batch]) -> Result<(), CommandError> {
        let points = || batches.iter().flat_map(|batch| batch.points);
        if self.runners.launches_elsewhere() {
            points().try_for_each(check_launchable)?;
        }
        let mut urls = points().filter_map(|point| point.scenario.backend.url.as_ref()).peekable();
        if let Some(given) = self.overrides.url() {
            if urls.peek().is_none() {
                console::note("The URL is not used: backend.kind is neither postgres nor mysql.");
            } else if urls.any(|url| url != given) {
                console::note("POOLBENCH_URL is not used where the matrix or --set names a URL.");
            }
        }
        if self.overrides.sets("measure.budget") && !points().any(|it| it.adjustable.rounds) {
            console::note(
                "measure.budget is not used: the number of rounds is fixed, by measure.rounds or \
                 by a limit on a count of failures.",
            );
        }
        self.databases()?.announce(batches)
    }

    /// Makes points ready to measure, which on a real database runs their set-up.
    pub fn prepare(&mut self, points: Vec<Point>) -> Result<Vec<Job>, CommandError> {
        self.can_exit_at_once.store(false, Ordering::Relaxed);
        self.databases.prepare(points, &self.interrupted)
    }

    /// The whole of a verb that knows all its points from the start.
    pub fn run(mut self, points: Vec<Point>, at_once: usize) -> Ending {
        self.announce(&[Batch { points: &points, at_once, time: None }])?;
        let jobs = self.prepare(points)?;
        let measured = self.measure(jobs, at_once, Duration::ZERO);
        self.finish(measured)
    }

    /// Adds the jobs' trials to the result. `spent` has already been taken from their budget.
    pub fn measure(
        &mut self,
        jobs: Vec<Job>,
        at_once: usize,
        spent: Duration,
    ) -> Result<(), CommandError> {
        Ok(self.rounds()?.measure(jobs, at_once, spent)?)
    }

    /// Everything measured so far.
    pub fn result(&mut self) -> Result<&mut RunResult, CommandError> {
        Ok(self.rounds()?.bench.result())
    }

    fn rounds(&mut self) -> Result<&mut Rounds, CommandError> {
        let started = match self.started.take() {
            Some(started) => started,
            None => self.start()?,
        };
        Ok(&mut self.started.insert(started).0)
    }

    fn start(&self) -> Result<(Rounds, PathBuf), CommandError> {
        let seed = self.options.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let header = Header {
            command: self.options.command(seed),
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            seed,
            kind: self.kind.clone(),
            environment: environment::describe(),
            pools: self.pools().to_vec(),
        };
        let dir = saved::create_dir(self.options.out.as_deref(), &header.started)?;
        self.can_exit_at_once.store(false, Ordering::Relaxed);
        let journal = dir.join(saved::JOURNAL);
        let (runners, interrupted) = (self.runners.clone(), self.interrupted.clone());
        let bench = Bench::start(header, runners, &journal, interrupted, needed_timing)?;
        Ok((Rounds::new(bench), dir))
    }

    /// Saves and prints what was measured, as partial if `measured` is a failure.
    pub fn finish<T>(mut self, measured: Result<T, CommandError>) -> Ending {
        let cleaned_up = self.databases.clean_up();
        let Some((Rounds { mut bench, .. }, dir)) = self.started.take() else {
            return both(measured, cleaned_up).map(|()| ExitCode::SUCCESS);
        };
        let result = bench.result();
        result.partial = measured.is_err();
        let report = Report::new(result, model::simulate);
        let written = saved::write(&report, &dir);
        let shown = console::print_report(&report, self.options.json).and(written).and_then(|()| {
            console::note(format_args!("Saved in {}; open report.html there.", dir.display()));
            measured
        });
        both(shown, cleaned_up)?;

        let ran = result.trials.iter().filter(|trial| trial.answer.status != Status::Unsupported);
        let mut ran = ran.map(|trial| &trial.answer).peekable();
        let first_reason = ran.peek().and_then(|answer| answer.reason.clone());
        if let Some(reason) =
            first_reason.filter(|_| ran.all(|answer| answer.status == Status::Crashed))
        {
            return Err(CommandError::incomplete(format!("every trial crashed: {reason}")));
        }
        if !report.summary().broken_limits.is_empty() {
            return Ok(error::GATE_FAILED.into());
        }
        report
            .why_no_answer()
            .map_or(Ok(ExitCode::SUCCESS), |why| Err(CommandError::incomplete(why)))
    }
}

/// What was left on a server must be told, whatever else went wrong.
fn both<T>(
    run: Result<T, CommandError>,
    cleaned_up: Result<(), CommandError>,
) -> Result<(), CommandError> {
    if let (Err(_), Err(left)) = (&run, &cleaned_up) {
        console::note(format_args!("error: {left}"));
    }
    run.and(cleaned_up)
}

fn check_launchable(point: &Point) -> Result<(), CommandError> {
    let (name, scenario) = (&point.name, &point.scenario);
    let has_no_maximum = point.entrants.iter().any(|it| it.settings.max_size.is_none());
    let problem = if point.needs_proxy() {
        "adds faults, limits or latency in a loopback proxy, which instances started through \
         --launcher cannot reach"
    } else if has_no_maximum && scenario.backend.kind.is_real() {
        "needs pool.max_size with --launcher, since a pool's own default can grow with the \
         machine, and the database must know what to expect"
    } else {
        return Ok(());
    };
    Err(CommandError::usage(format!("{name} {problem}")))
}

/// This program with its own pools, and then each further runner.
pub(crate) fn runners(
    contestants: &[Contestant],
    further: &[Runner],
    launchers: Vec<poolbench_runner::Launcher>,
) -> Result<Runners, CommandError> {
    let program = std::env::current_exe().map_err(CommandError::incomplete)?;
    let own = contestants.iter().map(|contestant| contestant.info().clone());
    let mut runners = Runners::new(&program, own.collect(), launchers);
    further.iter().try_for_each(|runner| runners.add(runner))?;
    Ok(runners)
}
