//! The verdict on each published claim, by the rule that its file gives.

mod figure;
mod wording;

use poolbench_spec::{
    Benchmark, Claim, Figure, Over, Params, Point, Reproduction, RunResult, Status,
};
use serde::Serialize;

pub use figure::{figure_unit, measured_figure};

use self::figure::{Rounds, by_round, spread};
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

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JudgedClaim {
    pub benchmark: String,
    pub claim: String,
    pub published: String,
    /// `None` if nothing was measured.
    pub measured: Option<String>,
    pub verdict: ClaimVerdict,
    /// The pass rule, in words.
    pub rule: String,
    /// Why it is inconclusive or was not run.
    pub reason: Option<String>,
    /// What would run it, if it was not run.
    pub command: Option<String>,
    /// `no-op`, `simulated`, or a real server's version; `None` if its scenario did not run.
    pub database: Option<String>,
    pub comparisons: Vec<ClaimComparison>,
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
    reason: Option<String>,
}

impl JudgedClaim {
    pub(crate) fn all(asked: &Reproduction, result: &RunResult, summary: &Summary) -> Vec<Self> {
        let judges = asked.benchmarks.iter().flat_map(|benchmark| {
            benchmark.claims.iter().map(move |claim| Judge { result, summary, benchmark, claim })
        });
        judges.map(|judge| judge.judge(&asked.changed)).collect()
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

/// A verdict that no figure could decide, and its reason.
type Undecided = (ClaimVerdict, String);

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
        let (mut verdict, mut reason) = match comparisons.iter().rev().max_by_key(|it| it.verdict) {
            Some(weightiest) => (weightiest.verdict, weightiest.reason.clone()),
            None => (ClaimVerdict::NotRun, Some("its scenario did not run".into())),
        };
        if let Some(doubt) = wording::doubt(claim, changed)
            && verdict != ClaimVerdict::NotRun
        {
            (verdict, reason) = (ClaimVerdict::Inconclusive, Some(doubt));
        }
        JudgedClaim {
            benchmark: benchmark.name.clone(),
            claim: claim.claim.clone(),
            published: claim.published.clone(),
            measured: wording::measured(claim, &comparisons),
            verdict,
            rule: wording::rule(claim),
            reason,
            command: (verdict == ClaimVerdict::NotRun).then(|| wording::command(benchmark, claim)),
            database: points.first().map(|(_, point)| wording::database(point)),
            comparisons,
        }
    }

    fn points(&self, at: &Params) -> Vec<(usize, &Point)> {
        points_at(self.result, self.benchmark, &self.claim.scenario, at)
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
        let (verdict, reason) = match &found {
            Ok(estimate) => decide(self.claim, *estimate),
            Err((verdict, reason)) => (*verdict, Some(reason.clone())),
        };
        ClaimComparison {
            pool: pool.into(),
            over: over.map(|(divisor, _)| divisor.into()),
            params: params.clone(),
            estimate: found.ok(),
            verdict,
            reason,
        }
    }

    fn estimate(
        &self,
        params: &Params,
        pool: &str,
        over: Option<(&str, &Over)>,
    ) -> Result<Estimate, Undecided> {
        let figure = self.claim.figure;
        let own = self.rounds(params, pool, figure)?;
        let estimate = match over {
            None => spread(own.into_values()),
            Some((divisor, over)) => {
                let mut there = params.clone();
                there.extend(over.at.clone());
                let below = self.rounds(&there, divisor, over.figure.unwrap_or(figure))?;
                let ratios = paired(&own, &below, |own, below| own / below);
                match &self.claim.gap_to {
                    // A figure of 0, or one that never came, has no logarithm.
                    None => Estimate::geometric_mean(ratios.values().copied())
                        .or_else(|| spread(ratios.into_values())),
                    Some(leader) => {
                        let leader = self.rounds(params, leader, figure)?;
                        let gaps = paired(&leader, &below, |leader, below| leader / below);
                        spread(paired(&ratios, &gaps, f64::log).into_values())
                    }
                }
            }
        };
        estimate
            .ok_or_else(|| (ClaimVerdict::Inconclusive, format!("`{pool}` gave no such figure")))
    }

    fn rounds(&self, params: &Params, pool: &str, figure: Figure) -> Result<Rounds, Undecided> {
        let row = self.points(params).first().and_then(|&(point, _)| self.summary.row(point, pool));
        let row = row.ok_or_else(|| (ClaimVerdict::NotRun, format!("`{pool}` did not run")))?;
        self.vouch_for(row)?;
        Ok(by_round(self.result, row, figure))
    }

    /// Requests that fail can be very fast, so errors that nobody planned spoil a row too.
    fn vouch_for(&self, row: &Row) -> Result<(), Undecided> {
        let expects_errors = !self.result.points[row.point].scenario.faults.is_empty();
        let error = row.failures.iter().find(|it| it.code != "timeout" && !expects_errors);
        let (verdict, cause) = match (row.status, error) {
            (Status::Ok, None) => return Ok(()),
            (Status::Ok, Some(error)) => (ClaimVerdict::Inconclusive, Some(&error.message)),
            (Status::Unsupported, _) => (ClaimVerdict::NotRun, row.reason.as_ref()),
            _ => (ClaimVerdict::Inconclusive, row.reason.as_ref()),
        };
        let cause = cause.map_or("", String::as_str);
        Err((verdict, format!("`{}` did not run soundly: {cause}", row.id.pool)))
    }
}

fn paired(one: &Rounds, other: &Rounds, join: fn(f64, f64) -> f64) -> Rounds {
    one.iter().filter_map(|(&round, &own)| Some((round, join(own, *other.get(&round)?)))).collect()
}

fn decide(claim: &Claim, estimate: Estimate) -> (ClaimVerdict, Option<String>) {
    let least = claim.at_least.map_or(f64::NEG_INFINITY, |bound| bound.value());
    let most = claim.at_most.map_or(f64::INFINITY, |bound| bound.value());
    let assumed = (estimate.value / MARGIN_OF_ONE_ROUND, estimate.value * MARGIN_OF_ONE_ROUND);
    let (low, high) = estimate.interval().unwrap_or(assumed);
    if least <= low && high <= most {
        (ClaimVerdict::Holds, None)
    } else if high < least || low > most {
        (ClaimVerdict::Differs, None)
    } else {
        let reason = match estimate.interval() {
            Some(_) => "the rounds leave room on both sides of the bound".into(),
            None => format!("one round is within {MARGIN_OF_ONE_ROUND}× of the bound"),
        };
        (ClaimVerdict::Inconclusive, Some(reason))
    }
}
