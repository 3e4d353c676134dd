//! The order of trials, and how long they will take.

use std::time::Duration;

use poolbench_spec::Point;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::Job;

/// Starting a process, filling its pool and cooling down, roughly.
const OVERHEAD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub job: usize,
    pub entrant: usize,
    pub round: u32,
    pub seed: u64,
}

/// Scenario by scenario, and round by round. In a round the points are shuffled, and at each
/// point the pools, so that what is compared runs close together and in no fixed order.
pub(super) fn turns(jobs: &[Job], seed: u64) -> Vec<Turn> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut turns = Vec::new();
    let mut indices: Vec<usize> = (0..jobs.len()).collect();
    for scenario in indices.chunk_by_mut(|&a, &b| jobs[a].point.name == jobs[b].point.name) {
        let rounds = |job: usize| jobs[job].point.scenario.measure.rounds;
        for round in 0..scenario.iter().map(|&job| rounds(job)).max().unwrap_or(0) {
            // Small enough to be exact in every reader of JSON.
            let seed = rng.random::<u64>() >> 11;
            scenario.shuffle(&mut rng);
            for &job in scenario.iter().filter(|&&job| round < rounds(job)) {
                let first = turns.len();
                let entrants = 0..jobs[job].point.entrants.len();
                turns.extend(entrants.map(|entrant| Turn { job, entrant, round, seed }));
                turns[first..].shuffle(&mut rng);
            }
        }
    }
    turns
}

pub(super) fn trial_time(point: &Point) -> Duration {
    let scenario = &point.scenario;
    let unknown = scenario.measure.warmup.0 + Duration::from_secs(1);
    OVERHEAD + if scenario.ends_when_done() { unknown } else { scenario.load_time() }
}

/// About how long it takes to measure these points, one trial at a time.
pub fn estimate<'a>(points: impl IntoIterator<Item = &'a Point>) -> Duration {
    points.into_iter().map(|point| trial_time(point) * point.trials()).sum()
}
