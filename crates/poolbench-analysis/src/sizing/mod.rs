//! What size a pool should be. `docs/sizing.md` gives the method.

mod curve;
mod fit;
mod fleet;
mod goal;
mod map;
mod rules;
mod study;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use poolbench_spec::{BackendSettings, ModelFit, RunResult, Sweep};
use serde::Serialize;
use serde_json::Value;

pub use curve::{CUT_OFF, Curve};
pub use fit::fit;
pub use fleet::Fleet;
pub use goal::AtRate;
pub use map::map;
pub use rules::{Rule, RuleVerdict};
pub use study::{ActivityShares, Alone, Study};

use crate::{Estimate, Row};

/// A client this busy sets the pace itself.
const CLIENT_SATURATED: f64 = 0.9;

/// Requests a second on a simulated backend, given the connections to keep busy and the
/// statements to count.
pub trait Model: Fn(&BackendSettings, u32, u64) -> f64 + Sync {}

impl<F: Fn(&BackendSettings, u32, u64) -> f64 + Sync> Model for F {}

/// What the saturated curve shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finding {
    PeakFound,
    StillRising,
    /// The peak is the client's, not the database's.
    ClientBound,
    NotMeasured,
}

/// An entry of the summary's `sizing`. Every size in it is for one instance.
#[derive(Clone, Debug, Serialize)]
pub struct Sizing {
    pub scenario: String,
    pub pool: String,
    pub params: IndexMap<String, Value>,
    pub recommended: Option<u32>,
    /// The sizes that the noise cannot tell apart from it.
    pub range: Option<[u32; 2]>,
    /// With a goal, how far its rate could rise; otherwise, what any other size could add.
    pub headroom: Option<f64>,
    pub finding: Finding,
    /// Why nothing was measured.
    pub reason: Option<String>,
    pub peak_per_second: Option<Estimate>,
    pub rules: Vec<Rule>,
    pub instances: u32,
    pub fleet: Option<Fleet>,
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
    pub client_load: Option<f64>,
    pub activity: Option<ActivityShares>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    pub size: u32,
    pub reason: String,
}

impl Sizing {
    /// One for each pool at each point of the scenario's own matrix.
    pub fn all(result: &RunResult, sweep: &Sweep) -> Vec<Self> {
        Study::all(result, sweep).iter().map(Self::of).collect()
    }

    pub fn at(&self, size: u32) -> Option<&AtSize> {
        self.curve.iter().find(|at| at.size == size)
    }

    fn of(study: &Study) -> Self {
        let rows = study.sound(study.saturated());
        let mut sizing = Self::unmeasured(study);
        match Curve::of(&rows) {
            Some(curve) => {
                sizing.describe(study, &rows, &curve);
                sizing.recommend(study, &curve);
            }
            None => {
                let unfinished = || "the run stopped before it had been through every size".into();
                sizing.reason = Some(study.first_flaw().unwrap_or_else(unfinished));
            }
        }
        sizing.left_out = left_out(study, &sizing);
        sizing
    }

    fn unmeasured(study: &Study) -> Self {
        let Study { point, sweep, pool, .. } = study;
        let params = Sweep::place_of(point);
        let local = point.server.as_ref().filter(|server| server.local && !sweep.launched);
        Self {
            scenario: point.name.clone(),
            pool: pool.clone(),
            fit: sweep.fits.iter().find(|fit| fit.pool == *pool && fit.params == params).cloned(),
            params,
            recommended: None,
            range: None,
            headroom: None,
            finding: Finding::NotMeasured,
            reason: None,
            peak_per_second: None,
            rules: study.rules(),
            instances: study.instances(),
            fleet: None,
            cores: study.cores(),
            shares_cores: local.map_or(Some(false), |server| server.cores.map(|it| it.shared)),
            clients: None,
            curve: Vec::new(),
            at_rate: Vec::new(),
            left_out: Vec::new(),
            point: study.point_index,
        }
    }

    fn describe(&mut self, study: &Study, rows: &[(u32, &Row)], curve: &Curve) {
        let at_size = |&(size, row): &(u32, &Row)| {
            Some(AtSize {
                size,
                per_second: row.per_second?,
                share_of_peak: curve.share(size)?,
                waiting_ns: row.acquire_ns.map(|waits| waits.mean),
                holding_ns: study.holding_ns(row),
                p99_ns: row.latency_ns.map(|times| times.p99),
                client_load: study.client_load(row),
                activity: study.activity(row),
            })
        };
        self.curve = rows.iter().filter_map(at_size).collect();
        self.clients = rows.first().and_then(|(_, row)| study.point_of(row).scenario.load.clients);
        self.peak_per_second = Some(curve.peak());
        let client_load = self.at(curve.best()).and_then(|at| at.client_load);
        self.finding = if client_load >= Some(CLIENT_SATURATED) {
            Finding::ClientBound
        } else if curve.is_rising() {
            Finding::StillRising
        } else {
            Finding::PeakFound
        };
        let judged = |rule: Rule| rule.judged(curve, self.finding == Finding::PeakFound);
        self.rules = study.rules().into_iter().map(judged).collect();
    }

    /// A goal that was met needs no peak: it was met, whatever limits the rest of the curve.
    fn recommend(&mut self, study: &Study, curve: &Curve) {
        if let Some(goal) = study.sweep.goal {
            let capacity = |size| self.at(size).map(|at| at.per_second.value);
            let rows = study.sound(study.at_rate()).into_iter();
            self.at_rate =
                rows.map(|(size, row)| AtRate::of(goal, size, row, capacity(size))).collect();
            if let Some(chosen) = self.at_rate.iter().find(|at| at.meets_goal) {
                (self.recommended, self.headroom) = (Some(chosen.size), chosen.headroom);
                self.range = goal::range(goal, &self.at_rate, chosen.size);
            }
        } else if self.finding == Finding::PeakFound {
            (self.recommended, self.range) = (Some(curve.knee()), curve.knee_range());
            self.headroom = curve.share(curve.knee()).map(|share| share.value.recip() - 1.0);
        }
        self.fleet = self.recommended.map(|each| Fleet::of(study.point, self.instances, each));
    }
}

fn left_out(study: &Study, sizing: &Sizing) -> Vec<LeftOut> {
    let rows = study.saturated().into_iter().chain(study.at_rate());
    let flawed = rows.filter_map(|(size, row)| Some(LeftOut { size, reason: study.flaw(row)? }));

    let asked = &study.sweep.sizes;
    let goes_on = asked.is_empty() && sizing.finding == Finding::StillRising;
    let next = sizing.curve.last().filter(|_| goes_on).map(|at| at.size.saturating_mul(2));
    let named = sizing.rules.iter().filter_map(|rule| rule.size);
    let wanted: BTreeSet<u32> = asked.iter().copied().chain(named).chain(next).collect();
    let too_large = wanted.into_iter().filter_map(|size| {
        let needs = u64::from(size) * u64::from(sizing.instances);
        let room = Sweep::room_at(study.point).filter(|&room| needs > room.into())?;
        let reason = format!("it needs {needs} connections, and the server has room for {room}");
        Some(LeftOut { size, reason })
    });
    flawed.chain(too_large).collect()
}
