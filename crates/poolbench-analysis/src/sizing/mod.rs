//! What size a pool should be. `docs/sizing.md` gives the method.

mod curve;
mod fit;
mod fleet;
mod for_all;
mod goal;
mod left_out;
mod map;
mod rows;
mod rules;

use poolbench_spec::{BackendKind, BackendSettings, Metric, Params, RunResult, Sweep, SweepPhase};
use serde::Serialize;

pub use curve::{CUT_OFF, Curve};
pub use fit::{FittedSize, ModelFit, fit};
pub use fleet::FleetSize;
pub use for_all::SizeForAll;
pub use goal::AtRate;
pub use left_out::{LeftOut, WhyLeftOut};
pub use map::{MapAxis, MapCell, MapSlice, RuleMap};
pub use rows::{ActivityShares, SingleClientBaseline, SweepRows};
pub use rules::{Rule, RuleBasis, RuleName, RuleVerdict};

use crate::{Estimate, Row, Trouble};

/// A client this busy sets the pace itself.
const CLIENT_SATURATED: f64 = 0.9;
/// With fewer callers waiting than this, on average, the pool was not what held them back.
const FEWEST_WAITING: f64 = 0.1;

/// Requests a second on a simulated backend, with this many connections kept busy.
pub type Model = fn(&BackendSettings, connections: u32, statements: u64, seed: u64) -> f64;

/// What the saturated curve shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CurveShape {
    PeakFound,
    StillRising,
    /// The peak is the client's, not the database's.
    ClientBound,
    /// The curve is flat because the clients were too few to fill the pool.
    NoQueue,
    NotMeasured,
}

/// An entry of the summary's `sizing`. Every size in it is for one instance.
#[derive(Clone, Debug, Serialize)]
pub struct Sizing {
    pub scenario: String,
    pub pool: String,
    pub params: Params,
    pub backend: BackendKind,
    pub recommended: Option<u32>,
    /// Whether the whole interval of that size is good enough.
    pub confirmed: bool,
    /// From the smallest size that may be enough, to the recommended one.
    pub range: Option<[u32; 2]>,
    /// With a goal, how far its rate could rise; otherwise, what any other size could add.
    pub headroom: Option<f64>,
    pub finding: CurveShape,
    /// Why nothing was measured, unless the run merely stopped early.
    #[serde(skip)]
    pub flaw: Option<Trouble>,
    /// The throughput of the size that did best.
    pub peak_per_second: Option<Estimate>,
    pub rules: Vec<Rule>,
    pub instances: u32,
    pub fleet: Option<FleetSize>,
    /// The server's.
    pub cores: Option<u32>,
    /// Whether the clients ran on the server's cores; unknown for some servers on this machine.
    pub shares_cores: Option<bool>,
    /// How many clients kept the pools full.
    pub clients: Option<u32>,
    pub curve: Vec<AtSize>,
    pub at_rate: Vec<AtRate>,
    pub left_out: Vec<LeftOut>,
    pub fit: Option<ModelFit>,
    /// An index into [`RunResult::points`].
    #[serde(skip)]
    pub point: usize,
}

/// One size, with as many clients as fill the largest.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AtSize {
    pub size: u32,
    pub per_second: Estimate,
    pub share_of_peak: Estimate,
    /// The mean wait for a connection.
    pub waiting_ns: Option<f64>,
    /// The mean time for which a request holds connections.
    pub holding_ns: Option<f64>,
    pub p99_ns: Option<u64>,
    pub p99_is_lower_bound: bool,
    pub client_load: Option<f64>,
    pub activity: Option<ActivityShares>,
    #[serde(skip)]
    pub(crate) point: usize,
}

impl AtSize {
    /// By Little's law.
    fn had_no_queue(&self) -> bool {
        self.waiting_ns.is_some_and(|wait| wait / 1e9 * self.per_second.value < FEWEST_WAITING)
    }
}

impl Sizing {
    /// One for each pool at each point of the scenario's own matrix.
    pub fn all(result: &RunResult, sweep: &Sweep) -> Vec<Self> {
        SweepRows::all(result, sweep).iter().map(Self::of).collect()
    }

    pub fn at(&self, size: u32) -> Option<&AtSize> {
        self.curve.iter().find(|at| at.size == size)
    }

    /// Of the sizes that kept up with a goal's rate, the one with the shortest p99.
    pub fn closest_to_goal(&self) -> Option<(u32, Estimate)> {
        let keeping_up = self.at_rate.iter().filter(|at| at.keeps_up);
        let p99s = keeping_up.filter_map(|at| Some((at.size, at.p99_ns?)));
        p99s.min_by(|one, other| one.1.value.total_cmp(&other.1.value))
    }

    /// The smallest size that is clearly enough for each of these.
    pub(crate) fn smallest_enough_for(all: &[&Self]) -> Option<u32> {
        let mut sizes = all.first()?.curve.iter().map(|at| at.size);
        sizes.find(|&size| all.iter().all(|sizing| sizing.is_clearly_enough(size)))
    }

    /// For the goal, or else for the peak. One round has no interval, and its figure is taken.
    fn is_clearly_enough(&self, size: u32) -> bool {
        self.is_enough(size, |at| at.clearly_meets_goal, |share| share.low)
    }

    pub(crate) fn may_be_enough(&self, size: u32) -> bool {
        self.is_enough(size, |at| at.may_meet_goal, |share| share.high)
    }

    fn is_enough(
        &self,
        size: u32,
        meets_goal: fn(&AtRate) -> bool,
        end: fn(Estimate) -> Option<f64>,
    ) -> bool {
        if self.at_rate.is_empty() {
            let share = self.at(size).map(|at| at.share_of_peak);
            share.is_some_and(|share| end(share).unwrap_or(share.value) >= CUT_OFF)
        } else {
            self.at_rate.iter().any(|at| at.size == size && meets_goal(at))
        }
    }

    /// Whether `size` ran in more than one round.
    fn has_interval(&self, size: u32) -> bool {
        self.at(size).is_some_and(|at| at.per_second.interval().is_some())
    }

    fn of(sweep_rows: &SweepRows) -> Self {
        let rows = sweep_rows.usable(SweepPhase::Saturated);
        let mut sizing = Self::unmeasured(sweep_rows);
        match Curve::of(&rows).filter(|_| sweep_rows.has_every_size()) {
            Some(curve) => {
                sizing.describe(sweep_rows, &rows, &curve);
                sizing.recommend(sweep_rows, &curve);
            }
            None => sizing.flaw = sweep_rows.first_flaw(),
        }
        sizing.left_out = LeftOut::all(sweep_rows, &sizing);
        for rule in sizing.rules.iter_mut().filter(|rule| rule.share_of_peak.is_none()) {
            let left_out = sizing.left_out.iter().find(|out| Some(out.size) == rule.size);
            rule.not_measured = left_out.map(|out| out.why.clone());
        }
        sizing
    }

    fn unmeasured(sweep_rows: &SweepRows) -> Self {
        let SweepRows { point, sweep, pool, .. } = sweep_rows;
        let local = point.server.as_ref().filter(|server| server.local && !sweep.launched);
        Self {
            scenario: point.name.clone(),
            pool: pool.clone(),
            params: Sweep::place_of(point),
            backend: point.scenario.backend.kind,
            fit: None,
            recommended: None,
            confirmed: false,
            range: None,
            headroom: None,
            finding: CurveShape::NotMeasured,
            flaw: None,
            peak_per_second: None,
            rules: sweep_rows.rules(),
            instances: sweep_rows.instances(),
            fleet: None,
            cores: sweep_rows.cores(),
            shares_cores: local.map_or(Some(false), |server| server.cores.map(|it| it.shared)),
            clients: None,
            curve: Vec::new(),
            at_rate: Vec::new(),
            left_out: Vec::new(),
            point: sweep_rows.point_index,
        }
    }

    fn describe(&mut self, sweep_rows: &SweepRows, rows: &[(u32, &Row)], curve: &Curve) {
        let at_size = |&(size, row): &(u32, &Row)| {
            Some(AtSize {
                size,
                per_second: curve.per_second(size)?,
                share_of_peak: curve.share(size)?,
                waiting_ns: row.acquire_ns.map(|waits| waits.mean),
                holding_ns: sweep_rows.holding_ns(row),
                p99_ns: row.latency_ns.map(|times| times.p99),
                p99_is_lower_bound: row.is_lower_bound(Metric::LatencyP99),
                client_load: sweep_rows.client_load(row),
                activity: sweep_rows.activity(row),
                point: row.point,
            })
        };
        self.curve = rows.iter().filter_map(at_size).collect();
        self.clients =
            rows.first().and_then(|(_, row)| sweep_rows.point_of(row).scenario.load.clients);
        self.peak_per_second = curve.per_second(curve.best());
        let client_load = self.at(curve.best()).and_then(|at| at.client_load);
        self.finding = if client_load >= Some(CLIENT_SATURATED) {
            CurveShape::ClientBound
        } else if curve.is_rising() {
            CurveShape::StillRising
        } else if self.at(curve.knee()).is_some_and(AtSize::had_no_queue) {
            CurveShape::NoQueue
        } else {
            CurveShape::PeakFound
        };
        let judged = |rule: Rule| rule.judged(curve, self.finding == CurveShape::PeakFound);
        self.rules = sweep_rows.rules().into_iter().map(judged).collect();
    }

    /// A goal that was met needs no peak: it was met, whatever limits the rest of the curve.
    fn recommend(&mut self, sweep_rows: &SweepRows, curve: &Curve) {
        if let Some(goal) = sweep_rows.sweep.goal {
            let capacity = |size| self.at(size).map(|at| at.per_second.value);
            let rows = sweep_rows.usable(SweepPhase::AtRate).into_iter();
            self.at_rate =
                rows.map(|(size, row)| AtRate::of(goal, size, row, capacity(size))).collect();
            if let Some(chosen) = self.at_rate.iter().find(|at| at.clearly_meets_goal) {
                (self.recommended, self.headroom) = (Some(chosen.size), chosen.headroom);
            }
            let enough = self.recommended.unwrap_or(curve.best());
            self.rules.iter_mut().for_each(|rule| rule.judge_by_goal(&self.at_rate, enough));
        } else if self.finding == CurveShape::PeakFound {
            let size = curve.safest_knee();
            self.recommended = Some(size);
            self.headroom = curve.share(size).map(|share| share.value.recip() - 1.0);
        }
        if let Some(size) = self.recommended.filter(|&size| self.has_interval(size)) {
            let smallest = self.curve.iter().find(|at| self.may_be_enough(at.size));
            self.range = smallest.map(|smallest| [smallest.size, size]);
            self.confirmed = self.is_clearly_enough(size);
        }
        self.fleet =
            self.recommended.map(|each| FleetSize::of(sweep_rows.point, self.instances, each));
    }
}
