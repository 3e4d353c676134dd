//! Throughput against size, from sizes that ran in the same rounds.

use std::collections::BTreeSet;

use crate::{Estimate, Row};

/// A size is good enough if it reaches this share of the peak.
pub const CUT_OFF: f64 = 0.95;

/// The curve has been seen to flatten only if a size this far below the largest is good enough.
const FLAT_FROM: f64 = 0.75;

/// Each round is compared only with itself, so a machine that drifts does not bend the curve.
#[derive(Clone, Debug)]
pub struct Curve {
    /// Rising.
    sizes: Vec<u32>,
    /// The logarithm of the throughput, by size and then by round.
    logs: Vec<Vec<f64>>,
    /// The logarithm of the peak in each round.
    peaks: Vec<f64>,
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
        let is_sound =
            |logs: &Vec<f64>| logs.len() == rounds && logs.iter().all(|it| it.is_finite());
        let peaks = || (0..rounds).map(|round| peak_in(&logs, round)).collect();
        let peaks = logs.iter().all(is_sound).then(peaks)?;
        Some(Self { sizes, logs, peaks })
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

    /// The size that did best over all the rounds.
    pub fn best(&self) -> u32 {
        self.sizes[highest(self.logs.iter().map(|logs| logs.iter().sum()))]
    }

    /// Requests a second.
    pub fn peak(&self) -> Estimate {
        Estimate::geometric_mean(self.peaks.iter().map(|log| log.exp())).expect("it has a round")
    }

    /// `None` for a size that was not measured.
    pub fn share(&self, size: u32) -> Option<Estimate> {
        let logs = &self.logs[self.sizes.binary_search(&size).ok()?];
        let shares = logs.iter().zip(&self.peaks).map(|(log, peak)| (log - peak).exp());
        Some(Estimate::geometric_mean(shares)?.map(|share| share.min(1.0)))
    }

    /// The smallest size within 5% of the peak.
    pub fn knee(&self) -> u32 {
        self.smallest_good(0, |share| Some(share.value))
    }

    /// From the smallest size that may be within 5% of the peak to the smallest that clearly is.
    pub fn knee_range(&self) -> Option<[u32; 2]> {
        let knee = self.knee();
        let may_be = self.smallest_good(0, |share| share.high);
        (self.peaks.len() > 1).then(|| [may_be, self.smallest_good(knee, |share| share.low)])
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
        f64::from(self.knee()) > FLAT_FROM * f64::from(largest) && !has_fallen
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
