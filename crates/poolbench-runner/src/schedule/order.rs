//! The order of trials, and how long they will take.

use std::time::Duration;

use poolbench_spec::Point;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

/// Starting a process, filling its pool and cooling down, roughly.
const OVERHEAD: Duration = Duration::from_millis(100);

/// A trial that is yet to run.
#[derive(Clone, Copy)]
pub struct Turn {
    /// An index into the result's points.
    pub point: usize,
    pub entrant: usize,
    pub round: u32,
    pub seed: u64,
}

/// Draws the order and the seed of each round.
pub struct Order(SmallRng);

impl Order {
    pub fn new(seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }

    /// `rows` are pairs of a point and an entrant, by point. The points are shuffled, and at each
    /// point the pools, so that what is compared runs close together and in no fixed order.
    pub fn round(&mut self, round: u32, mut rows: Vec<(usize, usize)>) -> Vec<Turn> {
        // Small enough to be exact in every reader of JSON.
        let seed = self.0.random::<u64>() >> 11;
        let mut points = Vec::from_iter(rows.chunk_by_mut(|one, next| one.0 == next.0));
        points.shuffle(&mut self.0);
        points.iter_mut().for_each(|rows| rows.shuffle(&mut self.0));
        let rows = points.into_iter().flatten();
        rows.map(|&mut (point, entrant)| Turn { point, entrant, round, seed }).collect()
    }
}

/// About how long one trial takes.
pub fn trial_time(point: &Point) -> Duration {
    let scenario = &point.scenario;
    let unknown = scenario.measure.warmup.0 + Duration::from_secs(1);
    OVERHEAD + if scenario.ends_when_done() { unknown } else { scenario.load_time() }
}
