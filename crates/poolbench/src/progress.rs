//! The progress bar, which shows only on a terminal.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::time::Duration;

use indexmap::IndexMap;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;
use poolbench_analysis::Margin;
use poolbench_report::words;
use poolbench_runner::{Observer, Turn, trial_time};
use poolbench_spec::{Point, Timing};

use crate::console;

/// A log is told of a wait this long; a terminal, of any.
const LONG_RUN: Duration = Duration::from_secs(60);

/// About how long the rounds take that these points start with.
fn planned_time<'a>(points: impl IntoIterator<Item = &'a Point>) -> Duration {
    points.into_iter().map(|point| trial_time(point) * point.trials()).sum()
}

/// About how long these points take if every budget is spent.
pub(crate) fn longest_time<'a>(
    points: impl IntoIterator<Item = &'a Point>,
    at_once: usize,
) -> Duration {
    let mut scenarios: IndexMap<&str, Vec<&Point>> = IndexMap::new();
    points.into_iter().for_each(|point| scenarios.entry(&point.name).or_default().push(point));
    let of_scenario = |points: &Vec<&Point>| {
        let budgets = points.iter().filter(|it| it.adjustable.rounds).map(|it| it.budget().0);
        budgets.fold(planned_time(points.iter().copied()), Duration::max)
    };
    let shared = scenarios.values().map(of_scenario).sum::<Duration>() / at_once as u32;
    scenarios.values().flatten().map(|point| trial_time(point)).fold(shared, Duration::max)
}

/// It is drawn only between trials, so that it takes no time from them.
pub(crate) struct Progress {
    bar: ProgressBar,
    at_once: u32,
    margin: Mutex<Option<Margin>>,
    /// How long the last trial took, by point and entrant.
    last_times: Mutex<HashMap<(usize, usize), Duration>>,
}

impl Progress {
    pub fn start(points: &[Point], at_once: usize, spent: Duration) -> Self {
        let planned = planned_time(points);
        let total = longest_time(points, 1).saturating_sub(spent).max(planned);
        if planned / at_once as u32 >= LONG_RUN || std::io::stderr().is_terminal() {
            let trials = points.iter().map(Point::trials).sum::<u32>();
            console::note(match total > planned {
                true => format!(
                    "{trials} trials, about {}; up to {} if the answer needs more rounds.",
                    HumanDuration(planned),
                    HumanDuration(total)
                ),
                false => {
                    format!(
                        "{trials} trials, about {}.",
                        HumanDuration(longest_time(points, at_once))
                    )
                }
            });
        }
        let style =
            ProgressStyle::with_template("{bar:16} {percent:>3}%  {prefix} left  {wide_msg}");
        let bar = ProgressBar::new(total.as_millis() as u64)
            .with_style(style.expect("a valid template"))
            .with_finish(ProgressFinish::AndClear);
        Self { bar, at_once: at_once as u32, margin: None.into(), last_times: Mutex::default() }
    }

    /// Says how well the answer is known so far.
    pub fn knows(&self, margin: Option<Margin>) {
        *self.margin.lock() = margin;
    }

    /// A scenario has ended, perhaps well within its budget, and the others take this long.
    pub fn leaves(&self, time: Duration) {
        self.bar.set_length(self.bar.position() + time.as_millis() as u64);
        self.knows(None);
    }

    /// How long a trial of each of these points and entrants took last time.
    pub fn last_time_of(&self, rows: &[(usize, usize)]) -> Duration {
        let times = self.last_times.lock();
        rows.iter().filter_map(|row| times.get(row)).sum()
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
        let of_all = match point.adjustable.rounds {
            true => String::new(),
            false => format!(" of {}", point.scenario.measure.rounds),
        };
        let margin = self.margin.lock().map(|Margin { reached, wanted, .. }| {
            format!("{} so far, {} wanted  ", words::margin(reached), words::margin(wanted))
        });
        let (margin, name, round) = (margin.unwrap_or_default(), &point.name, round + 1);
        self.bar.set_prefix(format!("{:#}", HumanDuration(self.time_left())));
        self.bar.set_message(format!("{margin}{name}, round {round}{of_all}: {pool}"));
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

    fn trial_ends(&self, point: &Point, turn: Turn, took: Duration) {
        self.last_times.lock().insert((turn.point, turn.entrant), took);
        let is_planned = turn.round < point.scenario.measure.rounds;
        self.bar.inc(if is_planned { trial_time(point) } else { took }.as_millis() as u64);
    }
}
