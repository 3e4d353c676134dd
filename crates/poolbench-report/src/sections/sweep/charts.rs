//! A sweep's charts, all against the size of the pool.

use std::collections::BTreeMap;

use poolbench_analysis::{AtSize, CUT_OFF, FittedSize, ModelFit, Sizing};
use poolbench_spec::Goal;

use crate::Block;
use crate::chart::{Axis, Chart, Colour, Dot, Ink, Mark, Marker, Plot, Series, Shape};
use crate::words::sizing::rule_name;
use crate::words::{Unit, listed, time};

const FIRST: Ink = Ink { colour: Colour::new(0x0072B2, 0x3D9BE0), marker: Marker::Circle };
const SECOND: Ink = Ink { colour: Colour::new(0xE69F00, 0xF0B429), marker: Marker::Square };

fn plot(sizing: &Sizing, y: Axis, series: Vec<Series>) -> Plot {
    let title = if sizing.instances > 1 { "Pool size of each instance" } else { "Pool size" };
    let sizes = sizing.curve.iter().map(|at| at.size.into());
    Plot::lines(Axis::log(title, Unit::Number).ticked(sizes), y, series)
}

/// One for each size that is recommended or that a rule names.
fn marks(sizing: &Sizing) -> Vec<Mark> {
    let rules = sizing.rules.iter().filter_map(|rule| Some((rule.size?, rule_name(rule.name))));
    let named = sizing.recommended.map(|size| (size, "recommended")).into_iter().chain(rules);
    let mut names: BTreeMap<u32, Vec<&str>> = BTreeMap::new();
    for (size, name) in named.filter(|&(size, _)| sizing.at(size).is_some()) {
        names.entry(size).or_default().push(name);
    }
    let mark = |(size, names): (u32, Vec<&str>)| {
        let mark = Mark::at(size.into(), format!("{}: {size}", listed(names)));
        if sizing.recommended == Some(size) { mark.coloured(Colour::ALARM) } else { mark }
    };
    names.into_iter().map(mark).collect()
}

fn measured(sizing: &Sizing, name: &str, ink: Ink) -> Series {
    let dots = sizing.curve.iter().map(|at| Dot { x: at.size.into(), y: Some(at.per_second) });
    Series::new(name, ink, Shape::MarkedLine, dots)
}

fn level(sizing: &Sizing, name: &str, y: f64) -> Series {
    let dots = sizing.curve.iter().map(|at| Dot::at(at.size.into(), y));
    Series::new(name, Colour::GREY, Shape::Backdrop, dots)
}

fn per_second() -> Axis {
    Axis::linear("Requests a second", Unit::Number)
}

pub(super) fn throughput(sizing: &Sizing, ink: Ink) -> Option<Block> {
    let cut_off = level(sizing, "95% of the peak", CUT_OFF * sizing.peak_per_second?.value);
    let plot = plot(sizing, per_second(), vec![cut_off, measured(sizing, &sizing.pool, ink)]);
    let how = "Higher is better. The band is the 95% interval.";
    Some(Block::Chart(Chart::new("Throughput against pool size", how, &plot.marked(marks(sizing)))))
}

pub(super) fn latency(sizing: &Sizing) -> Option<Block> {
    let line = |name, ink, mean: fn(&AtSize) -> Option<f64>| {
        let dots = sizing.curve.iter().map(|at| Dot::at(at.size.into(), mean(at)));
        Series::new(name, ink, Shape::MarkedLine, dots)
    };
    let lines = vec![
        line("Waiting for the pool", SECOND, |at| at.waiting_ns),
        line("In the database", FIRST, |at| at.holding_ns),
    ];
    let plot = plot(sizing, Axis::log("Mean time", Unit::Nanos), lines).marked(marks(sizing));
    let clients = sizing.clients?;
    let how = format!(
        "With {clients} clients. Past the peak, a larger pool only moves the queue into the database."
    );
    Some(Block::Chart(Chart::new("Latency against pool size", &how, &plot)))
}

pub(super) fn at_rate(sizing: &Sizing, goal: Goal) -> Option<Block> {
    let dots = sizing.at_rate.iter().map(|at| Dot { x: at.size.into(), y: at.p99_ns });
    let lines = vec![
        level(sizing, &format!("The goal, {}", time(goal.p99.0)), goal.p99.as_nanos() as f64),
        Series::new("p99", FIRST, Shape::MarkedLine, dots),
    ];
    let plot = plot(sizing, Axis::log("Latency", Unit::Nanos), lines).marked(marks(sizing));
    let title = format!("p99 at {} against pool size", Unit::PerSecond.format(goal.rate));
    let chart = || Chart::new(&title, "Lower is better. The band is the 95% interval.", &plot);
    (!sizing.at_rate.is_empty()).then(chart).map(Block::Chart)
}

pub(super) fn fit(sizing: &Sizing, fit: &ModelFit, ink: Ink) -> Block {
    let line = |name: String, colour: Colour, rate: fn(&FittedSize) -> f64| {
        let dots = fit.curve.iter().map(|at| Dot::at(at.size.into(), rate(at)));
        Series::new(name, colour, Shape::Line, dots)
    };
    let fitted = format!("sim, crowding {}", Unit::Number.format(fit.crowding));
    let lines = vec![
        measured(sizing, "Measured", ink),
        line(fitted, Colour::ALARM, |at| at.per_second),
        line("sim, no crowding".into(), Colour::GREY, |at| at.per_second_uncrowded),
    ];
    let how = "The real database, and the simulated one that comes closest to it.";
    Block::Chart(Chart::new(
        "Measured and modelled throughput",
        how,
        &plot(sizing, per_second(), lines),
    ))
}
