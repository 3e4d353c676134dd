//! A row's histograms, and the figures that are read from them.

use std::sync::OnceLock;

use poolbench_spec::Latencies;
use serde::Serialize;

use crate::figure::Figure;

/// Nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Percentiles {
    pub mean: f64,
    pub p50: u64,
    pub p99: u64,
    pub p999: u64,
    pub max: u64,
}

impl Percentiles {
    pub fn of(times: &Latencies) -> Option<Self> {
        Some(Self {
            mean: times.mean_ns()?,
            p50: times.quantile_ns(0.5)?,
            p99: times.quantile_ns(0.99)?,
            p999: times.quantile_ns(0.999)?,
            max: times.max_ns()?,
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Statistic {
    Mean,
    P50,
    P99,
    P999,
    Max,
}

impl Statistic {
    fn share(self) -> Option<f64> {
        match self {
            Self::P50 => Some(0.5),
            Self::P99 => Some(0.99),
            Self::P999 => Some(0.999),
            Self::Mean | Self::Max => None,
        }
    }

    fn of(self, times: &Latencies) -> Option<f64> {
        match self {
            Self::Mean => times.mean_ns(),
            Self::P50 | Self::P99 | Self::P999 => Some(times.quantile_ns(self.share()?)? as f64),
            Self::Max => Some(times.max_ns()? as f64),
        }
    }

    /// One round among many moves a percentile by less than a bucket, and the jackknife must
    /// still see that. So this places it within its bucket.
    fn finely_of(self, times: &Latencies) -> Option<f64> {
        let Some(share) = self.share() else { return self.of(times) };
        let histogram = times.histogram();
        let bucket = histogram.lowest_equivalent(times.quantile_ns(share)?);
        let inside = histogram.count_at(bucket) as f64;
        let below = histogram.count_between(0, bucket) as f64 - inside;
        let part = ((share * times.count() as f64 - below) / inside.max(1.0)).clamp(0.0, 1.0);
        Some(bucket as f64 + part * histogram.equivalent_range(bucket) as f64)
    }
}

/// One kind of time, in each round that recorded any.
#[derive(Clone, Debug)]
pub struct Times {
    pub merged: Latencies,
    rounds: Vec<(u32, Latencies)>,
    /// By statistic. Each takes many merges, and most are never asked for.
    figures: [OnceLock<Option<Figure>>; 5],
}

impl Times {
    pub(crate) fn new<'a>(rounds: impl Iterator<Item = (u32, &'a Latencies)>) -> Self {
        let recorded = rounds.filter(|(_, times)| times.count() > 0);
        let rounds: Vec<_> = recorded.map(|(round, times)| (round, times.clone())).collect();
        let mut merged = Latencies::default();
        rounds.iter().for_each(|(_, times)| merged.merge(times));
        Self { merged, rounds, figures: Default::default() }
    }

    pub(crate) fn figure(&self, statistic: Statistic) -> Option<Figure> {
        self.figures[statistic as usize].get_or_init(|| self.jackknife(statistic)).clone()
    }

    /// How far above this percentile the true one may lie for lack of requests alone, as a share
    /// of it. The jackknife cannot see a tail that no round has reached.
    pub(crate) fn sampling_margin(&self, share: f64) -> Option<f64> {
        /// Standard deviations of the binomial count of requests above the percentile.
        const DEVIATIONS: f64 = 1.96;
        let count = self.merged.count() as f64;
        let top = share + DEVIATIONS * (share * (1.0 - share) / count).sqrt();
        let at = |share| Some(self.merged.quantile_ns(share)? as f64);
        Some(if top < 1.0 - count.recip() { at(top)? / at(share)? - 1.0 } else { f64::INFINITY })
    }

    fn jackknife(&self, statistic: Statistic) -> Option<Figure> {
        let each = self.rounds.iter().filter_map(|(round, own)| Some((*round, statistic.of(own)?)));
        let without = (self.rounds.iter().zip(self.others()))
            .filter_map(|((round, _), others)| Some((*round, statistic.finely_of(&others)?)));
        let value = statistic.of(&self.merged)?;
        Some(Figure { value, each: each.collect(), without: without.collect() })
    }

    /// For each round, all the others merged.
    fn others(&self) -> Vec<Latencies> {
        let (mut others, mut earlier) = (Vec::new(), Latencies::default());
        for (_, own) in &self.rounds {
            others.push(earlier.clone());
            earlier.merge(own);
        }
        let mut later = Latencies::default();
        for (others, (_, own)) in others.iter_mut().zip(&self.rounds).rev() {
            others.merge(&later);
            later.merge(own);
        }
        others
    }
}
