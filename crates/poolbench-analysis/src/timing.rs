//! How long a point's trials must be for their figures to be true.

use std::time::Duration;

use poolbench_spec::{Measurement, Point, Scenario, Span, SweepPhase, Timing, Trial};

use crate::cut_off;
use crate::steadiness::{cached_statements, is_still_changing};
use crate::totals::seconds;

const LONGEST_WARMUP: f64 = 15.0;
const LONGEST_WINDOW: f64 = 15.0;
const LONGEST_COOLDOWN: Span = Span::secs(60);
/// A window holds this many requests, and this many of one client's on end.
const REQUESTS_IN_WINDOW: f64 = 50.0;
const CYCLES_IN_WINDOW: f64 = 5.0;
/// By then, nearly all of the requests that started together have ended.
const CYCLES_IN_WARMUP: f64 = 3.0;
/// Requests in the warm-up for each statement on each connection, since they meet by chance.
const USES_IN_WARMUP: f64 = 3.0;
/// A trial is repeated only for more than this factor, or noise would repeat it again and again.
const WORTH_REPEATING: f64 = 1.5;

/// A trial records its timing only if that was lengthened.
pub(crate) fn timing_of(scenario: &Scenario, trial: &Trial) -> Timing {
    trial.timing.unwrap_or(Timing::of(scenario))
}

/// It is the trial's own, unless a part that the user left open was too short.
pub fn needed_timing(point: &Point, trial: &Trial) -> Timing {
    let (scenario, adjustable) = (&point.scenario, point.adjustable);
    let mut timing = timing_of(scenario, trial);
    let (Some(measured), Some(entrant)) = (&trial.answer.measurement, point.entrant(&trial.pool))
    else {
        return timing;
    };
    if point.phase.is_some_and(SweepPhase::is_preparation) {
        return timing;
    }
    let judged_quantile = if scenario.limits.p999.is_some() { 0.999 } else { 0.99 };
    if adjustable.cooldown
        && cut_off::reaches(cut_off::of_trial(scenario, trial), &measured.latency, judged_quantile)
    {
        timing.cooldown = timing.cooldown.max(LONGEST_COOLDOWN);
    }
    // Later rounds are kept as they come: repeating the odd ones would narrow the intervals.
    if trial.round > 0 || measured.counted_without_clock {
        return timing;
    }
    let (cycle, rate) =
        (cycle_seconds(scenario, measured), measured.counts.requests as f64 / seconds(measured));
    let (warmup, window) = least_times(cycle, rate);
    if adjustable.warmup {
        let mut warmup = warmup.max(time_to_use_each(scenario, measured, rate));
        if is_still_changing(scenario, &entrant.settings, measured) {
            let so_far = (timing.warmup.0 + timing.duration.0).as_secs_f64();
            let queue = measured.latency.mean_ns().unwrap_or(0.0) / 1e9;
            warmup = warmup.max(2.0 * so_far).max(WORTH_REPEATING * queue);
        }
        timing.warmup = lengthened(timing.warmup, warmup.min(LONGEST_WARMUP));
    }
    if adjustable.duration {
        timing.duration = lengthened(timing.duration, window);
    }
    timing
}

/// The warm-up and the window, in seconds, for clients that take this long over each request.
pub fn least_times(cycle_seconds: f64, per_second: f64) -> (f64, f64) {
    let window = (CYCLES_IN_WINDOW * cycle_seconds).max(REQUESTS_IN_WINDOW / per_second);
    ((CYCLES_IN_WARMUP * cycle_seconds).min(LONGEST_WARMUP), window.min(LONGEST_WINDOW))
}

/// One request of one client, without its wait for a connection, and the pause after it.
fn cycle_seconds(scenario: &Scenario, trial: &Measurement) -> f64 {
    let total =
        |times: &poolbench_spec::Latencies| times.mean_ns().unwrap_or(0.0) * times.count() as f64;
    let working = (total(&trial.latency) - total(&trial.acquire)).max(0.0)
        / trial.latency.count().max(1) as f64;
    working / 1e9 + scenario.load.think.mean().as_secs_f64()
}

/// A real server's new session is slow until it has loaded what each statement needs.
fn time_to_use_each(scenario: &Scenario, trial: &Measurement, rate: f64) -> f64 {
    const MOST_STATEMENTS: u64 = 100;
    let queries = scenario.queries().count();
    if !scenario.backend.kind.is_real() || queries == 0 {
        return 0.0;
    }
    let statements = cached_statements(scenario).clamp(1, MOST_STATEMENTS) as f64;
    let in_each_request = queries as f64 / scenario.requests.len() as f64;
    let requests_each = (statements / in_each_request).max(1.0);
    USES_IN_WARMUP * trial.backend.peak_open.unwrap_or(0) as f64 * requests_each / rate
}

/// In whole tenths of a second.
fn lengthened(current: Span, needed_seconds: f64) -> Span {
    if needed_seconds > WORTH_REPEATING * current.0.as_secs_f64() {
        Span(Duration::from_millis((needed_seconds * 10.0).ceil() as u64 * 100))
    } else {
        current
    }
}
