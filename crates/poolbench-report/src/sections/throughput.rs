//! The headline charts: bars at each point, or lines over a matrix of numbers.

use indexmap::IndexMap;
use poolbench_analysis::{Estimate, Row};
use poolbench_spec::{Metric, Span};
use serde_json::Value;

use super::PointView;
use super::{ResultView, ScenarioView, results};
use crate::Block;
use crate::chart::{Axis, Bar, BarGroup, Bars, Chart, Dot, Plot, Series, Shape};
use crate::words::{self, Unit, metric_name};

const MOST_BAR_GROUPS: usize = 12;
const MOST_LINE_CHARTS: usize = 4;
/// Fewer values than this make no curve.
const FEWEST_FOR_LINES: usize = 3;

pub(super) fn charts(view: &ResultView, group: &ScenarioView) -> Vec<Block> {
    if let Some(curves) = Curves::of(group) {
        return curves.charts(view, group.name);
    }
    let by_latency = group.points.iter().any(|at| at.standing.metric != Metric::PerSecond);
    let metrics = by_latency.then_some(Metric::LatencyP99).into_iter().chain([Metric::PerSecond]);
    let points = group.spread(MOST_BAR_GROUPS);
    let mut blocks: Vec<Block> = metrics.map(|it| bars(view, group.name, &points, it)).collect();
    if points.len() < group.points.len() {
        let (some, all) = (points.len(), group.points.len());
        blocks.push(Block::Note(format!("The bars show {some} of the {all} points.")));
    }
    blocks
}

pub fn bars(view: &ResultView, name: &str, points: &[PointView], metric: Metric) -> Block {
    let group = |at: &PointView| {
        let mut rows: Vec<(&Row, Option<Estimate>)> =
            at.charted().map(|row| (row, estimate(row, metric))).collect();
        let badness = |figure: Option<Estimate>| {
            figure.map_or(f64::MAX, |it| if metric.more_is_better() { -it.value } else { it.value })
        };
        rows.sort_by(|one, other| badness(one.1).total_cmp(&badness(other.1)));
        let bars = rows.into_iter().map(|(row, figure)| match figure {
            Some(figure) => {
                let label =
                    format!("{}{}", row.id.pool, if row.starved { " (starved)" } else { "" });
                Bar::new(label, view.palette.ink(&row.id.pool).colour, figure)
            }
            None if row.is_ok() => Bar::absent(&row.id.pool, "not ranked"),
            None => Bar::absent(&row.id.pool, results::status(row.status).text),
        });
        BarGroup { title: at.params(), bars: bars.collect() }
    };
    let subtitle = format!("{} Whiskers are 95% intervals.", reading(metric));
    let bars = Bars::new(Unit::of(metric), points.iter().map(group));
    Block::Chart(Chart::new(&format!("{name}: {}", metric_name(metric)), &subtitle, &bars))
}

fn reading(metric: Metric) -> &'static str {
    match metric {
        Metric::PerSecond => "Successful requests a second; more is better.",
        _ => "Less is better. A pool that starved clients or failed over 1% is left out.",
    }
}

/// `None` for a row whose figure would mislead.
fn estimate(row: &Row, metric: Metric) -> Option<Estimate> {
    let flatters = !metric.more_is_better() && (row.starved || row.fails_often());
    row.estimate(metric).filter(|_| row.did_work() && !flatters)
}

/// A scenario's points along its longest axis of numbers or durations.
struct Curves<'a> {
    axis: Axis,
    /// By the values of the other axes; each in order of x.
    slices: IndexMap<String, Vec<(f64, PointView<'a>)>>,
}

impl<'a> Curves<'a> {
    fn of(group: &ScenarioView<'a>) -> Option<Self> {
        let keys = group.points[0].point.params.keys();
        let longest =
            keys.filter_map(|key| Self::along(group, key)).max_by_key(|it| it.axis.ticks.len());
        longest.filter(|curves| curves.axis.ticks.len() >= FEWEST_FOR_LINES)
    }

    fn along(group: &ScenarioView<'a>, key: &str) -> Option<Self> {
        let (mut xs, mut unit) = (Vec::new(), Unit::Number);
        let mut slices: IndexMap<String, Vec<(f64, PointView)>> = IndexMap::new();
        for &at in &group.points {
            let mut others = at.point.params.clone();
            let x;
            (x, unit) = quantity(&others.shift_remove(key)?)?;
            slices.entry(words::params(&others)).or_default().push((x, at));
            xs.push(x);
        }
        slices.values_mut().for_each(|slice| slice.sort_by(|one, other| one.0.total_cmp(&other.0)));
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        let is_log = xs[0] > 0.0 && xs[xs.len() - 1] >= 10.0 * xs[0];
        Some(Self { axis: Axis { is_log, ..Axis::linear(key, unit).ticked(xs) }, slices })
    }

    fn charts(&self, view: &ResultView, name: &str) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (others, slice) in self.slices.iter().take(MOST_LINE_CHARTS) {
            let others = if others.is_empty() { String::new() } else { format!(" ({others})") };
            for metric in [Metric::PerSecond, Metric::LatencyP99] {
                let title =
                    format!("{name}{others}: {} against {}", metric_name(metric), self.axis.title);
                let subtitle = format!("{} Bands are 95% intervals.", reading(metric));
                blocks.push(Block::Chart(Chart::new(
                    &title,
                    &subtitle,
                    &self.plot(view, slice, metric),
                )));
            }
        }
        if self.slices.len() > MOST_LINE_CHARTS {
            blocks.push(Block::Note("The charts show only the first part of the matrix.".into()));
        }
        blocks
    }

    fn plot(&self, view: &ResultView, slice: &[(f64, PointView)], metric: Metric) -> Plot {
        let mut lines: IndexMap<&str, Vec<Dot>> = IndexMap::new();
        for &(x, at) in slice {
            for row in at.charted() {
                lines.entry(&row.id.pool).or_default().push(Dot { x, y: estimate(row, metric) });
            }
        }
        let series = lines
            .into_iter()
            .map(|(pool, dots)| Series::new(pool, view.palette.ink(pool), Shape::MarkedLine, dots));
        let y = Axis { is_log: metric != Metric::PerSecond, ..Axis::linear("", Unit::of(metric)) };
        Plot::lines(self.axis.clone(), y, series.collect())
    }
}

fn quantity(value: &Value) -> Option<(f64, Unit)> {
    match value {
        Value::String(text) => Some((text.parse::<Span>().ok()?.as_nanos() as f64, Unit::Nanos)),
        _ => Some((value.as_f64()?, Unit::Number)),
    }
}
