//! Throughput against size, from sizes that ran in the same rounds.

use std::collections::BTreeSet;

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
    /// The index of the size that did best.
    best: usize,
    expected_peak: f64,
    /// How many times too high chance has made the best size's figure, as far as can be told.
    luck: f64,
}

impl Curve {
    /// From each size's throughput in each round. `None` unless every size has the same number
    /// of rounds, all of them positive.
    pub fn new(measured: impl IntoIterator<Item = (u32, Vec<f64>)>) -> Option<Self> {
        let mut measured: Vec<_> = measured.into_iter().collect();
        measured.sort_by_key(|(size, _)| *size);
        let (sizes, rates): (Vec<u32>, Vec<Vec<f64>>) = measured.into_iter().unzip();
        let rounds = rates.first().map(Vec::len).filter(|&rounds| rounds > 0)?;
        let logs: Vec<Vec<f64>> =
            rates.iter().map(|rates| rates.iter().map(|rate| rate.ln()).collect()).collect();
        if !logs.iter().all(|logs| logs.len() == rounds && logs.iter().all(|it| it.is_finite())) {
            return None;
        }
        let rates = rates.into_iter().map(|rates| Figure::mean((0..).zip(rates).collect()));
        let rates: Vec<Figure> = rates.collect::<Option<_>>()?;
        let best = highest(rates.iter().map(|rate| rate.value));
        let mean = |sum: f64| (sum / rounds as f64).exp();
        let expected_peak = mean((0..rounds).map(|round| peak_in(&logs, round)).sum());
        let luck = (mean(logs[best].iter().sum()) / expected_peak).max(1.0);
        Some(Self { sizes, rates, best, expected_peak, luck })
    }

    /// From the rounds that all these rows have finished.
    pub(super) fn of(rows: &[(u32, &Row)]) -> Option<Self> {
        let rounds = |row: &Row| row.rounds.iter().map(|it| it.round).collect::<BTreeSet<_>>();
        let shared = rows.iter().map(|(_, row)| rounds(row)).reduce(|all, own| &all & &own)?;
        Self::new(rows.iter().map(|&(size, row)| {
            let rounds = row.rounds.iter().filter(|it| shared.contains(&it.round));
            (size, rounds.filter_map(|round| round.per_second).collect())
        }))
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
        self.expected_peak
    }

    /// `None` for a size that was not measured.
    pub fn per_second(&self, size: u32) -> Option<Estimate> {
        self.rate(size)?.estimate()
    }

    /// Its throughput divided by the best size's. The top of the interval allows for that one's luck.
    pub fn share(&self, size: u32) -> Option<Estimate> {
        let share = self.rate(size)?.join(&self.rates[self.best], |own, best| own / best);
        let share = share.log_estimate()?;
        Some(Estimate { high: share.high.map(|high| (high * self.luck).min(1.0)), ..share })
    }

    fn rate(&self, size: u32) -> Option<&Figure> {
        Some(&self.rates[self.sizes.binary_search(&size).ok()?])
    }

    /// The smallest size within 5% of the peak.
    pub fn knee(&self) -> u32 {
        self.smallest_good(0, |share| Some(share.value))
    }

    /// The smallest size whose whole interval is within 5% of the peak, if it has one.
    pub fn clear_knee(&self) -> u32 {
        self.smallest_good(self.knee(), |share| share.low.or(Some(share.value)))
    }

    /// From the smallest size that may be within 5% of the peak to the smallest that clearly is.
    pub fn knee_range(&self) -> Option<[u32; 2]> {
        let may_be = self.smallest_good(0, |share| share.high);
        (self.rates[0].each.len() > 1).then(|| [may_be, self.clear_knee()])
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
        let flat_from = self.smallest_good(0, |share| Some(share.value * self.luck));
        f64::from(flat_from) > FLAT_FROM * f64::from(largest) && !has_fallen
    }

    fn smallest_good(&self, from: u32, figure: impl Fn(Estimate) -> Option<f64>) -> u32 {
        let is_good = |&size: &u32| self.share(size).and_then(&figure) >= Some(CUT_OFF);
        let mut sizes = self.sizes.iter().copied().filter(|&size| size >= from);
        sizes.find(is_good).unwrap_or_else(|| self.best().max(from))
    }
}

/// The size that did best was picked partly for its luck, so its figure is too high. The size that
/// did best in the other rounds brings no luck to this one, but may be the wrong size, so its
/// figure is too low. Halfway between them is closer to the truth than either.
fn peak_in(logs: &[Vec<f64>], round: usize) -> f64 {
    let total = |logs: &Vec<f64>| logs.iter().sum::<f64>();
    let elsewhere = |logs: &Vec<f64>| total(logs) - if logs.len() > 1 { logs[round] } else { 0.0 };
    let (best, held_out) = (highest(logs.iter().map(total)), highest(logs.iter().map(elsewhere)));
    logs[best][round].midpoint(logs[held_out][round])
}

fn highest(figures: impl Iterator<Item = f64>) -> usize {
    let highest = figures.enumerate().max_by(|one, other| one.1.total_cmp(&other.1));
    highest.map_or(0, |(index, _)| index)
}
