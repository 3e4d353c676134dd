//! Who won at one point, if anyone did.

use indexmap::IndexMap;
use poolbench_spec::{Point, Scenario};
use serde::Serialize;
use serde_json::Value;

use crate::warning::spoils_ranking;
use crate::{Difference, Metric, Ratio, Row};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Standing {
    pub scenario: String,
    pub params: IndexMap<String, Value>,
    pub point: usize,
    /// Throughput, unless the scenario sets the rate and some pool keeps up with it.
    pub metric: Metric,
    /// The pool with the best figure, which may be so by chance.
    pub leader: Option<String>,
    /// The leader, if it is clearly better than every other ranked pool.
    pub winner: Option<String>,
    /// The other ranked pools, best first.
    pub others: Vec<Placing>,
    /// Pools that did not keep up with a set rate that others did.
    pub fell_behind: Vec<String>,
    /// Pools whose row is not ok, or whose requests did not do their work.
    pub unranked: Vec<String>,
}

/// A pool against the leader.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Placing {
    pub pool: String,
    #[serde(flatten)]
    pub against_leader: Ratio,
}

impl Standing {
    /// `rows` are those of the `index`th point.
    pub(crate) fn at(index: usize, point: &Point, rows: &[Row]) -> Self {
        let competing = rows.iter().filter(|row| !row.is_reference());
        let (mut ranked, unranked): (Vec<&Row>, Vec<&Row>) =
            competing.partition(|row| row.is_ok() && !spoils_ranking(&point.scenario, row));
        let by_latency = sets_the_rate(&point.scenario) && ranked.iter().any(|row| keeps_up(row));
        let metric = if by_latency { Metric::LatencyP99 } else { Metric::PerSecond };
        let fell_behind: Vec<&Row> =
            ranked.extract_if(.., |row| by_latency && !keeps_up(row)).collect();
        ranked.sort_by(|one, other| badness(one, metric).total_cmp(&badness(other, metric)));

        let placing = |row: &&Row| {
            let against_leader = Ratio::between(row, ranked[0], metric)?;
            Some(Placing { pool: row.id.pool.clone(), against_leader })
        };
        let others: Vec<Placing> = ranked.iter().skip(1).filter_map(placing).collect();
        let beaten = others.iter().filter(|other| other.is_beaten()).count();
        let has_won = beaten + 1 == ranked.len() && beaten + fell_behind.len() > 0;
        let leader = ranked.first().map(|row| row.id.pool.clone());
        let names = |rows: Vec<&Row>| rows.iter().map(|row| row.id.pool.clone()).collect();
        Self {
            scenario: point.name.clone(),
            params: point.params.clone(),
            point: index,
            metric,
            winner: leader.clone().filter(|_| has_won),
            leader,
            others,
            fell_behind: names(fell_behind),
            unranked: names(unranked),
        }
    }

    /// The ranked pools, best first.
    pub fn ranked(&self) -> impl Iterator<Item = &str> {
        self.leader.iter().chain(self.others.iter().map(|other| &other.pool)).map(String::as_str)
    }
}

impl Placing {
    pub fn is_beaten(&self) -> bool {
        self.against_leader.verdict == Difference::Worse
    }
}

/// Whether every pool that keeps up has the same throughput.
fn sets_the_rate(scenario: &Scenario) -> bool {
    scenario.load.is_open() || (scenario.load.requests.is_some() && !scenario.ends_when_done())
}

fn keeps_up(row: &Row) -> bool {
    !row.backlog_growing && !row.fails_often()
}

/// Orders rows as their paired ratios do: by geometric mean.
fn badness(row: &Row, metric: Metric) -> f64 {
    let logs = row.rounds.iter().filter_map(|round| metric.of(round)).map(f64::ln_1p);
    match crate::Sample::of(logs) {
        Some(logs) if metric.more_is_better() => -logs.mean,
        Some(logs) => logs.mean,
        None => f64::INFINITY,
    }
}
