//! The verdict on each claim, by the rule that its file gives.

use indexmap::IndexSet;
use poolbench_spec::{
    Benchmark, Claim, ClaimOrigin, Metric, Over, Params, Point, Quantity, Reproduction, RunResult,
    Status,
};
use serde::Serialize;

use crate::figure::Figure;
use crate::ratio::quotient;
use crate::{Estimate, Row, Summary};

/// One round gives a ratio no interval, so it has to clear its bound by this factor.
const MARGIN_OF_ONE_ROUND: f64 = 2.0;

/// In rising order of weight: a claim takes the weightiest verdict of its comparisons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClaimVerdict {
    Holds,
    Inconclusive,
    NotRun,
    Differs,
}

/// Why a claim is inconclusive, or was not run.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    ScenarioAbsent,
    PoolAbsent {
        pool: String,
    },
    Unsupported {
        pool: String,
        reason: Option<String>,
    },
    /// It crashed, hung, was invalid or met errors that nobody planned.
    RanBadly {
        pool: String,
        cause: Option<String>,
    },
    NoFigure {
        pool: String,
    },
    SpansTheBound,
    OneRoundTooClose {
        margin: f64,
    },
    /// `--set` changed these keys.
    Changed(Vec<String>),
    /// This parameter of ours decides the outcome.
    Echoes(String),
}

impl Doubt {
    fn verdict(&self) -> ClaimVerdict {
        let is_absent = matches!(
            self,
            Self::ScenarioAbsent | Self::PoolAbsent { .. } | Self::Unsupported { .. }
        );
        if is_absent { ClaimVerdict::NotRun } else { ClaimVerdict::Inconclusive }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JudgedClaim {
    pub benchmark: String,
    pub claim: String,
    pub published: String,
    pub origin: ClaimOrigin,
    pub verdict: ClaimVerdict,
    pub comparisons: Vec<ClaimComparison>,
    /// Those of its pools that starved clients, which flatters their figures.
    pub starved: Vec<String>,
    #[serde(skip)]
    pub doubt: Option<Doubt>,
    #[serde(skip)]
    pub rule: Claim,
    /// The first of its points, as an index into [`RunResult::points`].
    #[serde(skip)]
    pub point: Option<usize>,
}

/// The rule, for one pool at one point.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClaimComparison {
    pub pool: String,
    /// The pool whose figure divides it.
    pub over: Option<String>,
    pub params: Params,
    /// A ratio has its 95% interval; anything else, its least and greatest round.
    pub estimate: Option<Estimate>,
    pub verdict: ClaimVerdict,
    #[serde(skip)]
    doubt: Option<Doubt>,
    /// The point and the pool of each side, if the estimate is a ratio with an interval.
    #[serde(skip)]
    pub(crate) paired_rows: Option<[(usize, String); 2]>,
}

impl JudgedClaim {
    pub(crate) fn all(asked: &Reproduction, result: &RunResult, summary: &Summary) -> Vec<Self> {
        let judges = asked.benchmarks.iter().flat_map(|benchmark| {
            benchmark.claims.iter().map(move |claim| Judge { result, summary, benchmark, claim })
        });
        judges.map(|judge| judge.judge(&asked.changed)).collect()
    }

    pub(crate) fn has_figures(&self) -> bool {
        self.comparisons.iter().any(|comparison| comparison.estimate.is_some())
    }
}

/// The points of one of a benchmark's scenarios that agree with `at`, with their indices.
pub fn points_at<'a>(
    result: &'a RunResult,
    benchmark: &Benchmark,
    scenario: &str,
    at: &Params,
) -> Vec<(usize, &'a Point)> {
    let name = benchmark.point_name(scenario);
    let agrees = |point: &Point| at.iter().all(|(key, value)| point.params.get(key) == Some(value));
    result.points.iter().enumerate().filter(|(_, it)| it.name == name && agrees(it)).collect()
}

/// An ok row's figure, with its least and greatest round.
pub fn claim_figure(row: &Row, metric: Metric) -> Option<Estimate> {
    for_one_round(row, metric).filter(|_| row.is_ok())?.range()
}

/// A claim's bound on a count is for one round, however many were run.
fn for_one_round(row: &Row, metric: Metric) -> Option<Figure> {
    let figure = row.figure(metric)?;
    if metric.quantity() == Quantity::Requests { Figure::mean(figure.each) } else { Some(figure) }
}

struct Judge<'a> {
    result: &'a RunResult,
    summary: &'a Summary,
    benchmark: &'a Benchmark,
    claim: &'a Claim,
}

impl Judge<'_> {
    fn judge(&self, changed: &[String]) -> JudgedClaim {
        let Self { benchmark, claim, .. } = *self;
        let points = self.points(&claim.at);
        let comparisons: Vec<ClaimComparison> =
            points.iter().flat_map(|(_, point)| self.comparisons(&point.params)).collect();
        let (mut verdict, mut doubt) = match comparisons.iter().rev().max_by_key(|it| it.verdict) {
            Some(weightiest) => (weightiest.verdict, weightiest.doubt.clone()),
            None => (ClaimVerdict::NotRun, Some(Doubt::ScenarioAbsent)),
        };
        let changed = (!changed.is_empty()).then(|| Doubt::Changed(changed.into()));
        if let Some(overriding) = changed.or(claim.echoes.clone().map(Doubt::Echoes))
            && verdict != ClaimVerdict::NotRun
        {
            (verdict, doubt) = (overriding.verdict(), Some(overriding));
        }
        JudgedClaim {
            benchmark: benchmark.name.clone(),
            claim: claim.claim.clone(),
            published: claim.published.clone(),
            origin: claim.origin,
            verdict,
            starved: self.starved(&comparisons),
            comparisons,
            doubt,
            rule: claim.clone(),
            point: points.first().map(|&(index, _)| index),
        }
    }

    fn points(&self, at: &Params) -> Vec<(usize, &Point)> {
        points_at(self.result, self.benchmark, &self.claim.scenario, at)
    }

    fn row(&self, params: &Params, pool: &str) -> Option<&Row> {
        self.summary.row(self.points(params).first()?.0, pool)
    }

    fn starved(&self, comparisons: &[ClaimComparison]) -> Vec<String> {
        let rows = comparisons.iter().flat_map(|it| {
            [&it.pool].into_iter().chain(&it.over).filter_map(|pool| self.row(&it.params, pool))
        });
        let pools: IndexSet<_> = rows.filter(|row| row.starved).map(|row| &row.id.pool).collect();
        pools.into_iter().cloned().collect()
    }

    fn comparisons(&self, params: &Params) -> Vec<ClaimComparison> {
        let against = |pool: &String| match &self.claim.over {
            None => vec![self.compare(params, pool, None)],
            Some(over) if over.pools.is_empty() => {
                vec![self.compare(params, pool, Some((pool, over)))]
            }
            Some(over) => {
                let each = over.pools.iter();
                each.map(|divisor| self.compare(params, pool, Some((divisor, over)))).collect()
            }
        };
        self.claim.pools.iter().flat_map(against).collect()
    }

    fn compare(&self, params: &Params, pool: &str, over: Option<(&str, &Over)>) -> ClaimComparison {
        let found = self.estimate(params, pool, over);
        let decided = found.clone().and_then(|estimate| decide(self.claim, estimate));
        let paired_rows =
            over.filter(|_| self.claim.gap_to.is_none()).and_then(|(divisor, over)| {
                let rows = [self.row(params, pool)?, self.row(&moved(params, over), divisor)?];
                let is_positive =
                    found.as_ref().is_ok_and(|it| it.low > Some(0.0) && it.margin().is_some());
                is_positive.then(|| rows.map(|row| (row.point, row.id.pool.clone())))
            });
        ClaimComparison {
            paired_rows,
            pool: pool.into(),
            over: over.map(|(divisor, _)| divisor.into()),
            params: params.clone(),
            estimate: found.ok(),
            verdict: decided.as_ref().map_or_else(Doubt::verdict, |&verdict| verdict),
            doubt: decided.err(),
        }
    }

    fn estimate(
        &self,
        params: &Params,
        pool: &str,
        over: Option<(&str, &Over)>,
    ) -> Result<Estimate, Doubt> {
        let metric = self.claim.figure;
        let own = self.figure(params, pool, metric)?;
        let estimate = match over {
            None => own.range(),
            Some((divisor, over)) => {
                let there = moved(params, over);
                let below = self.figure(&there, divisor, over.figure.unwrap_or(metric))?;
                let divided = |above: &Figure| above.join(&below, |above, below| above / below);
                match &self.claim.gap_to {
                    // A figure of 0, or one that never came, has no logarithm.
                    None => quotient(&own, &below, metric).or_else(|| divided(&own).range()),
                    Some(leader) => {
                        let whole_gap = divided(&self.figure(params, leader, metric)?);
                        divided(&own).join(&whole_gap, f64::log).range()
                    }
                }
            }
        };
        estimate.ok_or_else(|| Doubt::NoFigure { pool: pool.into() })
    }

    /// Requests that fail can be very fast, so errors that nobody planned void a row too.
    fn figure(&self, params: &Params, pool: &str, metric: Metric) -> Result<Figure, Doubt> {
        let (row, pool) = (self.row(params, pool), pool.to_owned());
        let Some(row) = row else { return Err(Doubt::PoolAbsent { pool }) };
        let expects_errors = !self.result.points[row.point].scenario.faults.is_empty();
        let error = row.failures.iter().find(|it| it.code != "timeout" && !expects_errors);
        match (row.status, error) {
            (Status::Ok, None) => for_one_round(row, metric).ok_or(Doubt::NoFigure { pool }),
            (Status::Ok, Some(it)) => {
                Err(Doubt::RanBadly { pool, cause: Some(it.message.clone()) })
            }
            (Status::Unsupported, _) => {
                Err(Doubt::Unsupported { pool, reason: row.reason.clone() })
            }
            (Status::Invalid | Status::Hung | Status::Crashed, _) => {
                Err(Doubt::RanBadly { pool, cause: row.reason.clone() })
            }
        }
    }
}

/// Where the divisor's figure is taken.
fn moved(params: &Params, over: &Over) -> Params {
    params.clone().into_iter().chain(over.at.clone()).collect()
}

fn decide(claim: &Claim, estimate: Estimate) -> Result<ClaimVerdict, Doubt> {
    let least = claim.at_least.map_or(f64::NEG_INFINITY, |bound| bound.value());
    let most = claim.at_most.map_or(f64::INFINITY, |bound| bound.value());
    let assumed = (estimate.value / MARGIN_OF_ONE_ROUND, estimate.value * MARGIN_OF_ONE_ROUND);
    let (low, high) = estimate.interval().unwrap_or(assumed);
    if least <= low && high <= most {
        Ok(ClaimVerdict::Holds)
    } else if high < least || low > most {
        Ok(ClaimVerdict::Differs)
    } else if estimate.interval().is_some() {
        Err(Doubt::SpansTheBound)
    } else {
        Err(Doubt::OneRoundTooClose { margin: MARGIN_OF_ONE_ROUND })
    }
}
