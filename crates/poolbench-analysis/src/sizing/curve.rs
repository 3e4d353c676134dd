//! Throughput against size, from sizes that ran in the same rounds.

use poolbench_spec::Metric;

use crate::figure::Figure;
use crate::{Estimate, Row};

/// A size is good enough if it reaches this share of the peak.
pub const CUT_OFF: f64 = 0.95;

/// The curve has been seen to flatten only if a size this far below the largest is good enough.
const FLAT_FROM: f64 = 0.75;

/// Sizes are paired by round, so a machine that drifts does not bend the curve.
#[derive(Clone, Debug)]
pub struct Curve {
    /// Rising.
    sizes: Vec<u32>,
    /// The throughput of each size.
    rates: Vec<Figure>,
    shares: Vec<Estimate>,
    /// The index of the size that did best.
    best: usize,
    /// How many times too high chance has made the best size's figure, as far as can be told.
    luck: f64,
}

impl Curve {
    /// From each size's throughput in each round. `None` unless all are positive.
    pub fn new(measured: impl IntoIterator<Item = (u32, Vec<f64>)>) -> Option<Self> {
        let rate = |(size, rates): (u32, Vec<f64>)| {
            Some((size, Figure::mean((0..).zip(rates).collect())?))
        };
        Self::of_rates(measured.into_iter().map(rate).collect::<Option<_>>()?)
    }

    pub(super) fn of(rows: &[(u32, &Row)]) -> Option<Self> {
        let rate = |&(size, row): &(u32, &Row)| Some((size, row.figure(Metric::PerSecond)?));
        Self::of_rates(rows.iter().map(rate).collect::<Option<_>>()?)
    }

    fn of_rates(mut measured: Vec<(u32, Figure)>) -> Option<Self> {
        measured.sort_by_key(|(size, _)| *size);
        let (sizes, rates): (Vec<u32>, Vec<Figure>) = measured.into_iter().unzip();
        let mut each = rates.iter().flat_map(|rate| rate.each.values());
        if rates.is_empty() || !each.all(|rate| rate.ln().is_finite()) {
            return None;
        }
        let best = highest(rates.iter().map(|rate| rate.value));
        let luck = luck(&rates, best);
        let shares =
            rates.iter().map(|rate| share(rate, &rates, best, luck)).collect::<Option<_>>()?;
        Some(Self { sizes, rates, shares, best, luck })
    }

    pub fn sizes(&self) -> &[u32] {
        &self.sizes
    }

    pub fn largest(&self) -> u32 {
        self.sizes[self.sizes.len() - 1]
    }

    pub fn best(&self) -> u32 {
        self.sizes[self.best]
    }

    /// What the peak would be without the best size's luck. The rules of thumb take it as input.
    pub fn expected_peak(&self) -> f64 {
        self.rates[self.best].value / self.luck
    }

    /// `None` for a size that was not measured.
    pub fn per_second(&self, size: u32) -> Option<Estimate> {
        self.rates[self.sizes.binary_search(&size).ok()?].estimate()
    }

    /// Its throughput divided by the best size's.
    pub fn share(&self, size: u32) -> Option<Estimate> {
        Some(self.shares[self.sizes.binary_search(&size).ok()?])
    }

    /// The smallest size within 5% of the peak.
    pub fn knee(&self) -> u32 {
        self.smallest_good(1.0)
    }

    /// The smallest size whose whole interval is within 5% of the peak. If there is none, the size
    /// that comes closest to that.
    pub fn safest_knee(&self) -> u32 {
        let has_intervals = self.shares.iter().any(|share| share.low.is_some());
        let unknown = |share: &Estimate| if has_intervals { 0.0 } else { share.value };
        let lows = || self.shares.iter().map(|share| share.low.unwrap_or(unknown(share)));
        self.sizes[lows().position(|low| low >= CUT_OFF).unwrap_or_else(|| highest(lows()))]
    }

    /// Where the curve crosses the cut-off, between the sizes that were measured.
    pub fn crossing(&self) -> f64 {
        let knee = self.knee();
        let at = |size: u32| Some((f64::from(size).ln(), self.share(size)?.value));
        let below = self.sizes.iter().rfind(|&&size| size < knee).and_then(|&size| at(size));
        below.zip(at(knee)).map_or(knee.into(), |((from, low), (to, high))| {
            (from + (to - from) * (CUT_OFF - low) / (high - low)).exp()
        })
    }

    /// Whether it has been seen neither to flatten nor to fall.
    pub fn is_rising(&self) -> bool {
        let largest = self.largest();
        let has_fallen = self.share(largest).is_some_and(|share| share.value < CUT_OFF);
        // One lucky size must not make a plateau look like a slope.
        let flat_from = self.smallest_good(self.luck);
        f64::from(flat_from) > FLAT_FROM * f64::from(largest) && !has_fallen
    }

    fn smallest_good(&self, factor: f64) -> u32 {
        let good = self.shares.iter().position(|share| share.value * factor >= CUT_OFF);
        self.sizes[good.unwrap_or(self.best)]
    }
}

/// Any size may be the true peak, so the bottom of the interval is the lowest against any of them.
/// That gives the best size an interval too. The top allows for that one's luck.
fn share(rate: &Figure, rates: &[Figure], best: usize, luck: f64) -> Option<Estimate> {
    let against = |other| rate.join(other, |own, other| own / other).log_estimate();
    let Estimate { value, low, high } = against(&rates[best])?;
    let lows = rates.iter().filter_map(|other| against(other)?.low);
    Some(Estimate {
        value,
        low: low.map(|low| lows.fold(low, f64::min)),
        high: high.map(|high| (high * luck).min(1.0)),
    })
}

/// The size that did best was picked partly for its luck, so its figure is too high. The size that
/// did best in the other rounds brings no luck to this one, but may be the wrong size, so its
/// figure is too low. Halfway between them is closer to the truth than either.
fn luck(rates: &[Figure], best: usize) -> f64 {
    let half_gap = |(round, own): (&u32, &f64)| {
        let elsewhere = |rate: &Figure| rate.without.get(round).copied().unwrap_or(rate.value);
        let held_out = rates[highest(rates.iter().map(elsewhere))].each.get(round);
        held_out.map_or(0.0, |held_out| (own / held_out).ln() / 2.0)
    };
    let rounds = &rates[best].each;
    let mean = rounds.iter().map(half_gap).sum::<f64>() / rounds.len() as f64;
    if rounds.len() > 1 { mean.exp().max(1.0) } else { 1.0 }
}

fn highest(figures: impl Iterator<Item = f64>) -> usize {
    let highest = figures.enumerate().max_by(|one, other| one.1.total_cmp(&other.1));
    highest.map_or(0, |(index, _)| index)
}
