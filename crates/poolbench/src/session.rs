//! What every measuring verb does: plan, prepare the databases, measure, save and print.

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use poolbench_report::Report;
use poolbench_runner::{Bench, Contestant, Job, Runner, Runners};
use poolbench_spec::{Header, Overrides, Point, PoolInfo, Question, RunResult, Source, Status};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::database::Databases;
use crate::failure::{self, Ending, Failure};
use crate::machine_lock::MachineLock;
use crate::options::Measuring;
use crate::progress::Progress;
use crate::{console, environment, saved};

/// Nothing is written until the first [`Session::measure`].
pub(crate) struct Session {
    pub options: Measuring,
    pub overrides: Overrides,
    pub databases: Databases,
    /// What the result will say that it answers. Set it before the first trial.
    pub question: Question,
    runners: Arc<Runners>,
    /// While this is set, Ctrl-C has nothing to save, and ends the process at once.
    nothing_to_save: Arc<AtomicBool>,
    interrupted: Arc<AtomicBool>,
    lock: Option<MachineLock>,
    started: Option<(Bench, PathBuf)>,
}

impl Session {
    pub fn new(options: Measuring, contestants: &[Contestant]) -> Result<Self, Failure> {
        let (nothing_to_save, interrupted) = (Arc::new(AtomicBool::new(true)), Arc::default());
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            let status = failure::INTERRUPTED.into();
            signal_hook::flag::register_conditional_shutdown(
                signal,
                status,
                nothing_to_save.clone(),
            )
            .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&interrupted)))
            .map_err(Failure::incomplete)?;
        }
        // Trials inherit it. If it cannot be raised, a trial that runs out says so.
        let most = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).ok();

        let overrides = options.overrides()?;
        options.out.as_deref().map(saved::check_free).transpose()?;
        let runners = runners(contestants, &options.runner, options.launcher.clone())?.into();
        Ok(Self {
            databases: Databases::new(options.allow_writes),
            question: Question::Run,
            options,
            overrides,
            runners,
            nothing_to_save,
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
    pub fn plan(&self, source: &Source) -> Result<Vec<Point>, Failure> {
        Ok(source.plan(&self.overrides, self.pools())?)
    }

    /// Makes points ready to measure, which on a real database runs their set-up.
    pub fn prepare(&mut self, points: Vec<Point>) -> Result<Vec<Job>, Failure> {
        let needs_proxy = points.iter().find(|point| point.scenario.needs_proxy());
        if let Some(point) = needs_proxy.filter(|_| self.runners.launches_elsewhere()) {
            return Err(Failure::usage(format!(
                "{} adds faults, limits or latency in a loopback proxy, which instances started \
                 through --launcher cannot reach",
                point.name
            )));
        }
        if self.lock.is_none() {
            self.lock = Some(MachineLock::acquire()?);
        }
        self.databases.prepare(points)
    }

    /// Adds the jobs' trials to the result, and gives the places of their points in it.
    pub fn measure(&mut self, jobs: &[Job], at_once: usize) -> Result<Range<usize>, Failure> {
        let bench = self.bench()?;
        Ok(bench.measure(jobs, at_once, &Progress::start(jobs, at_once))?)
    }

    /// Everything measured so far.
    pub fn result(&mut self) -> Result<&mut RunResult, Failure> {
        Ok(self.bench()?.result())
    }

    fn bench(&mut self) -> Result<&mut Bench, Failure> {
        let started = match self.started.take() {
            Some(started) => started,
            None => self.start()?,
        };
        Ok(&mut self.started.insert(started).0)
    }

    fn start(&self) -> Result<(Bench, PathBuf), Failure> {
        let seed = self.options.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let header = Header {
            command: self.options.command(seed),
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            seed,
            question: self.question.clone(),
            environment: environment::describe(),
            pools: self.pools().to_vec(),
        };
        let dir = saved::create_dir(self.options.out.as_deref(), &header.started)?;
        self.nothing_to_save.store(false, Ordering::Relaxed);
        let journal = dir.join(saved::JOURNAL);
        Ok((Bench::start(header, self.runners.clone(), &journal, self.interrupted.clone())?, dir))
    }

    /// Saves and prints what was measured, as partial if `measured` is a failure.
    pub fn finish<T>(mut self, measured: Result<T, Failure>) -> Ending {
        let Some((mut bench, dir)) = self.started.take() else {
            return measured.map(|_| ExitCode::SUCCESS);
        };
        let result = bench.result();
        result.partial = measured.is_err();
        let report = Report::new(result);
        let written = saved::write(&report, &dir);
        console::print_report(&report, self.options.json)?;
        written?;
        console::note(format_args!("Saved in {}; open report.html there.", dir.display()));
        measured?;

        let ran = result.trials.iter().filter(|trial| trial.answer.status != Status::Unsupported);
        let mut ran = ran.map(|trial| &trial.answer).peekable();
        let first_reason = ran.peek().and_then(|answer| answer.reason.clone());
        if let Some(reason) =
            first_reason.filter(|_| ran.all(|answer| answer.status == Status::Crashed))
        {
            return Err(Failure::incomplete(format!("every trial crashed: {reason}")));
        }
        let within_limits = report.summary().broken_limits.is_empty();
        Ok(if within_limits { ExitCode::SUCCESS } else { failure::GATE_FAILED.into() })
    }
}

/// This program with its own pools, and then each further runner.
pub(crate) fn runners(
    contestants: &[Contestant],
    further: &[Runner],
    launchers: Vec<poolbench_runner::Launcher>,
) -> Result<Runners, Failure> {
    let program = std::env::current_exe().map_err(Failure::incomplete)?;
    let own = contestants.iter().map(|contestant| contestant.info().clone());
    let mut runners = Runners::new(&program, own.collect(), launchers);
    further.iter().try_for_each(|runner| runners.add(runner))?;
    Ok(runners)
}
