//! The loop of every measuring verb: run a round, analyse, and run again what is still unknown.

use std::time::{Duration, Instant};

use poolbench_analysis::{Precision, Summary};
use poolbench_runner::{Bench, Job, Order, RunError};
use poolbench_spec::{MAX_ROUNDS, Point};

use crate::progress::{Progress, longest_time};

/// With fewer rounds there is no interval to look at.
const FIRST_LOOK: u32 = 2;
/// A stated budget cuts the rounds down to this many, and no further.
const FEWEST_ROUNDS: u32 = 3;
/// Between two looks the rounds grow by up to one part in this many, so that analysis stays cheap.
const LOOK_AFTER_ONE_IN: u32 = 8;

/// A point and one of its entrants, as indices.
type RowIndex = (usize, usize);

pub(crate) struct Rounds {
    pub bench: Bench,
    order: Order,
}

impl Rounds {
    pub fn new(mut bench: Bench) -> Self {
        Self { order: Order::new(bench.result().header.seed), bench }
    }

    /// Scenario by scenario. `spent` has already been taken from each one's budget.
    pub fn measure(
        &mut self,
        jobs: Vec<Job>,
        at_once: usize,
        spent: Duration,
    ) -> Result<(), RunError> {
        let points: Vec<Point> = jobs.iter().map(|job| job.point.clone()).collect();
        let first = self.bench.add(jobs)?;
        let progress = Progress::start(&points, at_once, spent);
        let points: Vec<(usize, &Point)> = (first..).zip(&points).collect();
        let scenarios = points.chunk_by(|(_, one), (_, next)| one.name == next.name);
        if !points.iter().any(|(_, point)| point.adjustable.rounds) {
            let rounds = scenarios.flat_map(|scenario| {
                let planned = move |round| rows(scenario, |_, point, _| is_planned(point, round));
                (0..).map(planned).take_while(|rows| !rows.is_empty()).zip(0..)
            });
            let turns = rounds.flat_map(|(rows, round)| self.order.round(round, rows)).collect();
            return self.bench.run(turns, at_once, &progress);
        }
        for scenario in scenarios {
            self.until_known(scenario, at_once, spent, &progress)?;
            let later = &points[scenario[scenario.len() - 1].0 + 1 - first..];
            progress.leaves(longest_time(later.iter().map(|&(_, point)| point), 1));
        }
        Ok(())
    }

    fn until_known(
        &mut self,
        scenario: &[(usize, &Point)],
        at_once: usize,
        spent: Duration,
        progress: &Progress,
    ) -> Result<(), RunError> {
        let budget = scenario.iter().map(|(_, point)| point.budget().0).max().unwrap_or_default();
        let deadline = Instant::now() + budget.saturating_sub(spent);
        let (mut precision, mut next_look) = (None, FIRST_LOOK);
        for round in 0..MAX_ROUNDS {
            if round == next_look && Instant::now() < deadline {
                precision = self.precision_of(scenario);
                progress.knows(precision.as_ref().and_then(|precision| precision.widest));
                next_look += 1 + round / LOOK_AFTER_ONE_IN;
            }
            let with = |is_added: &dyn Fn(&Precision, usize, &str) -> bool| {
                rows(scenario, |index, point, pool| {
                    let is_added = precision.as_ref().is_some_and(|it| is_added(it, index, pool));
                    is_planned(point, round) || (point.adjustable.rounds && is_added)
                })
            };
            let choices =
                [with(&|it, index, pool| it.needs(index, pool, round)), with(&Precision::is_open)];
            let fits =
                |rows: &Vec<RowIndex>| Instant::now() + progress.last_time_of(rows) <= deadline;
            let required = || rows(scenario, |_, point, _| is_required(point, round));
            let wanted = choices.into_iter().find(fits).unwrap_or_else(required);
            if wanted.is_empty() {
                break;
            }
            self.bench.run(self.order.round(round, wanted), at_once, progress)?;
        }
        Ok(())
    }

    fn precision_of(&mut self, scenario: &[(usize, &Point)]) -> Option<Precision> {
        let mut all = Summary::of(self.bench.result()).precision.into_iter();
        all.find(|precision| precision.points.contains(&scenario[0].0))
    }
}

fn rows(points: &[(usize, &Point)], runs: impl Fn(usize, &Point, &str) -> bool) -> Vec<RowIndex> {
    let runs = &runs;
    let at_point = points.iter().flat_map(|&(index, point)| {
        let entrants = point.entrants.iter().enumerate();
        entrants.filter(move |(_, it)| runs(index, point, &it.name)).map(move |(it, _)| (index, it))
    });
    at_point.collect()
}

fn is_planned(point: &Point, round: u32) -> bool {
    round < point.scenario.measure.rounds
}

/// Whether it runs even when the budget is spent.
fn is_required(point: &Point, round: u32) -> bool {
    let yields_to_budget = point.adjustable.rounds && point.scenario.measure.budget.is_some();
    is_planned(point, round) && !(yields_to_budget && round >= FEWEST_ROUNDS)
}
