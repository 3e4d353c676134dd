//! Whether a pool left some clients waiting while it served others again and again.
//!
//! A starved client of a closed loop makes few requests, so no percentile shows it. An open loop
//! has no such blind spot.

use poolbench_spec::{BackendKind, Measurement, Scenario, Service};

/// In a pool that serves in order, each other client gets one turn during a wait.
const TURNS_LOST: f64 = 20.0;
/// A busy machine can keep one thread off its core for nearly this long.
const LONG_WAIT_NS: f64 = 250e6;
/// Of the mean client's successes.
const LEAST_SHARE: f64 = 0.05;
/// The longest that the scheduler lets one busy thread keep its core.
const TIME_SLICE_NS: f64 = 12e6;

/// `cores` is given if the clients are threads, and is how many they share.
pub(crate) fn starves_clients(
    scenario: &Scenario,
    trials: &[&Measurement],
    cores: Option<u32>,
) -> bool {
    if scenario.load.keep_connection {
        return false;
    }
    let starved =
        trials.iter().filter(|trial| starves_in(scenario, trial, cores) == Some(true)).count();
    // One round among several may have met a pause of the machine.
    starved >= trials.len().div_ceil(3).max(trials.len().clamp(1, 2))
}

fn starves_in(scenario: &Scenario, trial: &Measurement, cores: Option<u32>) -> Option<bool> {
    let Service { clients, least, sum_of_squares } = trial.service?;
    let (clients, wait_ns) = (f64::from(clients), trial.acquire.max_ns()? as f64);
    // Threads that never wait for a database take turns on the cores, also inside an acquire.
    let cores = cores.filter(|_| scenario.backend.kind == BackendKind::Null);
    if cores.is_some_and(|cores| wait_ns < TIME_SLICE_NS * clients / f64::from(cores.max(1))) {
        return Some(false);
    }
    // A request that borrows nothing overtakes nobody.
    let borrowing = (trial.acquire.count() as f64 / trial.latency.count().max(1) as f64).min(1.0);
    // The chance that two successes are one client's. It is high if a few clients take all turns.
    let completed = trial.counts.completed as f64;
    let same_client = ((sum_of_squares - completed) / completed.powi(2)).max(clients.recip());
    let turns_lost = fewest_served_in(wait_ns, trial) * borrowing * same_client;

    // Starvation can move from client to client, and leave their shares even.
    let connect_ns = scenario.backend.connect_delay().mean().as_nanos() as f64;
    let faults_ns: f64 = scenario.faults.iter().map(|fault| fault.lasts.as_nanos() as f64).sum();
    let waited_long = wait_ns >= LONG_WAIT_NS + 2.0 * (connect_ns + faults_ns);
    // A short timeout cuts off the waits, but the client still gets nothing.
    let got_little = least as f64 * clients < LEAST_SHARE * completed;
    // A fault alone can cause either, such as by a hung statement or a slow retry.
    let shows = match scenario.faults.is_empty() {
        true => waited_long || got_little,
        false => waited_long && got_little,
    };
    Some(turns_lost >= TURNS_LOST && shows)
}

/// The fewest successes in any stretch of this length. When the wait happened is not recorded,
/// and a wait during which nobody was served is a stall.
fn fewest_served_in(stretch_ns: f64, trial: &Measurement) -> f64 {
    let share_of_window = stretch_ns / trial.window_ns as f64;
    let at_a_steady_rate = trial.counts.completed as f64 * share_of_window;
    let Some(series) = &trial.series else { return at_a_steady_rate };
    let steps = (share_of_window * series.completed.len() as f64) as usize;
    // The load goes on before and after the window, and so can a wait.
    if steps == 0 || share_of_window > 1.0 {
        return at_a_steady_rate;
    }
    let sums = crate::totals::running_sum(&series.completed);
    let stretches = sums.iter().zip(&sums[steps..]).map(|(before, after)| after - before);
    stretches.fold(f64::INFINITY, f64::min)
}
