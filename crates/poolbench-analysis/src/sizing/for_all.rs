//! One size for a user who named no pool.

use poolbench_spec::{Params, RunResult};
use serde::Serialize;

use super::{FleetSize, Sizing};

/// At one point of the scenario's own matrix.
#[derive(Clone, Debug, Serialize)]
pub struct SizeForAll {
    pub scenario: String,
    pub params: Params,
    pub pools: Vec<String>,
    /// For each instance. `None` unless each of the pools has a size of its own.
    pub recommended: Option<u32>,
    /// Whether the whole interval of that size is good enough, for each of them.
    pub confirmed: bool,
    pub fleet: Option<FleetSize>,
}

impl SizeForAll {
    pub(crate) fn all(result: &RunResult, sizings: &[Sizing]) -> Vec<Self> {
        let places = sizings.chunk_by(|one, next| one.params == next.params);
        places.map(|sizings| Self::of(result, &Vec::from_iter(sizings))).collect()
    }

    fn of(result: &RunResult, sizings: &[&Sizing]) -> Self {
        let first = sizings[0];
        let each_has_a_size = sizings.iter().all(|sizing| sizing.recommended.is_some());
        let clear = Sizing::smallest_enough_for(sizings).filter(|_| each_has_a_size);
        // A goal must be clearly met. For the peak, the likeliest size is better than none.
        let likeliest =
            || likeliest(sizings).filter(|_| each_has_a_size && first.at_rate.is_empty());
        let recommended = clear.or_else(likeliest);
        let point = &result.points[first.point];
        Self {
            scenario: first.scenario.clone(),
            params: first.params.clone(),
            pools: sizings.iter().map(|sizing| sizing.pool.clone()).collect(),
            recommended,
            confirmed: clear.is_some_and(|size| first.has_interval(size)),
            fleet: recommended.map(|each| FleetSize::of(point, first.instances, each)),
        }
    }
}

/// The first pool is the one that was measured closely. Its size is raised until no other pool
/// is known to need more.
fn likeliest(sizings: &[&Sizing]) -> Option<u32> {
    let need =
        |sizing: &&Sizing| Some(sizing.range.map_or(sizing.recommended?, |[least, _]| least));
    sizings[1..].iter().filter_map(need).chain(sizings[0].recommended).max()
}
