//! How long requests took: percentile curves and histograms.

use poolbench_analysis::Row;
use poolbench_spec::Latencies;

use super::PointView;
use super::{ResultView, ScenarioView};
use crate::chart::{Axis, Chart, Dot, Panel, Plot, Series, Shape};
use crate::words::Unit;
use crate::{Block, Section};

/// The curves end at one request in this many.
const RAREST: f64 = 10_000.0;
const DOTS_PER_DECADE: f64 = 12.0;
const MOST_BINS: f64 = 60.0;

pub(super) fn section(view: &ResultView, group: &ScenarioView) -> Section {
    let mut blocks = group.in_detail(|at| {
        let rows: Vec<&Row> =
            at.charted().filter(|it| it.is_ok() && it.latency.merged.count() > 0).collect();
        if rows.is_empty() {
            return Vec::new();
        }
        let waits =
            percentiles(view, at, &rows, "wait for a connection", |row| &row.acquire.merged);
        vec![
            percentiles(view, at, &rows, "latency", |row| &row.latency.merged),
            histograms(view, at, &rows),
            Block::Folded {
                summary: "The wait for a connection alone".into(),
                blocks: vec![waits],
            },
        ]
    });
    if group.scenario().counts_without_clock() && !blocks.is_empty() {
        let note = "These times come from a second pass, and include the cost of reading the \
                    clock. Throughput was counted without one.";
        blocks.push(Block::Note(note.into()));
    }
    Section::new("Latency", blocks)
}

pub(super) fn percentiles(
    view: &ResultView,
    at: PointView,
    rows: &[&Row],
    what: &str,
    times: fn(&Row) -> &Latencies,
) -> Block {
    let curve = |row: &&Row| {
        let steps = 0..=(RAREST.log10() * DOTS_PER_DECADE) as u32;
        let one_in = steps.map(|step| 10_f64.powf(f64::from(step) / DOTS_PER_DECADE).max(1.01));
        let dots = one_in.take_while(|&one_in| one_in <= times(row).count() as f64).map(|one_in| {
            Dot::at(one_in, times(row).quantile_ns(1.0 - 1.0 / one_in).map(|nanos| nanos as f64))
        });
        Series::new(&row.id.pool, view.palette.ink(&row.id.pool), Shape::MarkedLine, dots)
    };
    let ticks = [(2.0, "50"), (10.0, "90"), (100.0, "99"), (1e3, "99.9"), (RAREST, "99.99")];
    let ticks = ticks.map(|(one_in, label)| (one_in, label.to_owned())).into();
    let x = Axis { ticks, ..Axis::log("percentile", Unit::Number) };
    let plot = Plot::lines(x, Axis::log("", Unit::Nanos), rows.iter().map(curve).collect());
    let subtitle = "All rounds together, failures included; lower is better.";
    Block::Chart(Chart::new(&format!("{}: {what} by percentile", at.place()), subtitle, &plot))
}

fn histograms(view: &ResultView, at: PointView, rows: &[&Row]) -> Block {
    let ends =
        rows.iter().flat_map(|row| [0.001, 0.9999].map(|it| row.latency.merged.quantile_ns(it)));
    let ends = ends.flatten().map(|nanos| nanos.max(1) as f64);
    let (low, high) = ends.fold((f64::MAX, 1.0_f64), |(low, high), it| (low.min(it), high.max(it)));
    let (low, high) = (low / 1.3, high * 1.3);
    // Bins narrower than a few of the histogram's own buckets would show only those buckets.
    let width = ((high / low).ln() / MOST_BINS).max(0.04);
    let bins = ((high / low).ln() / width).ceil() as usize;
    let panel = |row: &&Row| {
        let mut shares = vec![0.0; bins];
        for found in row.latency.merged.histogram().iter_recorded() {
            let bin = ((found.value_iterated_to() as f64 / low).ln() / width).floor();
            if let Some(share) = shares.get_mut(bin as usize).filter(|_| bin >= 0.0) {
                *share += found.count_at_value() as f64 / row.latency.merged.count() as f64;
            }
        }
        let edge = |bin: usize| low * (bin as f64 * width).exp();
        let steps = shares.iter().enumerate();
        let dots =
            steps.flat_map(|(bin, &share)| [bin, bin + 1].map(|it| Dot::at(edge(it), share)));
        let area = Series::new("", view.palette.ink(&row.id.pool), Shape::Area, dots);
        Panel { title: row.id.pool.clone(), series: vec![area] }
    };
    let (x, y) = (Axis::log("latency", Unit::Nanos), Axis::linear("", Unit::Share));
    let title = format!("{}: latency histograms", at.place());
    let subtitle = "The share of requests that took each time.";
    Block::Chart(Chart::new(&title, subtitle, &Plot::panels(x, y, rows.iter().map(panel))))
}
