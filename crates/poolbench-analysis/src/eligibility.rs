//! The one rule for who may be ranked. Standings, duels, `compare` and sweeps all ask it.

use poolbench_spec::Metric;

use crate::{Row, Trouble};

/// With more failures than this, a p99 may be only the time that it takes to fail.
const MOST_FAILED_SHARE: f64 = 0.01;

/// How a row takes part in a ranking by one metric, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Eligibility {
    Full,
    /// By throughput it comes after the fair pools. By latency it is not ranked.
    Starved,
    /// It failed requests or had a growing backlog, or its figure was cut off.
    /// Its latency is not ranked.
    FellBehind,
    /// It is not ok, its requests did not do their work, or it lacks the figure.
    Unranked,
    Reference,
}

impl Row {
    pub fn eligibility(&self, metric: Metric) -> Eligibility {
        if self.role.is_reference() {
            Eligibility::Reference
        } else if !self.did_work() || self.figure(metric).is_none() {
            Eligibility::Unranked
        } else if !metric.more_is_better() && (self.fell_behind() || self.is_lower_bound(metric)) {
            Eligibility::FellBehind
        } else if self.starved {
            Eligibility::Starved
        } else {
            Eligibility::Full
        }
    }

    pub fn is_ranked_by(&self, metric: Metric) -> bool {
        match self.eligibility(metric) {
            Eligibility::Full => true,
            Eligibility::Starved => metric.more_is_better(),
            Eligibility::FellBehind | Eligibility::Unranked | Eligibility::Reference => false,
        }
    }

    /// Why its figures say nothing of its speed.
    pub fn flaw(&self) -> Option<&Trouble> {
        self.troubles.iter().find(|trouble| trouble.voids_figures())
    }

    pub fn did_work(&self) -> bool {
        self.flaw().is_none()
    }

    /// Whether each round has a throughput with a logarithm, as `compare` and sweeps need.
    pub(crate) fn served_in_every_round(&self) -> bool {
        !self.rounds.is_empty() && self.rounds.iter().all(|round| round.per_second > Some(0.0))
    }

    pub(crate) fn fell_behind(&self) -> bool {
        self.backlog_growing || self.fails_often()
    }

    pub fn fails_often(&self) -> bool {
        self.failed_share().is_some_and(|share| share > MOST_FAILED_SHARE)
    }
}

/// The rows that are ranked by `metric`, best first.
pub(crate) fn ranking(rows: &[Row], metric: Metric) -> Vec<&Row> {
    let sign = if metric.more_is_better() { -1.0 } else { 1.0 };
    let ranked = rows.iter().filter(|row| row.is_ranked_by(metric));
    let mut ranked: Vec<_> =
        ranked.filter_map(|row| Some((row, sign * row.estimate(metric)?.value))).collect();
    ranked
        .sort_by(|one, other| one.0.starved.cmp(&other.0.starved).then(one.1.total_cmp(&other.1)));
    ranked.into_iter().map(|(row, _)| row).collect()
}
