//! The window in steps, filled from the times of events, so that no sampler can miss one.

use poolbench_spec::{Scenario, Series, Span};

use super::{Nanos, Window};

#[derive(Clone, Copy, Default)]
pub(crate) struct SeriesStep {
    pub completed: u64,
    pub failed: u64,
    pub latency_sum_ns: u64,
    pub latency_max_ns: u64,
    pub waiting_change: i64,
    pub in_use_change: i64,
}

pub(crate) struct Steps {
    step_ns: u64,
    length: usize,
    /// Empty until a thread first uses its recorder.
    steps: Vec<SeriesStep>,
}

impl Steps {
    pub fn new(scenario: &Scenario) -> Self {
        let step_ns = scenario.series_step().as_nanos() as u64;
        let length = (scenario.duration().as_nanos() as u64).div_ceil(step_ns) as usize;
        Self { step_ns, length, steps: Vec::new() }
    }

    /// The warm-up falls into the first step, which the gauges need to start at their true level.
    pub fn at(&mut self, window: Window, time: Nanos) -> Option<&mut SeriesStep> {
        self.steps.resize(self.length, SeriesStep::default());
        self.steps.get_mut((time.saturating_sub(window.opens) / self.step_ns) as usize)
    }

    pub fn merge(&mut self, other: &Self) {
        self.steps.resize(self.length, SeriesStep::default());
        for (step, other) in self.steps.iter_mut().zip(&other.steps) {
            step.completed += other.completed;
            step.failed += other.failed;
            step.latency_sum_ns += other.latency_sum_ns;
            step.latency_max_ns = step.latency_max_ns.max(other.latency_max_ns);
            step.waiting_change += other.waiting_change;
            step.in_use_change += other.in_use_change;
        }
    }

    /// All but `open`, which only the backend knows.
    pub fn finish(mut self, window: Window) -> Series {
        self.steps.truncate((window.closes - window.opens).div_ceil(self.step_ns) as usize);
        let list = |field: fn(&SeriesStep) -> u64| self.steps.iter().map(field).collect();
        let gauge = |change: fn(&SeriesStep) -> i64| {
            let levels = self.steps.iter().scan(0, |level, step| {
                *level += change(step);
                Some((*level).max(0) as u64)
            });
            levels.collect()
        };
        Series {
            step: Span(std::time::Duration::from_nanos(self.step_ns)),
            completed: list(|step| step.completed),
            failed: list(|step| step.failed),
            latency_sum_us: list(|step| step.latency_sum_ns.div_ceil(1_000)),
            latency_max_us: list(|step| step.latency_max_ns.div_ceil(1_000)),
            open: Vec::new(),
            in_use: gauge(|step| step.in_use_change),
            waiting: gauge(|step| step.waiting_change),
        }
    }
}
