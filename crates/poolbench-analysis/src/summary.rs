//! All that is computed from a result.

use std::collections::BTreeMap;

use poolbench_spec::{FORMAT, Question, RuleMap, RunResult, Sweep};
use serde::Serialize;

use crate::{
    BrokenLimit, Checked, JudgedClaim, Metric, PairedRatio, Row, Sizing, Standing, Warning,
    WarningKind,
};

/// What `--json` prints, and `result.json` holds beside the trials.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub format: u32,
    /// By point, and then in the order of its pools. A pool that has no trial yet has no row.
    pub rows: Vec<Row>,
    pub ratios: Vec<PairedRatio>,
    /// One for each point that has rows.
    pub standings: Vec<Standing>,
    pub broken_limits: Vec<BrokenLimit>,
    pub warnings: Vec<Warning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Vec<JudgedClaim>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<Checked>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sizing: Option<Vec<Sizing>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub map: Option<RuleMap>,
}

impl Summary {
    pub fn of(result: &RunResult) -> Self {
        let mut summary = Self::general(result);
        summary.answer(result);
        summary
    }

    /// Adds the key of the verb that made the result.
    fn answer(&mut self, result: &RunResult) {
        match &result.header.question {
            Question::Run => {}
            Question::Reproduce(asked) => self.claims = Some(JudgedClaim::all(asked, result, self)),
            Question::Sweep(sweep) => {
                use WarningKind::{Dropped, GrowingBacklog};
                self.sizing = Some(Sizing::all(result, sweep));
                // A sweep tries sizes that are too small on purpose.
                self.warnings.retain(|warning| !matches!(warning.kind, Dropped | GrowingBacklog));
            }
            Question::Map(map) => self.map = Some((**map).clone()),
            Question::Check { options } => {
                self.checks = Some(Checked::all(result, options));
                // Timeouts and errors are what these scenarios are made to cause.
                self.warnings.retain(|warning| warning.kind == WarningKind::PartialRun);
            }
        }
    }

    fn general(result: &RunResult) -> Self {
        let mut rows = rows(result);
        rows.retain(|row| Sweep::scouting_batch(&result.points[row.point]).is_none());
        let mut summary =
            Self { format: FORMAT, warnings: Warning::all(result, &rows), ..Self::default() };
        for rows in rows.chunk_by(|one, next| one.point == next.point) {
            let (index, point) = (rows[0].point, &result.points[rows[0].point]);
            let standing = Standing::at(index, point, rows);
            summary.ratios.extend(PairedRatio::all(rows, Metric::PerSecond));
            if standing.metric != Metric::PerSecond {
                summary.ratios.extend(PairedRatio::all(rows, standing.metric));
            }
            summary.standings.push(standing);
            let broken = rows.iter().flat_map(|row| BrokenLimit::all(&point.scenario.limits, row));
            summary.broken_limits.extend(broken);
        }
        Self { rows, ..summary }
    }

    /// The rows of the point with this index.
    pub fn rows_at(&self, point: usize) -> &[Row] {
        let start = self.rows.partition_point(|row| row.point < point);
        &self.rows[start..self.rows.partition_point(|row| row.point <= point)]
    }

    pub fn standing(&self, point: usize) -> Option<&Standing> {
        self.standings.get(self.standings.binary_search_by_key(&point, |it| it.point).ok()?)
    }

    pub fn row(&self, point: usize, pool: &str) -> Option<&Row> {
        self.rows_at(point).iter().find(|row| row.id.pool == pool)
    }
}

pub(crate) fn rows(result: &RunResult) -> Vec<Row> {
    let mut trials: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
    for (index, trial) in result.trials.iter().enumerate() {
        let mut entrants = result.points.get(trial.point).into_iter().flat_map(|at| &at.entrants);
        if let Some(entrant) = entrants.position(|entrant| entrant.name == trial.pool) {
            trials.entry((trial.point, entrant)).or_default().push(index);
        }
    }
    trials.into_values().filter_map(|trials| Row::of(result, trials)).collect()
}
