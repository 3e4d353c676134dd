//! Keeps a trial's time: warm-up, window and cool-down. It runs on a thread that is no client.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use poolbench_backends::{Meter, Reading, delay};
use poolbench_spec::{BackendCounts, Measurement};
use rustix::time::{ClockId, clock_gettime};

use super::verdict::Stuck;
use crate::load::{Phase, TrialState};
use crate::record::{Nanos, Window};

const POLL: Duration = Duration::from_millis(5);
/// Requests under way at the stop get this long, so that a server's count and ours agree.
const DRAIN: Duration = Duration::from_millis(200);

pub(super) struct Conductor<'a> {
    pub trial_state: &'a TrialState,
    pub meter: &'a Meter,
    pub open: &'a dyn Fn() -> u64,
    /// The backend then sees nothing but the pool's connects.
    pub own_driver: bool,
    pub patience: Duration,
}

struct Snapshot {
    at: Nanos,
    cpu: Duration,
    backend: Reading,
}

/// The two ends of the time in which requests were counted, and the open connections between.
struct Observed {
    first: Snapshot,
    last: Snapshot,
    open: Vec<u64>,
    window: Window,
}

fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos() as Nanos
}

impl Conductor<'_> {
    pub fn conduct(&self, open_window: &dyn Fn(Instant)) -> (Measurement, Option<Stuck>) {
        let trial_state = self.trial_state;
        let opens = trial_state.clock.now() + trial_state.scenario.measure.warmup.as_nanos();
        open_window(trial_state.clock.instant(opens));
        let open_at_start = (self.open)();
        let Observed { first, last, open, window } =
            if trial_state.two_passes { self.count_then_time(opens) } else { self.time(opens) };
        let stuck = self.cool_down(window);
        let all_done = trial_state.active.load(Ordering::Acquire) == 0;
        trial_state.enter(Phase::Stop);
        self.wait_until(DRAIN, || self.oldest(window).0.is_none());

        let mut measurement =
            trial_state.records.harvest(&trial_state.scenario, window, || trial_state.clock.now());
        measurement.window_ns = match trial_state.scenario.load.requests {
            Some(_) if all_done => {
                trial_state.records.last_end().clamp(opens + 1, window.closes) - opens
            }
            _ if trial_state.two_passes => last.at - first.at,
            _ => window.closes - window.opens,
        };
        let sampled_peak = open.iter().copied().fold(open_at_start, u64::max);
        measurement.backend = self.backend_counts(&first.backend, &last.backend, sampled_peak);
        if let Some(series) = &mut measurement.series {
            series.open = open;
            series.open.resize(series.completed.len(), (self.open)());
        }
        measurement.counted_without_clock = trial_state.two_passes;
        measurement.cpu_ns = Some(nanos(last.cpu - first.cpu));
        measurement.peak_memory_bytes = peak_memory_bytes();
        let lateness = delay::lateness();
        measurement.delay_error_ns = lateness.mean_ns();
        measurement.delay_error_p99_ns = lateness.quantile_ns(0.99);
        let successes = measurement.completed_overall;
        measurement.delay_loss_ns =
            (successes > 0 && lateness.count() > 0).then(|| delay::lost_ns() / successes);
        measurement.sequence_used = trial_state.sequence_used();
        (measurement, stuck)
    }

    fn count_then_time(&self, opens: Nanos) -> Observed {
        let trial_state = self.trial_state;
        let duration = nanos(trial_state.scenario.duration());
        trial_state.begin();
        trial_state.block_until(opens);
        let first = self.snapshot();
        trial_state.enter(Phase::Count);
        trial_state.block_until(first.at + duration);
        let last = self.snapshot();
        let window = Window { opens: last.at, closes: last.at + duration / 2 };
        trial_state.time(window);
        trial_state.block_until(window.closes);
        Observed { first, last, open: Vec::new(), window }
    }

    fn time(&self, opens: Nanos) -> Observed {
        let (trial_state, scenario) = (self.trial_state, &self.trial_state.scenario);
        let mut window = Window { opens, closes: opens + nanos(scenario.duration()) };
        // Clients that all start as the window opens could be done before this thread wakes.
        let before_start = scenario.load.requests.map(|_| self.snapshot());
        trial_state.time(window);
        trial_state.begin();
        trial_state.block_until(opens);
        let first = before_start.unwrap_or_else(|| self.snapshot());

        let (mut open, mut step_ends) = (Vec::new(), opens);
        while step_ends < window.closes {
            step_ends = (step_ends + nanos(scenario.series_step())).min(window.closes);
            trial_state.block_until(step_ends);
            open.push((self.open)());
            if scenario.ends_when_done() && trial_state.active.load(Ordering::Acquire) == 0 {
                window.closes =
                    step_ends.max(trial_state.records.last_end() + 1).min(window.closes);
                break;
            }
        }
        Observed { first, last: self.snapshot(), open, window }
    }

    /// Keeps the load going until the window's last requests have ended, so that their times are
    /// known and are times under load.
    fn cool_down(&self, window: Window) -> Option<Stuck> {
        let trial_state = self.trial_state;
        let settled = || {
            trial_state.generated_until.load(Ordering::Acquire) >= window.closes
                && self.oldest(window).0.is_none_or(|started| started >= window.closes)
        };
        // Under faults a pool that stops answering is a finding, and its figures are wanted.
        if self.wait_until(trial_state.scenario.measure.cooldown.0, settled)
            || !trial_state.scenario.faults.is_empty()
        {
            return None;
        }
        let last_end = trial_state.records.last_end();
        let asked = self.oldest(window).1.filter(|_| last_end < window.closes)?;
        let silence = || Duration::from_nanos(trial_state.clock.now() - asked.max(last_end));
        let moved =
            || trial_state.records.last_end() > last_end || self.oldest(window).1 != Some(asked);
        let recovered = self.wait_until(self.patience.saturating_sub(silence()), moved);
        (!recovered).then(|| Stuck { silence: silence() })
    }

    /// The start of the oldest request under way, and of the oldest wait for a connection.
    fn oldest(&self, window: Window) -> (Option<Nanos>, Option<Nanos>) {
        let under_way =
            || self.trial_state.records.clients.iter().map(|client| client.under_way(window));
        let started = under_way().filter_map(|(started, _)| started).min();
        (started, under_way().filter_map(|(_, asked)| asked).min())
    }

    fn wait_until(&self, longest: Duration, condition: impl Fn() -> bool) -> bool {
        let gives_up = Instant::now() + longest;
        while !condition() {
            if Instant::now() >= gives_up {
                return false;
            }
            std::thread::sleep(POLL);
        }
        true
    }

    fn snapshot(&self) -> Snapshot {
        let backend = self.meter.read();
        let cpu = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
        Snapshot { at: self.trial_state.clock.now(), cpu, backend }
    }

    fn backend_counts(&self, first: &Reading, last: &Reading, sampled_peak: u64) -> BackendCounts {
        let total = self.meter.read();
        if self.own_driver {
            return BackendCounts {
                opened: Some(total.opened),
                closed: Some(total.opened.saturating_sub((self.open)())),
                peak_open: Some(sampled_peak),
                ..BackendCounts::default()
            };
        }
        BackendCounts {
            opened: Some(total.opened),
            closed: Some(total.closed),
            peak_open: Some(total.peak_open),
            round_trips: Some(last.round_trips.saturating_sub(first.round_trips)),
            pings: Some(last.pings.saturating_sub(first.pings)),
            prepares: Some(last.prepares.saturating_sub(first.prepares)),
            nested_begins: Some(total.nested_begins),
        }
    }
}

/// Known only on Linux.
fn peak_memory_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}
