//! Whether a change of speed is past the threshold, and more than noise.

use poolbench_spec::{MAX_ROUNDS, Metric};
use serde::Serialize;

use super::{Change, ChangeReason, Compared, Gate};
use crate::ratio::resolution;
use crate::{CONFIDENCE, Estimate, Row, Sample};

/// One row, as it was and as it is.
pub(super) type Pair<'a> = (&'a Row, &'a Row);

/// How often unchanged code may be called slower, over all the rows of a comparison.
const FALSE_ALARMS: f64 = (1.0 - CONFIDENCE) / 2.0;
/// What is advised when a single round says nothing of the noise.
const ROUNDS_TO_START_WITH: usize = 10;

/// Never more than a run accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "usize")]
pub enum RoundsNeeded {
    About(usize),
    /// Even the most rounds that a run accepts would not be enough.
    TooMany,
}

impl From<RoundsNeeded> for usize {
    fn from(needed: RoundsNeeded) -> Self {
        match needed {
            RoundsNeeded::About(rounds) => rounds,
            RoundsNeeded::TooMany => MAX_ROUNDS as Self,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Speed {
    pub metric: Metric,
    pub old: Option<f64>,
    pub new: Option<f64>,
    /// With anchors: their new speed over their old.
    pub drift: Option<f64>,
    /// New speed over old, and over `drift`. Below 1 is slower; for a latency, speed is its inverse.
    pub ratio: Estimate,
    /// The smallest loss of speed that these data could have confirmed.
    pub smallest_detectable: Option<f64>,
    /// For a row that is too noisy.
    pub rounds_needed: Option<RoundsNeeded>,
}

/// The test that each row of one comparison is put to.
pub(super) struct Test {
    /// As the logarithm of a ratio, and positive.
    threshold: f64,
    /// Each row's share of the false alarms, by Bonferroni's rule.
    tail: f64,
}

impl Test {
    pub fn new(gate: &Gate, rows: usize) -> Self {
        Self { threshold: -(1.0 - gate.threshold).ln(), tail: FALSE_ALARMS / rows.max(1) as f64 }
    }

    /// `change` is in the logarithm of speed.
    pub fn verdict(&self, change: Sample, metric: Metric) -> Change {
        let margin = |tail| Some(change.margin(tail)?.max(resolution(metric).ln()));
        // Passing needs every row to pass, so there the number of rows adds no risk.
        let Some((strict, plain)) = margin(self.tail).zip(margin(FALSE_ALARMS)) else {
            return Change::TooNoisy;
        };
        match change.mean {
            mean if mean < -self.threshold && mean + strict < 0.0 => Change::Slower,
            mean if mean - plain < -self.threshold => Change::TooNoisy,
            mean if mean - strict > 0.0 => Change::Faster,
            mean if mean + strict < 0.0 => Change::SlightlySlower,
            _ => Change::NoClearChange,
        }
    }

    pub fn judge(
        &self,
        (old, new): Pair,
        change: Option<Sample>,
        drift: Option<f64>,
        metric: Metric,
    ) -> Compared {
        let Some(change) = change else {
            return Compared::because(new, ChangeReason::NoFigure(metric));
        };
        let margin = change.margin(self.tail).map(|it| it.max(resolution(metric).ln()));
        let verdict = self.verdict(change, metric);
        let rounds = old.rounds.len().min(new.rounds.len());
        let speed = Speed {
            metric,
            old: old.estimate(metric).map(|figure| figure.value),
            new: new.estimate(metric).map(|figure| figure.value),
            drift,
            ratio: change.estimate().map(f64::exp),
            smallest_detectable: margin.map(|margin| 1.0 - (-margin).exp()),
            rounds_needed: (verdict == Change::TooNoisy)
                .then(|| self.rounds_needed(change, rounds)),
        };
        Compared { id: new.id.clone(), change: verdict, reason: None, speed: Some(speed) }
    }

    /// Enough to bring the margin to half the threshold, or else to halve it.
    fn rounds_needed(&self, change: Sample, rounds: usize) -> RoundsNeeded {
        let Some(margin) = change.margin(self.tail) else {
            return RoundsNeeded::About(ROUNDS_TO_START_WITH);
        };
        let target = margin.min(self.threshold) / 2.0;
        let suffices = |&more: &usize| {
            let standard_error = change.standard_error * (rounds as f64 / more as f64).sqrt();
            let freedom = change.freedom * (more - 1) as f64 / (rounds - 1).max(1) as f64;
            Sample { standard_error, freedom, ..change }.margin(self.tail) <= Some(target)
        };
        let choices =
            std::iter::successors(Some(rounds + 1), |&more| Some(more + more.div_ceil(10)));
        let mut allowed = choices.take_while(|&more| more <= MAX_ROUNDS as usize);
        allowed.find(suffices).map_or(RoundsNeeded::TooMany, RoundsNeeded::About)
    }
}

/// The logarithm of a row's speed over the geometric mean of `others`, paired by round. With
/// no others, it is that of the speed itself.
pub(super) fn log_speed(row: &Row, others: &[&Row], metric: Metric) -> Option<Sample> {
    let mut log = row.figure(metric)?.map(f64::ln);
    for other in others {
        log =
            log.join(&other.figure(metric)?, |log, theirs| log - theirs.ln() / others.len() as f64);
    }
    log.map(|log| if metric.more_is_better() { log } else { -log }).sample()
}
