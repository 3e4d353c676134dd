//! Published figures beside measured ones.

use indexmap::{IndexMap, IndexSet};
use poolbench_analysis::{Estimate, Row, claim_figure, points_at};
use poolbench_spec::{Benchmark, Figures, Provenance};

use crate::chart::{Bar, BarGroup, Bars, Chart};
use crate::sections::ResultView;
use crate::words::{self, Unit, listed};
use crate::{Block, Cell, Table};

/// By pool, or by the value of a matrix key.
type Labelled = IndexMap<String, Estimate>;

pub(super) fn block(view: &ResultView, benchmark: &Benchmark, figures: &Figures) -> Option<Block> {
    let published = figures.published.iter();
    let published = published.map(|(label, it)| (label.clone(), Estimate::bare(it.value())));
    let marks = listed(figures.marks.iter().map(|mark| match mark {
        Provenance::Chart => "read off a chart",
        Provenance::SecondHand => "second-hand",
    }));
    let then = if marks.is_empty() { "Published".into() } else { format!("Published ({marks})") };
    let sides =
        [(then, published.collect()), ("Measured".into(), measured(view, benchmark, figures))];
    match sides.each_ref().map(|(_, side)| side.is_empty()) {
        [true, true] => None,
        [_, false] if figures.bars => Some(Block::Chart(bars(view, benchmark, figures, &sides))),
        _ => Some(Block::Table(table(figures, &sides))),
    }
}

fn measured(view: &ResultView, benchmark: &Benchmark, figures: &Figures) -> Labelled {
    let points = points_at(view.result, benchmark, &figures.scenario, &figures.at);
    let label = |row: &Row| match &figures.along {
        None => Some(row.id.pool.clone()),
        Some(along) if along.pool == row.id.pool => row.id.params.get(&along.key).map(words::value),
        Some(_) => None,
    };
    let rows = points.iter().flat_map(|&(point, _)| view.summary.rows_at(point));
    rows.filter_map(|row| Some((label(row)?, claim_figure(row, figures.figure)?)))
        .filter(|(_, figure)| figure.high.is_some_and(f64::is_finite))
        .collect()
}

fn table(figures: &Figures, sides: &[(String, Labelled); 2]) -> Table {
    let unit = Unit::of(figures.figure);
    let labels: IndexSet<&String> = sides.iter().flat_map(|(_, side)| side.keys()).collect();
    let line = |(title, side): &(String, Labelled)| {
        let values = labels.iter().map(|&label| side.get(label).map(|figure| figure.value));
        let cells = values.map(|value| Cell::figure(unit.or_dash(value)));
        [Cell::text(title)].into_iter().chain(cells).collect()
    };
    let columns = [""].into_iter().chain(labels.iter().map(|label| label.as_str()));
    let lines = sides.iter().filter(|(_, side)| !side.is_empty()).map(line);
    Table::new(columns, lines).captioned(&figures.caption)
}

fn bars(
    view: &ResultView,
    benchmark: &Benchmark,
    figures: &Figures,
    sides: &[(String, Labelled); 2],
) -> Chart {
    let bar = |(pool, &figure): (&String, &Estimate)| {
        Bar::new(pool, view.palette.ink(pool).colour, figure)
    };
    let groups = sides.iter().filter(|(_, side)| !side.is_empty()).map(|(title, side)| BarGroup {
        title: title.clone(),
        bars: side.iter().map(bar).collect(),
    });
    Chart::new(
        &format!("{}: {}", benchmark.name, figures.caption),
        "All rounds together, with the least and the greatest round. Each group has its own scale.",
        &Bars::new(Unit::of(figures.figure), groups),
    )
}
