//! What the parent can see of a trial that the trial cannot: the server's view, and the proxy's work.

use std::time::{Duration, Instant};

use poolbench_backends::postgres::Monitor;
use poolbench_spec::{Activity, BackendKind, TrialRequest, Watched};
use rustix::time::{ClockId, clock_gettime};

use super::fleet::Fleet;
use super::{Job, RunError};

pub(super) struct Watcher {
    monitor: Option<Monitor>,
    every: Duration,
    window: Duration,
}

impl Watcher {
    /// Connects before the trial starts, if the job is to be watched.
    pub fn of(job: &Job, request: &TrialRequest) -> Option<Self> {
        let (every, scenario) = (job.watch_every?, &request.scenario);
        let target =
            request.target.as_ref().filter(|_| scenario.backend.kind == BackendKind::Postgres);
        Some(Self {
            monitor: target.and_then(Monitor::connect),
            every,
            window: scenario.duration(),
        })
    }

    pub fn watch(self, fleet: &Fleet, opens: Instant) -> Result<Watched, RunError> {
        let closes = opens + self.window;
        fleet.sleep_until(opens)?;
        let (since, cpu_before) = (Instant::now(), own_cpu());
        let mut activity = self.monitor.as_ref().map(|_| Activity::default());
        while let Some((monitor, so_far)) = self.monitor.as_ref().zip(activity)
            && Instant::now() < closes
        {
            activity = monitor.sample(so_far);
            fleet.sleep_until(closes.min(Instant::now() + self.every))?;
        }
        fleet.sleep_until(closes)?;
        let elapsed = since.elapsed().max(self.window);
        Ok(Watched { parent_cores: (own_cpu() - cpu_before).div_duration_f64(elapsed), activity })
    }
}

fn own_cpu() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}
