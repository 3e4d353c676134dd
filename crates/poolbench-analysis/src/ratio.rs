//! One row's figure divided by another's, and whether that is more than noise.

use poolbench_spec::Metric;
use serde::Serialize;

use crate::figure::Figure;
use crate::{Estimate, Row, RowId};

/// A ratio is never known better than to this factor. Rounds can agree only because they share
/// a histogram's bucket, or because the window's edge cuts off the same request.
pub(crate) fn resolution(metric: Metric) -> f64 {
    use Metric::{AcquireP50, AcquireP99, AcquireP999, LatencyP50, LatencyP99, LatencyP999};
    let is_percentile = matches!(
        metric,
        AcquireP50 | AcquireP99 | AcquireP999 | LatencyP50 | LatencyP99 | LatencyP999
    );
    if is_percentile { 1.01 } else { 1.002 }
}

/// `None` if either was zero or infinite in some round.
pub(crate) fn quotient(above: &Figure, below: &Figure, metric: Metric) -> Option<Estimate> {
    let found = above.join(below, |above, below| above / below).log_estimate()?;
    Some(Estimate {
        low: found.low.map(|low| low.min(found.value / resolution(metric))),
        high: found.high.map(|high| high.max(found.value * resolution(metric))),
        ..found
    })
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
    /// The two rows' figures, as their tables show them.
    pub figures: [f64; 2],
    /// The first figure divided by the second; `None` if that is zero. It has no interval if
    /// either was zero in any round.
    pub ratio: Option<Estimate>,
    pub verdict: Difference,
    /// How many rounds both rows have.
    pub rounds: usize,
}

impl Ratio {
    /// `row` divided by `against`. `None` if either lacks the figure.
    pub fn between(row: &Row, against: &Row, metric: Metric) -> Option<Self> {
        let (above, below) = (row.figure(metric)?, against.figure(metric)?);
        let difference = above.join(&below, |above, below| above - below);
        let (ratio, gap) = match quotient(&above, &below, metric) {
            Some(ratio) => (Some(ratio), ratio.map(f64::ln)),
            // Zero has no logarithm, so the verdict comes from the difference.
            None => {
                let ratio = Some(above.value / below.value).filter(|ratio| ratio.is_finite());
                (ratio.map(Estimate::bare), difference.sample()?.estimate())
            }
        };
        let verdict = match gap.interval() {
            None => Difference::TooFewRounds,
            Some((low, high)) if low <= 0.0 && high >= 0.0 => Difference::NoClearDifference,
            Some((low, _)) if (low > 0.0) == metric.more_is_better() => Difference::Better,
            Some(_) => Difference::Worse,
        };
        let figures = [above.value, below.value];
        Some(Self { metric, figures, ratio, verdict, rounds: difference.each.len() })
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
    pub(crate) fn of(row: &Row, against: &Row, metric: Metric) -> Option<Self> {
        let ratio = Ratio::between(row, against, metric)?;
        Some(Self { id: row.id.clone(), against: against.id.pool.clone(), ratio })
    }

    /// Each pair of the ok rows of one point, once.
    pub(crate) fn all(rows: &[Row], metric: Metric) -> Vec<Self> {
        let rows: Vec<&Row> = rows.iter().filter(|row| row.is_ok()).collect();
        let pairs = (rows.iter().enumerate())
            .flat_map(|(index, row)| rows[index + 1..].iter().map(move |against| (row, against)));
        pairs.filter_map(|(row, against)| Self::of(row, against, metric)).collect()
    }
}
