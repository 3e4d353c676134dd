//! Whether a trial's figures can be believed.

use std::time::Duration;

use poolbench_spec::{Measurement, Status, TrialRequest};

/// What most pools ship with, and so what one without a timeout is held to.
const USUAL_ACQUIRE_TIMEOUT: Duration = Duration::from_secs(30);
const GRACE: Duration = Duration::from_secs(2);

/// A generator that keeps up is late by microseconds, and one that does not by ever more. The
/// second limit catches one long pause, which would look like a stall of the pool.
const LAG_LIMITS: [(f64, Duration); 2] =
    [(0.5, Duration::from_millis(5)), (0.99, Duration::from_millis(100))];

/// Clients were waiting for connections, and no request ended.
pub(super) struct Stuck {
    pub silence: Duration,
}

/// How long a pool may leave all its clients waiting before it counts as hung.
pub(crate) fn patience(request: &TrialRequest) -> Duration {
    request.entrant.settings.acquire_timeout.map_or(USUAL_ACQUIRE_TIMEOUT, |span| span.0) + GRACE
}

pub(super) fn judge(measurement: &Measurement, stuck: Option<Stuck>) -> (Status, Option<String>) {
    if let Some(Stuck { silence }) = stuck {
        let reason =
            format!("clients waited {silence:.1?} and got neither a connection nor an error");
        return (Status::Hung, Some(reason));
    }
    match out_of_descriptors(measurement).or_else(|| generator_behind(measurement)) {
        Some(reason) => (Status::Invalid, Some(reason)),
        None => (Status::Ok, None),
    }
}

fn out_of_descriptors(measurement: &Measurement) -> Option<String> {
    let cause = std::io::Error::from(rustix::io::Errno::MFILE).to_string();
    let ran_out = measurement.failures.iter().any(|failure| failure.message.contains(&cause));
    ran_out.then(|| "the trial ran out of file descriptors; raise `ulimit -n`".into())
}

fn generator_behind(measurement: &Measurement) -> Option<String> {
    let lag = &measurement.arrivals.as_ref()?.lag;
    LAG_LIMITS.into_iter().find_map(|(quantile, limit)| {
        let late = Duration::from_nanos(lag.quantile_ns(quantile)?);
        (late > limit).then(|| {
            format!(
                "the load generator fell behind: {:.0}% of requests started {late:.0?} late or \
                 more. This says nothing about the pool; lower the rate, or use more machines",
                (1.0 - quantile) * 100.0
            )
        })
    })
}
