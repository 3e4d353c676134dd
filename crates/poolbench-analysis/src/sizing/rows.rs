//! The rows that one answer is made from, and what their trials say besides throughput.

use indexmap::IndexMap;
use poolbench_spec::{Activity, Point, RunResult, Style, Sweep, SweepPhase, Trial};
use serde::Serialize;

use super::Curve;
use crate::totals::{Totals, seconds};
use crate::{Row, Trouble};

/// One pool at one point of the scenario's own matrix, at every size.
pub struct SweepRows<'a> {
    pub(super) result: &'a RunResult,
    pub(super) sweep: &'a Sweep,
    pub(super) pool: String,
    /// The last that was planned. They differ only in size and load.
    pub(super) point: &'a Point,
    pub(super) point_index: usize,
    rows: Vec<Row>,
}

/// A request that has the database to itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SingleClientBaseline {
    pub request_ns: f64,
    /// For how long it holds connections.
    pub holding_ns: f64,
}

/// The share of our connections in each state, as PostgreSQL saw them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ActivityShares {
    pub running: f64,
    pub locked: f64,
    pub waiting: f64,
    pub idle_in_transaction: f64,
    pub idle: f64,
    pub samples: u64,
}

impl<'a> SweepRows<'a> {
    pub fn all(result: &'a RunResult, sweep: &'a Sweep) -> Vec<Self> {
        let mut all: IndexMap<_, Self> = IndexMap::new();
        for row in Row::all(result) {
            let (pool, point) = (row.id.pool.clone(), &result.points[row.point]);
            let key = (serde_json::json!(Sweep::place_of(point)).to_string(), pool.clone());
            let empty =
                Self { result, sweep, pool, point, point_index: row.point, rows: Vec::new() };
            let own = all.entry(key).or_insert(empty);
            (own.point, own.point_index) = (point, row.point);
            own.rows.push(row);
        }
        all.into_values().collect()
    }

    /// Whether it is of the same point of the scenario's matrix.
    pub fn is_at(&self, point: &Point) -> bool {
        Sweep::place_of(self.point) == Sweep::place_of(point)
    }

    /// `None` if no request succeeded even then.
    pub fn baseline(&self) -> Option<SingleClientBaseline> {
        let row = self.baseline_row()?;
        let request_ns = row.latency_ns?.mean;
        // With no time series, as on `null`, a request is all holding.
        let holding_ns = self.holding_ns(row).filter(|&held| held > 0.0).unwrap_or(request_ns);
        Some(SingleClientBaseline { request_ns, holding_ns })
    }

    /// The last batch that served to choose sizes.
    pub fn scouted(&self) -> Option<Curve> {
        let mut phases = self.rows.iter().filter_map(|row| self.point_of(row).phase);
        let last = phases.rfind(|phase| matches!(phase, SweepPhase::Scouting(_)))?;
        Curve::of(&self.usable(last))
    }

    pub(super) fn baseline_row(&self) -> Option<&Row> {
        self.usable(SweepPhase::SingleClient).first().map(|&(_, row)| row)
    }

    /// The rows of a phase, by size.
    pub(super) fn in_phase(&self, phase: SweepPhase) -> Vec<(u32, &Row)> {
        let size = |row: &Row| {
            let scenario = &self.point_of(row).scenario;
            Some(scenario.pool.max_size?.saturating_mul(scenario.load.instances) / self.instances())
        };
        let rows = self.rows.iter().filter(|row| self.point_of(row).phase == Some(phase));
        let mut rows: Vec<_> = rows.filter_map(|row| Some((size(row)?, row))).collect();
        rows.sort_by_key(|(size, _)| *size);
        rows
    }

    /// Those of them that can be put on a curve.
    pub(super) fn usable(&self, phase: SweepPhase) -> Vec<(u32, &Row)> {
        self.in_phase(phase).into_iter().filter(|(_, row)| flaw(row).is_none()).collect()
    }

    /// If not, the run was stopped in the first round of its last batch.
    pub(super) fn has_every_size(&self) -> bool {
        let points = self.result.points.iter().enumerate();
        let mut planned = points.filter(|(_, point)| self.is_at(point));
        planned.all(|(index, _)| self.rows.iter().any(|row| row.point == index))
    }

    pub(super) fn first_flaw(&self) -> Option<Trouble> {
        self.rows.iter().find_map(flaw)
    }

    pub(super) fn instances(&self) -> u32 {
        self.sweep.instances_in(&self.point.scenario)
    }

    pub(super) fn point_of(&self, row: &Row) -> &'a Point {
        &self.result.points[row.point]
    }

    /// For each request. If a runner does not record it, it comes from the connections in use.
    pub(super) fn holding_ns(&self, row: &Row) -> Option<f64> {
        self.totals(row).quotient(|trial| {
            if let Some(held) = trial.held_ns {
                return Some((held as f64, trial.counts.completed as f64));
            }
            let in_use = &trial.series.as_ref().filter(|series| !series.in_use.is_empty())?.in_use;
            let mean = in_use.iter().map(|&count| count as f64).sum::<f64>() / in_use.len() as f64;
            Some((mean * trial.window_ns as f64, trial.counts.completed as f64))
        })
    }

    /// The busiest of the client's threads, its cores and the proxy, from 0 to 1.
    pub(super) fn client_load(&self, row: &Row) -> Option<f64> {
        let load = &self.point_of(row).scenario.load;
        let used = self.totals(row).quotient(|it| Some((it.cpu_ns? as f64 / 1e9, seconds(it))))?;
        let pool = self.result.header.pool(&row.implementation);
        let threads = load.threads.filter(|_| pool.is_some_and(|pool| pool.style == Style::Tasks));
        let of_threads =
            threads.map(|threads| used / f64::from(threads) / f64::from(load.instances));
        let parent: f64 = self.trials(row).filter_map(|it| Some(it.watched?.parent_cores)).sum();
        let parent = parent / row.trials.len() as f64;
        let of_cores = (used + parent) / f64::from(self.result.header.environment.cores.max(1));
        let here = (!self.sweep.launched).then_some(of_cores.max(parent));
        of_threads.into_iter().chain(here).reduce(f64::max).map(|load| load.min(1.0))
    }

    pub(super) fn activity(&self, row: &Row) -> Option<ActivityShares> {
        let count = |state: fn(Activity) -> u64| -> f64 {
            self.trials(row).filter_map(|it| Some(state(it.watched?.activity?) as f64)).sum()
        };
        let counts = [
            count(|it| it.running),
            count(|it| it.locked),
            count(|it| it.waiting),
            count(|it| it.idle_in_transaction),
            count(|it| it.idle),
        ];
        let all: f64 = counts.iter().sum();
        let [running, locked, waiting, idle_in_transaction, idle] = counts.map(|it| it / all);
        let samples = all as u64;
        let shares =
            ActivityShares { running, locked, waiting, idle_in_transaction, idle, samples };
        (samples > 0).then_some(shares)
    }

    fn trials(&self, row: &Row) -> impl Iterator<Item = &'a Trial> {
        row.trials.iter().map(|&index| &self.result.trials[index])
    }

    fn totals(&self, row: &Row) -> Totals<'a> {
        Totals(self.trials(row).filter_map(|trial| trial.answer.measurement.as_ref()).collect())
    }
}

/// Why a row's throughput cannot be put on a curve.
pub(super) fn flaw(row: &Row) -> Option<Trouble> {
    row.flaw().cloned().or((!row.served_in_every_round()).then_some(Trouble::NothingCompleted))
}
