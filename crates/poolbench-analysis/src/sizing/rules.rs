//! The rules of thumb: the size that each names, and how that size did.
//!
//! Their inputs come only from the scouting trials, so that the sizes are known before the
//! trials that judge them.

use poolbench_spec::{BackendKind, BackendSettings, Step};
use serde::Serialize;

use super::{AtRate, CUT_OFF, Curve, SweepRows, WhyLeftOut};
use crate::Estimate;

/// With fewer sightings on a core, the blocking coefficient is mostly chance.
const FEWEST_SIGHTINGS: f64 = 10.0;
const USUAL_DISKS: u32 = 1;

pub(super) fn cores_and_disks(cores: u32, disks: u32) -> u32 {
    cores.saturating_mul(2).saturating_add(disks)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleVerdict {
    Holds,
    /// The interval spans the cut-off.
    Borderline,
    TooSmall,
    TooLarge,
    /// The size was not measured, or the peak was not found.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum RuleName {
    #[serde(rename = "cores*2+disks")]
    CoresAndDisks,
    #[serde(rename = "cores/(1-blocking)")]
    Blocking,
    #[serde(rename = "littles-law")]
    LittlesLaw,
}

/// What went into a rule, or what it lacks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RuleBasis {
    CoresAndDisks {
        cores: u32,
        disks: u32,
        disks_assumed: bool,
    },
    Blocking {
        cores: u32,
        blocking: f64,
        is_lower_bound: bool,
    },
    /// The rate is the goal's, or else the peak of the scouting trials.
    LittlesLaw {
        rate: f64,
        is_scouted: bool,
        holding_ns: f64,
    },
    NeedsCores,
    NothingMeasured,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rule {
    pub name: RuleName,
    /// For each instance, rounded up.
    pub size: Option<u32>,
    pub share_of_peak: Option<f64>,
    pub share_interval: Option<(f64, f64)>,
    pub verdict: RuleVerdict,
    #[serde(skip)]
    pub basis: RuleBasis,
    /// Why its size is not on the curve.
    #[serde(skip)]
    pub not_measured: Option<WhyLeftOut>,
}

/// Connections in all, and what they were worked out from; or else what is missing.
type Named = Result<(f64, RuleBasis), RuleBasis>;

impl Rule {
    pub(super) fn judged(self, curve: &Curve, peak_found: bool) -> Self {
        let Some((size, share)) = self.size.and_then(|size| Some((size, curve.share(size)?)))
        else {
            return self;
        };
        let Estimate { value, .. } = share;
        let verdict = match share.interval().unwrap_or((value, value)) {
            (_, high) if high < CUT_OFF && size < curve.best() => RuleVerdict::TooSmall,
            _ if !peak_found => RuleVerdict::Unknown,
            (_, high) if high < CUT_OFF => RuleVerdict::TooLarge,
            (low, _) if low < CUT_OFF => RuleVerdict::Borderline,
            _ => RuleVerdict::Holds,
        };
        Self { share_of_peak: Some(value), share_interval: share.interval(), verdict, ..self }
    }

    /// A size that misses the goal is too small if it is under `enough`, and else too large.
    pub(super) fn judge_by_goal(&mut self, sizes: &[AtRate], enough: u32) {
        self.verdict = match sizes.iter().find(|at| Some(at.size) == self.size) {
            None => RuleVerdict::Unknown,
            Some(at) if at.clearly_meets_goal => RuleVerdict::Holds,
            Some(at) if at.may_meet_goal => RuleVerdict::Borderline,
            Some(at) if at.size <= enough => RuleVerdict::TooSmall,
            Some(_) => RuleVerdict::TooLarge,
        };
    }
}

impl SweepRows<'_> {
    /// Not yet judged.
    pub fn rules(&self) -> Vec<Rule> {
        let rule = |(name, named): (RuleName, Named)| {
            // Rounding errors must not add a connection.
            let each = |all: f64| (all / f64::from(self.instances()) - 1e-6).ceil().max(1.0) as u32;
            Rule {
                name,
                size: named.as_ref().ok().map(|&(all, _)| each(all)),
                share_of_peak: None,
                share_interval: None,
                verdict: RuleVerdict::Unknown,
                basis: named.map_or_else(|lacks| lacks, |(_, basis)| basis),
                not_measured: None,
            }
        };
        let rules = [
            (RuleName::CoresAndDisks, self.by_cores_and_disks()),
            (RuleName::Blocking, self.by_blocking()),
            (RuleName::LittlesLaw, self.by_littles_law()),
        ];
        rules.map(rule).into()
    }

    /// The server's, and never the client's.
    pub(super) fn cores(&self) -> Option<u32> {
        let seen = || Some(self.point.server.as_ref()?.cores?.count);
        self.sim().map(|sim| sim.cores).or(self.sweep.cores).or_else(seen)
    }

    fn sim(&self) -> Option<&BackendSettings> {
        Some(&self.point.scenario.backend).filter(|backend| backend.kind == BackendKind::Sim)
    }

    fn by_cores_and_disks(&self) -> Named {
        let cores = self.cores().ok_or(RuleBasis::NeedsCores)?;
        let given = self.sim().map(|sim| sim.disks).or(self.sweep.disks);
        let disks = given.unwrap_or(USUAL_DISKS);
        let basis = RuleBasis::CoresAndDisks { cores, disks, disks_assumed: given.is_none() };
        Ok((cores_and_disks(cores, disks).into(), basis))
    }

    fn by_blocking(&self) -> Named {
        let cores = self.cores().ok_or(RuleBasis::NeedsCores)?;
        let holding_ns = self.baseline().ok_or(RuleBasis::NothingMeasured)?.holding_ns;
        let given = self.sweep.blocking.map(|blocking| 1.0 - blocking);
        let (on_core, is_lower_bound) = match given.or_else(|| Some(self.cpu_ns()? / holding_ns)) {
            Some(on_core) => (on_core, false),
            // At the peak the cores are at most full, which limits what a request takes of them.
            None => {
                let peak = self.scouted().ok_or(RuleBasis::NothingMeasured)?.expected_peak();
                (f64::from(cores) / peak * 1e9 / holding_ns, true)
            }
        };
        let on_core = on_core.min(1.0);
        let basis = RuleBasis::Blocking { cores, blocking: 1.0 - on_core, is_lower_bound };
        Ok((f64::from(cores) / on_core, basis))
    }

    /// A request's time on the server's cores, if it has any and that can be seen.
    fn cpu_ns(&self) -> Option<f64> {
        if let Some(sim) = self.sim() {
            let requests = &self.point.scenario.requests;
            let weights: f64 = requests.iter().map(|request| request.weight).sum();
            let sum: f64 = requests.iter().map(|it| it.weight * sim_cpu_ns(&it.steps, sim)).sum();
            return (sum > 0.0).then_some(sum / weights);
        }
        let row = self.baseline_row()?;
        let seen = self.activity(row)?;
        let enough = seen.running * seen.samples as f64 >= FEWEST_SIGHTINGS;
        let cpu_ns = seen.running * 1e9 / row.per_second?.value;
        // Samples can fall into step with the requests, and then claim more than the cores have.
        let most_ns = f64::from(self.cores()?) * 1e9 / self.scouted()?.expected_peak();
        (enough && cpu_ns <= most_ns).then_some(cpu_ns)
    }

    fn by_littles_law(&self) -> Named {
        let peak = || Some(self.scouted()?.expected_peak());
        let rate = self.sweep.goal.map(|goal| goal.rate).or_else(peak);
        let (rate, baseline) = rate.zip(self.baseline()).ok_or(RuleBasis::NothingMeasured)?;
        let (is_scouted, holding_ns) = (self.sweep.goal.is_none(), baseline.holding_ns);
        Ok((rate * holding_ns / 1e9, RuleBasis::LittlesLaw { rate, is_scouted, holding_ns }))
    }
}

/// The mean time that these steps take on `sim`'s cores.
fn sim_cpu_ns(steps: &[Step], sim: &BackendSettings) -> f64 {
    let of_step = |step: &Step| {
        let inside: f64 = step.children().iter().map(|steps| sim_cpu_ns(steps, sim)).sum();
        match step {
            Step::Query(query) => {
                query.cost.cpu.unwrap_or(sim.cpu).mean().as_nanos() as f64 * f64::from(query.repeat)
            }
            Step::FanOut(fan_out) => inside * f64::from(fan_out.repeat),
            _ => inside,
        }
    };
    steps.iter().map(of_step).sum()
}
