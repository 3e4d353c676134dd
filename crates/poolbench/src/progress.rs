//! The progress bar, which shows only on a terminal.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use poolbench_report::words;
use poolbench_runner::{Job, Observer, estimate};
use poolbench_spec::{Point, Timing};

use crate::console;

/// A log is told of a wait this long; a terminal, of any.
const LONG_RUN: Duration = Duration::from_secs(60);

pub(crate) fn expected(points: &[&Point], at_once: usize) -> Duration {
    let shared = estimate(points.iter().copied()) / at_once as u32;
    let one_trial = points.iter().map(|&point| estimate([point]) / point.trials().max(1));
    one_trial.fold(shared, Duration::max)
}

/// It is drawn only between trials, so that it takes no time from them.
pub(crate) struct Progress {
    bar: ProgressBar,
    at_once: u32,
}

impl Progress {
    pub fn start(jobs: &[Job], at_once: usize) -> Self {
        let points: Vec<&Point> = jobs.iter().map(|job| &job.point).collect();
        let total = estimate(points.iter().copied());
        if total / at_once as u32 >= LONG_RUN || std::io::stderr().is_terminal() {
            let trials = points.iter().map(|point| point.trials()).sum::<u32>();
            let time = HumanDuration(expected(&points, at_once));
            console::note(format_args!("{trials} trials, about {time}."));
        }
        let style =
            ProgressStyle::with_template("{bar:24} {percent:>3}%  {prefix} left  {wide_msg}");
        let bar = ProgressBar::new(total.as_millis() as u64)
            .with_style(style.expect("a valid template"))
            .with_finish(ProgressFinish::AndClear);
        Self { bar, at_once: at_once as u32 }
    }

    /// The plan's estimate, scaled by how the trials so far have kept to it.
    fn time_left(&self) -> Duration {
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
        let left = all.saturating_sub(done);
        match done {
            0 => Duration::from_millis(left) / self.at_once,
            _ => self.bar.elapsed().mul_f64(left as f64 / done as f64),
        }
    }
}

impl Observer for Progress {
    fn trial_starts(&self, point: &Point, pool: &str, round: u32) {
        let rounds = point.scenario.measure.rounds;
        self.bar.set_prefix(format!("{:#}", HumanDuration(self.time_left())));
        self.bar.set_message(format!("{}, round {} of {rounds}: {pool}", point.name, round + 1));
    }

    fn trials_lengthen(&self, point: &Point, timing: Timing) {
        let Timing { warmup, duration, cooldown } = timing;
        let place = words::place(&point.name, &point.params);
        self.bar.suspend(|| {
            console::note(format_args!(
                "{place} needs longer trials: {warmup} to warm up, {duration} to measure, and up \
                 to {cooldown} for the last requests."
            ));
        });
    }

    fn trial_ends(&self, estimate: Duration) {
        self.bar.inc(estimate.as_millis() as u64);
    }
}
