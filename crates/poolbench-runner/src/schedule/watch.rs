//! What the parent can see of a trial that the trial cannot: the server's view, and the proxy's work.

use std::time::{Duration, Instant};

use poolbench_backends::postgres::Monitor;
use poolbench_spec::Activity;
use rustix::time::{ClockId, clock_gettime};

use super::RunError;
use super::fleet::Fleet;

/// The cores that this process keeps busy during a window.
pub(super) fn parent_cores(
    fleet: &Fleet,
    opens: Instant,
    window: Duration,
) -> Result<f64, RunError> {
    fleet.sleep_until(opens)?;
    let (since, cpu_before) = (Instant::now(), own_cpu());
    fleet.sleep_until(opens + window)?;
    Ok((own_cpu() - cpu_before).div_duration_f64(since.elapsed().max(window)))
}

/// `None` if the server stops answering.
pub(super) fn activity(
    fleet: &Fleet,
    monitor: &Monitor,
    (opens, window): (Instant, Duration),
    every: Duration,
) -> Result<Option<Activity>, RunError> {
    let (closes, mut activity) = (opens + window, Some(Activity::default()));
    fleet.sleep_until(opens)?;
    while let Some(so_far) = activity.filter(|_| Instant::now() < closes) {
        activity = monitor.sample(so_far);
        fleet.sleep_until(closes.min(Instant::now() + every))?;
    }
    Ok(activity)
}

fn own_cpu() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}
