//! The one estimator: a figure is taken over all rounds, and its error comes from the jackknife.
//!
//! The jackknife takes the figure again without each round in turn, and sees how far it moves.
//! That works for a percentile of merged histograms and for a ratio of two figures, so the number
//! that is shown is the number that is judged. For a plain mean it gives Student's interval.

use std::collections::BTreeMap;

use crate::{Estimate, Sample};

pub(crate) type ByRound = BTreeMap<u32, f64>;

#[derive(Clone, Debug)]
pub(crate) struct Figure {
    pub value: f64,
    /// From each round alone.
    pub each: ByRound,
    /// From all rounds but this one.
    pub without: ByRound,
}

impl Figure {
    /// `None` if there are no rounds.
    pub fn sum(each: ByRound) -> Option<Self> {
        let value = each.values().copied().reduce(|sum, next| sum + next)?;
        let without = each.iter().map(|(&round, own)| (round, value - own)).collect();
        Some(Self { value, each, without })
    }

    pub fn mean(each: ByRound) -> Option<Self> {
        let (rounds, mut figure) = (each.len() as f64, Self::sum(each)?);
        figure.value /= rounds;
        figure.without.values_mut().for_each(|sum| *sum /= rounds - 1.0);
        Some(figure)
    }

    /// With an error that is this many times as large, in every figure that is made from it too.
    pub fn widened(mut self, factor: f64) -> Self {
        let value = self.value;
        let widen = |without: &mut f64| *without = (value + (*without - value) * factor).max(0.0);
        self.without.values_mut().for_each(widen);
        self
    }

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        self.join(self, |value, _| change(value))
    }

    /// Pairs the two by round. Leaving out a round that one of them lacks does not change that one.
    pub fn join(&self, other: &Self, join: impl Fn(f64, f64) -> f64) -> Self {
        let both = |(&round, &own)| Some((round, join(own, *other.each.get(&round)?)));
        let without = |of: &Self, round| of.without.get(&round).copied().unwrap_or(of.value);
        let rounds = self.without.keys().chain(other.without.keys());
        Self {
            value: join(self.value, other.value),
            each: self.each.iter().filter_map(both).collect(),
            without: rounds.map(|&it| (it, join(without(self, it), without(other, it)))).collect(),
        }
    }

    /// `None` if it is not finite, over all rounds or in any one.
    pub fn sample(&self) -> Option<Sample> {
        if !self.each.values().chain([&self.value]).all(|value| value.is_finite()) {
            return None;
        }
        let (freedom, count) = (self.each.len().saturating_sub(1), self.without.len() as f64);
        let middle = self.without.values().sum::<f64>() / count;
        let squares: f64 = self.without.values().map(|value| (value - middle).powi(2)).sum();
        let variance = if freedom == 0 { 0.0 } else { squares * (count - 1.0) / count };
        Some(Sample { mean: self.value, standard_error: variance.sqrt(), freedom: freedom as f64 })
    }

    /// For a figure that cannot be negative.
    pub fn estimate(&self) -> Option<Estimate> {
        Some(self.sample()?.estimate().map(|figure| figure.max(0.0)))
    }

    /// With an interval on logarithms, as suits ratios and times. `None` if a round had no logarithm.
    pub fn log_estimate(&self) -> Option<Estimate> {
        let estimate = self.map(f64::ln).sample()?.estimate().map(f64::exp);
        Some(Estimate { value: self.value, ..estimate })
    }

    /// With the least and the greatest round in place of an interval.
    pub fn range(&self) -> Option<Estimate> {
        let values = || self.each.values().copied().chain([self.value]);
        let (low, high) = (values().reduce(f64::min), values().reduce(f64::max));
        values().all(|value| !value.is_nan()).then_some(Estimate { value: self.value, low, high })
    }
}
