//! One row against another, round by round.

use serde::Serialize;

use crate::{Estimate, Round, Row, RowId, Sample, Unit};

/// A figure that each round has, and that pools can be compared by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    PerSecond,
    LatencyMean,
    LatencyP50,
    LatencyP99,
    AcquireMean,
    AcquireP99,
    AcquireMax,
}

impl Metric {
    pub fn of(self, round: &Round) -> Option<f64> {
        match self {
            Self::PerSecond => round.per_second,
            Self::LatencyMean => round.latency_ns.map(|times| times.mean),
            Self::LatencyP50 => round.latency_ns.map(|times| times.p50 as f64),
            Self::LatencyP99 => round.latency_ns.map(|times| times.p99 as f64),
            Self::AcquireMean => round.acquire_ns.map(|times| times.mean),
            Self::AcquireP99 => round.acquire_ns.map(|times| times.p99 as f64),
            Self::AcquireMax => round.acquire_ns.map(|times| times.max as f64),
        }
    }

    /// The figure over all of a row's rounds, as its table shows it.
    pub fn overall(self, row: &Row) -> Option<f64> {
        let Row { acquire_ns, latency_ns, .. } = *row;
        let per_second = row.per_second.map(|rate| rate.value);
        self.of(&Round { round: 0, per_second, acquire_ns, latency_ns })
    }

    pub fn more_is_better(self) -> bool {
        self == Self::PerSecond
    }

    pub fn unit(self) -> Unit {
        if self == Self::PerSecond { Unit::PerSecond } else { Unit::Nanos }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::PerSecond => "throughput",
            Self::LatencyMean => "mean latency",
            Self::LatencyP50 => "median latency",
            Self::LatencyP99 => "p99 latency",
            Self::AcquireMean => "mean wait",
            Self::AcquireP99 => "p99 wait",
            Self::AcquireMax => "longest wait",
        }
    }

    /// A ratio is never known better than to this factor. Rounds can agree only because they
    /// share a histogram's bucket, or because the window's edge cuts off the same request.
    pub(crate) fn resolution(self) -> f64 {
        match self {
            Self::LatencyP50 | Self::LatencyP99 | Self::AcquireP99 => 1.01,
            _ => 1.002,
        }
    }

    /// The figures of the rounds that both rows have.
    pub(crate) fn pairs(self, row: &Row, against: &Row) -> Vec<(f64, f64)> {
        let pair = |round: &Round| self.of(round).zip(self.of(against.round(round.round)?));
        row.rounds.iter().filter_map(pair).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Difference {
    Better,
    Worse,
    NoClearDifference,
    /// One round says nothing of the noise.
    TooFewRounds,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Ratio {
    pub metric: Metric,
    /// `None` if the divisor is zero. It has no interval if either side was zero in any round.
    pub ratio: Option<Estimate>,
    pub verdict: Difference,
    /// How many rounds both rows have.
    pub rounds: usize,
}

impl Ratio {
    /// `row` divided by `against`. `None` if no round measured both.
    pub fn between(row: &Row, against: &Row, metric: Metric) -> Option<Self> {
        let pairs = metric.pairs(row, against);
        let (ratio, gap) = if pairs.iter().all(|&(above, below)| above > 0.0 && below > 0.0) {
            let found = Estimate::geometric_mean(pairs.iter().map(|(above, below)| above / below))?;
            let ratio = Estimate {
                low: found.low.map(|low| low.min(found.value / metric.resolution())),
                high: found.high.map(|high| high.max(found.value * metric.resolution())),
                ..found
            };
            (Some(ratio), ratio.map(f64::ln))
        } else {
            // Zero has no logarithm, so the verdict comes from the differences.
            let (above, below): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
            let ratio = above.iter().sum::<f64>() / below.iter().sum::<f64>();
            let gap = Sample::of(pairs.iter().map(|(above, below)| above - below))?;
            (ratio.is_finite().then(|| Estimate::bare(ratio)), gap.estimate())
        };
        let verdict = match gap.interval() {
            None => Difference::TooFewRounds,
            Some((low, high)) if low <= 0.0 && high >= 0.0 => Difference::NoClearDifference,
            Some((low, _)) if (low > 0.0) == metric.more_is_better() => Difference::Better,
            Some(_) => Difference::Worse,
        };
        Some(Self { metric, ratio, verdict, rounds: pairs.len() })
    }
}

/// An entry of the summary's `ratios`: `pool` divided by `against`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PairedRatio {
    #[serde(flatten)]
    pub id: RowId,
    pub against: String,
    #[serde(flatten)]
    pub ratio: Ratio,
}

impl PairedRatio {
    /// Each pair of the sound rows of one point, once.
    pub(crate) fn all(rows: &[Row], metric: Metric) -> Vec<Self> {
        let sound: Vec<&Row> = rows.iter().filter(|row| row.is_ok()).collect();
        let pairs = sound
            .iter()
            .enumerate()
            .flat_map(|(index, row)| sound[index + 1..].iter().map(move |against| (row, against)));
        let paired = pairs.filter_map(|(row, against)| {
            let ratio = Ratio::between(row, against, metric)?;
            Some(Self { id: row.id.clone(), against: against.id.pool.clone(), ratio })
        });
        paired.collect()
    }
}
