//! Who won at one point, if anyone did, and what qualifies that.

use poolbench_spec::{BackendKind, Metric, Params, Point, Scenario, Status};
use serde::Serialize;

use crate::eligibility::ranking;
use crate::precision::FEWEST_ROUNDS;
use crate::{Difference, Duel, Eligibility, PairedRatio, Ratio, Row, SettingDifference, Trouble};

/// A tail that is longer by less than this is left to the table.
const NOTABLE_TAIL: f64 = 1.5;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Standing {
    pub scenario: String,
    pub params: Params,
    pub point: usize,
    pub backend: BackendKind,
    /// Throughput, unless the scenario sets the rate and some pool keeps up with it.
    pub metric: Metric,
    /// The fair pool with the best figure, which may be so by chance. A pool that starved
    /// clients leads only if all did.
    pub leader: Option<String>,
    /// The leader, if it starved nobody and is clearly better than every other ranked pool.
    pub winner: Option<String>,
    /// The other ranked pools, best first, with those that starved clients last.
    pub others: Vec<Placing>,
    pub starved: Vec<String>,
    /// Pools that did not keep up with a set rate that others did.
    pub fell_behind: Vec<String>,
    /// Pools whose row is not ok, or whose requests did not do their work.
    pub unranked: Vec<String>,
    pub different_settings: Vec<SettingDifference>,
    /// The longest p99 over the shortest, if throughput ranks the point and they differ notably.
    #[serde(skip)]
    pub tails: Option<PairedRatio>,
    /// Each pool's median time to recover from the faults, quickest first. `None` is never.
    #[serde(skip)]
    pub recoveries: Vec<(String, Option<u64>)>,
    #[serde(skip)]
    pub duels: Vec<Duel>,
    /// Whether any row says something of its pool, even that it failed.
    #[serde(skip)]
    pub(crate) is_answer: bool,
}

/// A pool against the leader.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Placing {
    pub pool: String,
    #[serde(flatten)]
    pub against_leader: Ratio,
    /// The most that the two can differ by, as a share, if they are equal to the precision asked
    /// for. If not, a tie only means that the run was too noisy to tell.
    pub equal_within: Option<f64>,
}

impl Standing {
    /// `rows` are those of the `index`th point.
    pub(crate) fn at(index: usize, point: &Point, rows: &[Row]) -> Self {
        let by_latency = sets_the_rate(&point.scenario)
            && rows.iter().any(|row| row.is_ranked_by(Metric::LatencyP99));
        let metric = if by_latency { Metric::LatencyP99 } else { Metric::PerSecond };
        let pools_that_are = |wanted: Eligibility| -> Vec<String> {
            let rows = rows.iter().filter(|row| row.eligibility(metric) == wanted);
            rows.map(|row| row.id.pool.clone()).collect()
        };
        let ranked = ranking(rows, metric);
        let placing = |row: &&Row| {
            let against_leader = Ratio::between(row, ranked[0], metric)?;
            let was_cut_short = point.adjustable.rounds && against_leader.rounds < FEWEST_ROUNDS;
            let equal_within = equal_within(against_leader, point.scenario.measure.precision())
                .filter(|_| !was_cut_short);
            Some(Placing { pool: row.id.pool.clone(), against_leader, equal_within })
        };
        let others: Vec<Placing> = ranked.iter().skip(1).filter_map(placing).collect();
        let competing: Vec<&Row> =
            rows.iter().filter(|row| row.eligibility(metric) < Eligibility::Unranked).collect();
        // A setting may be the reason that a pool is not ranked.
        let ran: Vec<&Row> =
            rows.iter().filter(|row| row.is_ok() && !row.role.is_reference()).collect();
        let different_settings = SettingDifference::all(&point.scenario, &ran);
        let has_won = |leader: &&&Row| {
            competing.len() > 1 && !leader.starved && others.iter().all(Placing::is_beaten)
        };
        Self {
            scenario: point.name.clone(),
            params: point.params.clone(),
            point: index,
            backend: point.scenario.backend.kind,
            metric,
            leader: ranked.first().map(|row| row.id.pool.clone()),
            winner: ranked.first().filter(has_won).map(|row| row.id.pool.clone()),
            others,
            starved: pools_that_are(Eligibility::Starved),
            fell_behind: pools_that_are(Eligibility::FellBehind),
            unranked: pools_that_are(Eligibility::Unranked),
            tails: tails(rows).filter(|_| !by_latency),
            recoveries: recoveries(&competing),
            duels: Duel::all(rows, metric, &different_settings),
            different_settings,
            is_answer: rows.iter().any(|row| is_answer(&point.scenario, row)),
        }
    }

    /// The ranked pools, best first.
    pub fn ranked(&self) -> impl Iterator<Item = &str> {
        self.leader.iter().chain(self.others.iter().map(|other| &other.pool)).map(String::as_str)
    }

    pub fn has_starved(&self, pool: &str) -> bool {
        self.starved.iter().any(|starved| starved == pool)
    }

    /// The others that compete with the leader on equal terms: the fair ones, if it is fair.
    pub fn contenders(&self) -> impl Iterator<Item = &Placing> {
        let all_starved = self.leader.as_deref().is_some_and(|leader| self.has_starved(leader));
        self.others.iter().filter(move |other| all_starved || !self.has_starved(&other.pool))
    }

    /// The contenders that the leader did not clearly beat.
    pub fn tied(&self) -> impl Iterator<Item = &Placing> {
        self.contenders().filter(|other| !other.is_beaten())
    }

    /// The pool with the worst figure, if the leader clearly beat it.
    pub fn last(&self) -> Option<&Placing> {
        let sign = if self.metric.more_is_better() { -1.0 } else { 1.0 };
        let badness = |placing: &Placing| sign * placing.against_leader.figures[0];
        let worst = self.others.iter().max_by(|one, other| badness(one).total_cmp(&badness(other)));
        worst.filter(|worst| worst.is_beaten())
    }

    /// The most that the tied pools can differ from the leader, if all are known to be equal.
    pub fn tie_is_equal_within(&self) -> Option<f64> {
        let gaps: Vec<f64> = self.tied().map(|other| other.equal_within).collect::<Option<_>>()?;
        gaps.into_iter().reduce(f64::max)
    }

    /// How large a factor the noise could hide between the leader and a tied pool, unless all
    /// those are known to be equal.
    pub fn hidden_gap(&self) -> Option<f64> {
        let unknown = self.tied().filter(|other| other.equal_within.is_none());
        unknown.filter_map(|other| widest_gap(other.against_leader)).reduce(f64::max)
    }

    /// The differences that may have moved the figures.
    pub fn settings_that_matter(&self) -> impl Iterator<Item = &SettingDifference> {
        self.different_settings.iter().filter(|difference| difference.can_matter)
    }

    pub fn settings_differ(&self, one: &str, other: &str) -> bool {
        self.different_settings.iter().any(|difference| difference.separates(one, other))
    }
}

impl Placing {
    pub fn is_beaten(&self) -> bool {
        self.against_leader.verdict == Difference::Worse
    }
}

/// The largest factor between the two that the interval allows.
fn widest_gap(ratio: Ratio) -> Option<f64> {
    ratio.ratio?.interval().map(|(low, high)| high.max(low.recip()))
}

/// A tie that is known to the precision may still lie off centre, and then allows a wider gap.
fn equal_within(ratio: Ratio, precision: f64) -> Option<f64> {
    let gap = widest_gap(ratio)? - 1.0;
    let is_precise_tie =
        ratio.verdict == Difference::NoClearDifference && ratio.ratio?.margin()? <= precision;
    (gap <= precision || is_precise_tie).then(|| gap.max(precision))
}

/// Whether every pool that keeps up has the same throughput.
fn sets_the_rate(scenario: &Scenario) -> bool {
    scenario.load.is_open() || (scenario.load.requests.is_some() && !scenario.ends_when_done())
}

/// A hang or a timeout is a finding about the pool. Errors that nobody planned are not.
fn is_answer(scenario: &Scenario, row: &Row) -> bool {
    match (row.status, row.flaw()) {
        (Status::Ok, Some(Trouble::AlwaysFailed { cause, .. })) => {
            cause.is_none() || !scenario.faults.is_empty()
        }
        (Status::Ok, flaw) => flaw.is_none(),
        (Status::Hung, _) => true,
        (Status::Crashed, _) => !row.rounds.is_empty(),
        (Status::Unsupported | Status::Invalid, _) => false,
    }
}

/// Pools with the same throughput can treat their slowest requests very differently.
fn tails(rows: &[Row]) -> Option<PairedRatio> {
    let ranked = ranking(rows, Metric::LatencyP99);
    let tails = PairedRatio::of(ranked.last()?, ranked.first()?, Metric::LatencyP99)?;
    let Ratio { ratio, verdict, .. } = tails.ratio;
    (verdict == Difference::Worse && ratio?.value >= NOTABLE_TAIL).then_some(tails)
}

fn recoveries(rows: &[&Row]) -> Vec<(String, Option<u64>)> {
    let of_row = |row: &&Row| Some((row.id.pool.clone(), row.recovery?.median_ns));
    let mut times: Vec<_> = rows.iter().filter_map(of_row).collect();
    times.sort_by_key(|(_, time)| time.unwrap_or(u64::MAX));
    times
}
