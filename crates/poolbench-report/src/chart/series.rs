//! Lines, bands and areas.

use poolbench_analysis::Estimate;

use super::frame::Frame;
use super::{Canvas, Ink};

/// A line with more dots than this has markers on only some of them.
const MOST_MARKERS: usize = 24;

#[derive(Clone, Debug)]
pub struct Series {
    /// For the legend, which leaves out an empty name.
    pub name: String,
    pub ink: Ink,
    pub shape: Shape,
    /// In order of x.
    pub dots: Vec<Dot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// With a marker on each measured point.
    MarkedLine,
    Line,
    /// Thin, and behind the others.
    Backdrop,
    /// Stacked on the earlier areas of its panel, which must have the same x values.
    Area,
}

/// A dot without a value breaks the line. Intervals are drawn as a band.
#[derive(Clone, Copy, Debug)]
pub struct Dot {
    pub x: f64,
    pub y: Option<Estimate>,
}

impl Dot {
    /// A dot with no interval.
    pub fn at(x: f64, y: impl Into<Option<f64>>) -> Self {
        Self { x, y: y.into().map(Estimate::bare) }
    }
}

impl Series {
    pub fn new(
        name: impl Into<String>,
        ink: impl Into<Ink>,
        shape: Shape,
        dots: impl IntoIterator<Item = Dot>,
    ) -> Self {
        Self { name: name.into(), ink: ink.into(), shape, dots: dots.into_iter().collect() }
    }

    /// Raises each area to stand on those before it, as a band from their top to its own.
    pub(super) fn stacked(all: &[Self]) -> Vec<Self> {
        let mut floors = vec![0.0; all.iter().map(|series| series.dots.len()).max().unwrap_or(0)];
        let mut all = all.to_vec();
        for area in all.iter_mut().filter(|series| series.shape == Shape::Area) {
            for (dot, floor) in area.dots.iter_mut().zip(&mut floors) {
                let top = *floor + dot.y.map_or(0.0, |y| y.value);
                dot.y = Some(Estimate { value: top, low: Some(*floor), high: Some(top) });
                *floor = top;
            }
        }
        all
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, frame: &Frame) {
        let shown = |dot: &Dot| {
            let y = dot.y.filter(|y| frame.y.axis.shows(y.value) && frame.x.axis.shows(dot.x))?;
            Some((dot.x, y))
        };
        let dots: Vec<Option<(f64, Estimate)>> = self.dots.iter().map(shown).collect();
        for run in dots.split(Option::is_none).filter(|run| !run.is_empty()) {
            let edge = |side: fn(Estimate) -> Option<f64>| {
                run.iter().flatten().map(move |&(x, y)| frame.at(x, side(y).unwrap_or(y.value)))
            };
            if run.iter().flatten().any(|(_, y)| y.interval().is_some()) {
                let band: Vec<_> = edge(|y| y.high).chain(edge(|y| y.low).rev()).collect();
                let opacity = if self.shape == Shape::Area { 0.85 } else { 0.16 };
                canvas.polygon(&band, self.ink.colour, opacity);
            }
            self.stroke(canvas, &edge(|_| None).collect::<Vec<_>>());
        }
    }

    fn stroke(&self, canvas: &mut Canvas, points: &[(f64, f64)]) {
        let colour = self.ink.colour;
        match (self.shape, points) {
            (Shape::Area, _) => {}
            (Shape::Backdrop, _) => canvas.line(points, colour, 1.0),
            (Shape::Line, &[(x, y)]) => canvas.line(&[(x - 1.0, y), (x + 1.0, y)], colour, 2.0),
            (Shape::Line, _) => canvas.line(points, colour, 1.5),
            (Shape::MarkedLine, _) => {
                canvas.line(points, colour, 2.0);
                let every = if points.len() > MOST_MARKERS { points.len() / 5 } else { 1 };
                points
                    .iter()
                    .rev()
                    .step_by(every)
                    .for_each(|&point| canvas.marker(point, self.ink));
            }
        }
    }
}
