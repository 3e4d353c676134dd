//! The batches of a sweep. The early ones only choose sizes, and the answer comes from the last.

use std::time::{Duration, Instant};

use poolbench_analysis::{Curve, SingleClientBaseline, SweepRows};
use poolbench_report::words::listed;
use poolbench_runner::trial_time;
use poolbench_spec::{MAX_POOL_SIZE, Point, Span, Sweep, SweepPhase};

use super::points::{self, Points};
use super::sizes::{Ladder, Sizes};
use crate::console;
use crate::error::CommandError;
use crate::invocation::Invocation;

/// The most connections that a sweep opens without being told to.
const MOST_CHOSEN: u32 = 2_048;
/// A sample costs the server about a millisecond.
const SAMPLE_EVERY: Duration = Duration::from_millis(20);
/// One connection must be seen often to learn its blocking coefficient.
const SAMPLE_SINGLE_CLIENT_EVERY: Duration = Duration::from_millis(5);
/// Half the usual, since there are three pools to measure.
const QUICK_WINDOW_FOR_USUAL_POOLS: Span = Span::millis(150);
/// About how many sizes the rules name, and a sweep adds around the knee.
const ADDED_SIZES: u32 = 4;

pub(super) struct Search<'a> {
    sweep: &'a Sweep,
    base: Point,
    ladder: Ladder,
    /// Those of `--sizes` that the server has room for.
    given: Sizes,
}

impl<'a> Search<'a> {
    /// Asks a real database how many connections it has room for.
    pub fn new(
        invocation: &mut Invocation,
        sweep: &'a Sweep,
        mut base: Point,
    ) -> Result<Self, CommandError> {
        let mut for_pools = invocation.options.max_connections;
        if base.scenario.backend.kind.is_real() {
            let databases = invocation.databases()?;
            base.server = Some(databases.inspect(&base)?.clone());
            for_pools = Some(databases.room_for_pools(&base)?);
        }
        let instances = sweep.instances_in(&base.scenario);
        let limits = [for_pools, Sweep::room_at(&base)];
        let connections = limits.into_iter().flatten().fold(MAX_POOL_SIZE, u32::min);
        let room = connections / instances;
        let smallest = sweep.sizes.iter().copied().min().unwrap_or(1);
        if smallest > room {
            let needs = u64::from(smallest) * u64::from(instances);
            return Err(CommandError::usage(format!(
                "the smallest size needs {needs} connections, but the server and \
                 --max-connections leave room for {connections}; lower --sizes or --instances"
            )));
        }
        let given: Sizes = sweep.sizes.iter().copied().filter(|&size| size <= room).collect();
        let largest = sweep.sizes.iter().copied().max();
        let most = room.min(largest.unwrap_or((MOST_CHOSEN / instances).max(1)));
        Ok(Self { sweep, base, ladder: Ladder { instances, most }, given })
    }

    /// The largest point that it may measure, and about how long it takes if requests are short.
    pub fn outlook(&self) -> (Point, Duration) {
        let mut largest = points::sized(&self.base, self.ladder.most);
        largest.phase = Some(SweepPhase::Saturated);
        let scouted = self.first_sizes().len() as u32;
        let loads = if self.sweep.goal.is_some() { 2 } else { 1 };
        let trials = (scouted + ADDED_SIZES).min(self.ladder.most) * loads * largest.trials()
            + (1 + scouted) * largest.entrants.len() as u32;
        let time = match largest.adjustable.rounds {
            true => largest.budget().0,
            false => trial_time(&largest) * trials,
        };
        (largest, time)
    }

    fn first_sizes(&self) -> Sizes {
        if self.given.is_empty() { self.ladder.first() } else { self.given.clone() }
    }

    /// Stops early if no request succeeds; the report then says why.
    pub fn run(&self, invocation: &mut Invocation) -> Result<(), CommandError> {
        let started = Instant::now();
        measure(invocation, vec![points::single_client(&self.base)], Duration::ZERO)?;
        let baseline = self.learn(invocation, |rows| rows.baseline())?.into_iter();
        let Some(baseline) =
            baseline.max_by(|one, other| one.request_ns.total_cmp(&other.request_ns))
        else {
            return Ok(());
        };
        let is_quick = invocation.options.quick;
        let is_hurried =
            is_quick && self.sweep.usual_pools && !invocation.overrides.sets("measure.duration");
        let points = Points {
            base: &self.base,
            instances: self.ladder.instances,
            baseline,
            is_quick,
            saturated_window: is_hurried.then_some(QUICK_WINDOW_FOR_USUAL_POOLS),
        };
        let scouted = self.scout(invocation, &points)?;
        if scouted.is_empty() {
            return Ok(());
        }
        let named = self.learn(invocation, |rows| Some(rows.rules()))?;
        let named = named.iter().flatten().filter_map(|rule| rule.size);
        let (saturated, at_rate) = self.choose(&scouted, named, baseline);

        console::note(format_args!("Measuring sizes {}.", listed(&saturated)));
        let mut all = points.saturated(saturated);
        if let Some(goal) = self.sweep.goal {
            all.extend(at_rate.into_iter().map(|size| points.at_rate(size, goal.rate)));
        }
        measure(invocation, all, started.elapsed())
    }

    /// Looks at ever larger sizes until each pool's curve flattens, and gives the last curves.
    fn scout(
        &self,
        invocation: &mut Invocation,
        points: &Points,
    ) -> Result<Vec<Curve>, CommandError> {
        let mut next = Some(self.first_sizes());
        let (mut batch, mut curves) = (0, Vec::new());
        while let Some(sizes) = next {
            batch += 1;
            console::note(format_args!("Scouting sizes {}.", listed(&sizes)));
            let tried = sizes.last().copied().unwrap_or(1);
            measure(invocation, points.scouting(sizes, batch), Duration::ZERO)?;
            curves = self.learn(invocation, |rows| rows.scouted())?;
            let further = curves.iter().find_map(|curve| self.ladder.after(curve, tried));
            next = further.filter(|_| self.given.is_empty());
        }
        Ok(curves)
    }

    /// The sizes to saturate, and those of them to try at a goal's rate.
    fn choose(
        &self,
        scouted: &[Curve],
        named: impl Iterator<Item = u32>,
        baseline: SingleClientBaseline,
    ) -> (Sizes, Sizes) {
        let mut sizes: Sizes = named.filter(|&size| size <= self.ladder.most).collect();
        if !self.given.is_empty() {
            sizes.extend(&self.given);
            return (sizes.clone(), sizes);
        }
        let named = sizes.clone();
        let outline: Sizes = scouted.iter().flat_map(|curve| self.ladder.outline(curve)).collect();
        let largest = outline.last().copied().unwrap_or(1);
        sizes.extend(outline);
        let Some(goal) = self.sweep.goal else {
            scouted.iter().for_each(|curve| self.ladder.refine(&mut sizes, curve));
            return (sizes, Sizes::new());
        };
        let at_rate =
            &named | &self.ladder.for_goal(goal.rate * baseline.holding_ns / 1e9, largest);
        (&sizes | &at_rate, at_rate)
    }

    /// What has been found so far, for each pool of which it is known.
    fn learn<T>(
        &self,
        invocation: &mut Invocation,
        find: impl Fn(&SweepRows) -> Option<T>,
    ) -> Result<Vec<T>, CommandError> {
        let all = SweepRows::all(invocation.result()?, self.sweep);
        Ok(all.iter().filter(|rows| rows.is_at(&self.base)).filter_map(find).collect())
    }
}

fn measure(
    invocation: &mut Invocation,
    points: Vec<Point>,
    spent: Duration,
) -> Result<(), CommandError> {
    let mut jobs = invocation.prepare(points)?;
    for job in &mut jobs {
        job.sample_every = match job.point.phase {
            Some(SweepPhase::SingleClient) => Some(SAMPLE_SINGLE_CLIENT_EVERY),
            Some(SweepPhase::Saturated) => Some(SAMPLE_EVERY),
            Some(SweepPhase::Scouting(_) | SweepPhase::AtRate) | None => None,
        };
    }
    invocation.measure(jobs, 1, spent)
}
