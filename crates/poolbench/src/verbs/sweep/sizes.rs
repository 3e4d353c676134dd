//! Which sizes are worth measuring. Every size here is for one instance.

use std::collections::BTreeSet;

use poolbench_analysis::Curve;

/// The connections that the first look goes up to, and the least that the curve shows.
const FIRST_TOP: u32 = 32;
/// How far past the knee the curve goes, and how far each further look goes past the last.
const BEYOND: u32 = 4;
/// How far before the knee the curve starts.
const BEFORE: u32 = 16;
/// Where to measure, as multiples of where the scouts put the knee.
const ROUND_THE_KNEE: [f64; 5] = [1.0, 0.85, 1.2, 0.7, 1.5];
/// The same for a goal, from the fewest connections that Little's law allows it.
const ABOVE_THE_FLOOR: [f64; 6] = [1.0, 1.2, 1.5, 2.0, 3.0, 5.0];
/// Sizes closer than this differ by less than the noise.
const LEAST_STEP: f64 = 1.15;

pub(super) type Sizes = BTreeSet<u32>;

#[derive(Clone, Copy)]
pub(super) struct Ladder {
    pub instances: u32,
    /// The largest size to choose.
    pub most: u32,
}

impl Ladder {
    pub fn first(self) -> Sizes {
        self.rungs(1, self.first_top())
    }

    /// Overlaps `last`, so that it can be judged without comparing one batch with another.
    pub fn after(self, last: &Curve, tried: u32) -> Option<Sizes> {
        let goes_on = last.is_rising() && last.largest() == tried && tried < self.most;
        goes_on.then(|| self.rungs(tried / 2, tried.saturating_mul(BEYOND)))
    }

    /// The whole curve, in outline.
    pub fn outline(self, scouted: &Curve) -> Sizes {
        let top = scouted.knee().saturating_mul(BEYOND).max(scouted.best()).max(self.first_top());
        self.rungs(scouted.knee() / BEFORE, top)
    }

    pub fn refine(self, sizes: &mut Sizes, scouted: &Curve) {
        for factor in ROUND_THE_KNEE {
            let size = ((scouted.crossing() * factor).round() as u32).clamp(1, self.most);
            let apart = |&other: &u32| f64::from(size.max(other)) / f64::from(size.min(other));
            if sizes.iter().map(apart).all(|times| times >= LEAST_STEP) {
                sizes.insert(size);
            }
        }
    }

    /// Sizes that may carry a rate that keeps `floor` connections busy.
    pub fn for_goal(self, floor: f64, largest: u32) -> Sizes {
        let mut sizes = Sizes::new();
        for factor in ABOVE_THE_FLOOR {
            let next = sizes.last().map_or(1, |last| last + 1);
            let size = (floor * factor / f64::from(self.instances)).ceil() as u32;
            sizes.insert(size.max(next).min(largest));
        }
        sizes.insert(largest);
        sizes
    }

    fn first_top(self) -> u32 {
        (FIRST_TOP / self.instances).max(BEYOND).next_power_of_two()
    }

    /// The powers of two from `from` to `to`, and `to` itself.
    fn rungs(self, from: u32, to: u32) -> Sizes {
        let to = to.min(self.most);
        let powers = (0..u32::BITS).map(|exponent| 1 << exponent);
        powers.filter(|power| (from..to).contains(power)).chain([to]).collect()
    }
}
