//! Every finding of a result.

use std::collections::HashSet;

use poolbench_spec::{Metric, RunKind, RunResult, SweepPhase};
use serde::Serialize;

use crate::{
    BrokenLimit, ClaimVerdict, JudgedCheck, JudgedClaim, Model, PairedRatio, Precision, Row,
    RuleMap, SizeForAll, Sizing, Standing, Warning, WarningKind, fit,
};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// By point, and then in the order of its pools. A pool that has no trial yet has no row.
    pub rows: Vec<Row>,
    pub ratios: Vec<PairedRatio>,
    /// One for each point that has rows.
    pub standings: Vec<Standing>,
    pub broken_limits: Vec<BrokenLimit>,
    pub warnings: Vec<Warning>,
    pub precision: Vec<Precision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Vec<JudgedClaim>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<JudgedCheck>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sizing: Option<Vec<Sizing>>,
    /// Only if the sweep chose its pools itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_for_all: Option<Vec<SizeForAll>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub map: Option<RuleMap>,
}

impl Summary {
    /// What follows from the trials alone: everything but a sweep's fits and map.
    pub fn of(result: &RunResult) -> Self {
        let mut summary = Self::general(result);
        summary.answer(result);
        summary.precision = Precision::all(result, &summary);
        summary.warnings.extend(summary.precision.iter().filter_map(Warning::of_precision));
        summary
    }

    /// With the fits and the map, which take seconds of simulation.
    pub fn modelled(result: &RunResult, model: Model) -> Self {
        let (mut summary, seed) = (Self::of(result), result.header.seed);
        let sizings = summary.sizing.iter_mut().flatten();
        for sizing in sizings.filter(|sizing| result.points[sizing.point].server.is_some()) {
            sizing.fit = fit(sizing, model, seed);
        }
        if let RunKind::Map { backend } = &result.header.kind {
            summary.map = Some(RuleMap::of(backend, model, seed));
        }
        summary
    }

    /// Adds the key of the verb that made the result.
    fn answer(&mut self, result: &RunResult) {
        match &result.header.kind {
            RunKind::Run | RunKind::Map { .. } => {}
            RunKind::Reproduce(asked) => self.claims = Some(JudgedClaim::all(asked, result, self)),
            RunKind::Sweep(sweep) => {
                use WarningKind::{CutOff, Dropped, GrowingBacklog, Starved};
                let sizings = Sizing::all(result, sweep);
                self.size_for_all = sweep.usual_pools.then(|| SizeForAll::all(result, &sizings));
                self.sizing = Some(sizings);
                // A sweep tries sizes that are too small on purpose.
                self.warnings.retain(|it| !matches!(it.kind, Dropped | GrowingBacklog | CutOff));
                // A pool that starves clients does so at every size.
                let mut starved = HashSet::new();
                self.warnings.retain(|it| it.kind != Starved || starved.insert(it.pools.clone()));
            }
            RunKind::Check { .. } => {
                self.checks = Some(JudgedCheck::all(result, &self.rows));
                // Timeouts and errors are what these scenarios are made to cause.
                self.warnings.retain(|warning| warning.kind == WarningKind::PartialRun);
            }
        }
    }

    fn general(result: &RunResult) -> Self {
        let mut rows = Row::all(result);
        rows.retain(|row| !result.points[row.point].phase.is_some_and(SweepPhase::is_preparation));
        let mut summary = Self { warnings: Warning::all(result, &rows), ..Self::default() };
        for rows in rows.chunk_by(|one, next| one.point == next.point) {
            let (index, point) = (rows[0].point, &result.points[rows[0].point]);
            let standing = Standing::at(index, point, rows);
            summary.ratios.extend(PairedRatio::all(rows, Metric::PerSecond));
            if standing.metric != Metric::PerSecond {
                summary.ratios.extend(PairedRatio::all(rows, standing.metric));
            }
            summary.standings.push(standing);
            let broken = rows.iter().flat_map(|row| BrokenLimit::all(&point.scenario, row));
            summary.broken_limits.extend(broken);
        }
        Self { rows, ..summary }
    }

    /// Whether the verb got an answer to any part of what it was asked.
    pub fn has_answer(&self) -> bool {
        if let Some(sizes) = &self.size_for_all {
            sizes.iter().any(|size| size.recommended.is_some())
        } else if let Some(sizings) = &self.sizing {
            sizings.iter().any(|sizing| sizing.recommended.is_some())
        } else if let Some(checks) = &self.checks {
            checks.iter().any(JudgedCheck::is_answer)
        } else if let Some(claims) = &self.claims {
            claims.iter().any(|claim| claim.verdict != ClaimVerdict::NotRun || claim.has_figures())
        } else {
            self.map.is_some() || self.standings.iter().any(|standing| standing.is_answer)
        }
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
