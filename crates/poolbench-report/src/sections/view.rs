//! A result and its summary, arranged for writing about.

use indexmap::IndexMap;
use poolbench_analysis::{Row, Standing, Summary};
use poolbench_spec::{Point, Role, RunResult, Scenario};

use crate::chart::Palette;
use crate::{Block, Cell, Table, words};

/// Tables of more points than this are folded, and charts of single points are made for no more.
const MOST_POINTS_IN_DETAIL: usize = 4;

pub struct ResultView<'a> {
    pub result: &'a RunResult,
    pub summary: &'a Summary,
    pub palette: Palette,
}

/// The points of one scenario that have rows. There is at least one.
pub struct ScenarioView<'a> {
    pub name: &'a str,
    pub points: Vec<PointView<'a>>,
}

/// A point, and what was found there.
#[derive(Clone, Copy)]
pub struct PointView<'a> {
    pub point: &'a Point,
    /// There is at least one.
    pub rows: &'a [Row],
    pub standing: &'a Standing,
}

impl<'a> ResultView<'a> {
    pub fn new(result: &'a RunResult, summary: &'a Summary) -> Self {
        let entrants = result.points.iter().flat_map(|point| &point.entrants);
        let pools =
            entrants.map(|entrant| (entrant.name.as_str(), result.header.pool(&entrant.pool)));
        Self { result, summary, palette: Palette::new(pools) }
    }

    pub fn points(&self) -> impl Iterator<Item = PointView<'a>> + use<'a> {
        let Self { result, summary, .. } = *self;
        summary.standings.iter().map(|standing| PointView {
            point: &result.points[standing.point],
            rows: summary.rows_at(standing.point),
            standing,
        })
    }

    pub fn groups(&self) -> Vec<ScenarioView<'a>> {
        let mut groups: IndexMap<&str, Vec<PointView>> = IndexMap::new();
        self.points().for_each(|at| groups.entry(&at.point.name).or_default().push(at));
        groups.into_iter().map(|(name, points)| ScenarioView { name, points }).collect()
    }
}

impl<'a> ScenarioView<'a> {
    /// As it is at the first point.
    pub fn scenario(&self) -> &'a Scenario {
        &self.points[0].point.scenario
    }

    pub fn rows(&self) -> impl Iterator<Item = &'a Row> {
        self.points.iter().flat_map(|at| at.rows)
    }

    /// Up to `most` points, evenly spread from the first to the last.
    pub fn spread(&self, most: usize) -> Vec<PointView<'a>> {
        let (count, last) = (self.points.len().min(most), self.points.len() - 1);
        (0..count).map(|index| self.points[index * last / (count - 1).max(1)]).collect()
    }

    /// What `blocks` makes of each point, or of a few if there are many.
    pub fn in_detail(&self, blocks: impl Fn(PointView<'a>) -> Vec<Block>) -> Vec<Block> {
        let points = self.spread(MOST_POINTS_IN_DETAIL);
        let mut shown: Vec<Block> = Vec::new();
        for &at in points.iter().rev() {
            // The last point, usually the hardest, is open.
            match blocks(at) {
                blocks if shown.is_empty() || blocks.is_empty() => shown.extend(blocks),
                blocks => {
                    shown.push(Block::Folded { summary: format!("At {}", at.params()), blocks })
                }
            }
        }
        if !shown.is_empty() && points.len() < self.points.len() {
            let (some, all) = (points.len(), self.points.len());
            shown.push(Block::Note(format!("These charts show {some} of the {all} points.")));
        }
        shown
    }

    /// A table of each ok row's `cells`, after its point and its pool, with no blank columns.
    pub fn table(&self, columns: &[&str], cells: impl Fn(&Row) -> Vec<Vec<Cell>>) -> Option<Table> {
        let mut lines = Vec::new();
        for at in &self.points {
            let mut params = at.values();
            for row in at.rows.iter().filter(|row| row.is_ok()) {
                for cells in cells(row) {
                    let names = [Cell::text(std::mem::take(&mut params)), Cell::pool(&row.id.pool)];
                    lines.push(names.into_iter().chain(cells).collect());
                }
            }
        }
        let keys = self.keys();
        let columns = [keys.as_str(), "Pool"].into_iter().chain(columns.iter().copied());
        (!lines.is_empty()).then(|| Table::new(columns, lines).without_blank_columns())
    }

    /// The keys of the matrix.
    pub fn keys(&self) -> String {
        self.points[0].point.params.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    /// Folds `blocks` if the scenario has many points.
    pub fn folded(&self, summary: &str, blocks: Vec<Block>) -> Vec<Block> {
        if self.points.len() <= MOST_POINTS_IN_DETAIL || blocks.is_empty() {
            return blocks;
        }
        vec![Block::Long { summary: summary.into(), blocks }]
    }
}

impl<'a> PointView<'a> {
    /// Such as `load.clients=64`; empty without a matrix.
    pub fn params(&self) -> String {
        words::params(&self.point.params)
    }

    /// The same, without the keys.
    pub fn values(&self) -> String {
        self.point.params.values().map(words::value).collect::<Vec<_>>().join(", ")
    }

    /// The scenario's name, and the matrix point if there is one.
    pub fn place(&self) -> String {
        words::place(&self.point.name, &self.point.params)
    }

    pub fn row(&self, pool: &str) -> Option<&'a Row> {
        self.rows.iter().find(|row| row.id.pool == pool)
    }

    pub fn leader(&self) -> Option<&'a Row> {
        self.row(self.standing.leader.as_ref()?)
    }

    /// Whether bagpool ran here, and was tuned on this scenario.
    pub fn tuned_our_pool(&self) -> bool {
        self.point.scenario.bag_tuned && self.rows.iter().any(|row| row.role.is_ours())
    }

    /// The rows that charts show. The control is left out, since it would dwarf the pools.
    pub fn charted(&self) -> impl Iterator<Item = &'a Row> + use<'a> {
        let is_alone = self.rows.len() == 1;
        self.rows.iter().filter(move |row| is_alone || row.role != Role::Control)
    }
}
