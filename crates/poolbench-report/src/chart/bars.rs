//! Bars that lie down, each with its name and its figure.

use poolbench_analysis::Estimate;

use super::axis::Scale;
use super::frame::{TICK_LINE, across, x_grid};
use super::{Align, Axis, Canvas, Colour, Drawing, Font, Ink, Rect};
use crate::words::Unit;

const PITCH: f64 = 23.0;
const HALF_THICKNESS: f64 = 8.0;
/// The most of the chart's width that names may take.
const NAMES_SHARE: f64 = 0.36;

#[derive(Clone, Debug)]
pub struct Bars {
    pub unit: Unit,
    /// Names the parts of stacked bars.
    pub legend: Vec<(String, Colour)>,
    /// Each has a scale of its own, from zero.
    pub groups: Vec<BarGroup>,
}

#[derive(Clone, Debug)]
pub struct BarGroup {
    /// May be empty.
    pub title: String,
    pub bars: Vec<Bar>,
}

#[derive(Clone, Debug)]
pub struct Bar {
    label: String,
    parts: Vec<(Colour, f64)>,
    interval: Option<(f64, f64)>,
    /// Takes the place of the figure.
    remark: Option<String>,
}

impl Bar {
    /// A bar, with a whisker for its interval.
    pub fn new(label: impl Into<String>, colour: Colour, figure: Estimate) -> Self {
        Self { interval: figure.interval(), ..Self::stacked(label, [(colour, figure.value)]) }
    }

    pub fn stacked(
        label: impl Into<String>,
        parts: impl IntoIterator<Item = (Colour, f64)>,
    ) -> Self {
        let parts = parts.into_iter().collect();
        Self { label: label.into(), parts, interval: None, remark: None }
    }

    /// No bar, and a word or two that says why.
    pub fn absent(label: impl Into<String>, why: impl Into<String>) -> Self {
        Self { remark: Some(why.into()), ..Self::stacked(label, []) }
    }

    fn length(&self) -> f64 {
        self.parts.iter().map(|(_, length)| length).sum()
    }

    /// Where its whisker ends.
    fn reach(&self) -> f64 {
        self.interval.map_or(self.length(), |(_, high)| high)
    }

    fn draw(&self, canvas: &mut Canvas, x: impl Fn(f64) -> f64, y: f64, unit: Unit) {
        let mut start = 0.0;
        for &(colour, length) in self.parts.iter().filter(|(_, length)| *length > 0.0) {
            let (left, top, bottom) = (x(start), y - HALF_THICKNESS, y + HALF_THICKNESS);
            start += length;
            canvas.rect(Rect { left, top, right: x(start).max(left + 1.0), bottom }, colour, 1.0);
        }
        if let Some((low, high)) = self.interval {
            canvas.line(&[(x(low), y), (x(high), y)], Colour::TEXT, 1.0);
            for end in [x(low), x(high)] {
                canvas.line(&[(end, y - 4.0), (end, y + 4.0)], Colour::TEXT, 1.0);
            }
        }
        let (text, font) = match &self.remark {
            Some(remark) => (remark.clone(), Font::SUBTITLE),
            None => (unit.format(self.length()), Font::LABEL),
        };
        let left = x(self.reach()) + 6.0;
        canvas.text(&font.fitted(&text, canvas.right() - left), (left, y), Align::Left, font);
    }
}

impl Bars {
    pub fn new(unit: Unit, groups: impl IntoIterator<Item = BarGroup>) -> Self {
        Self { unit, legend: Vec::new(), groups: groups.into_iter().collect() }
    }

    pub fn with_legend<'a>(self, parts: impl IntoIterator<Item = (&'a str, Colour)>) -> Self {
        let legend = parts.into_iter().map(|(name, colour)| (name.to_owned(), colour)).collect();
        Self { legend, ..self }
    }
}

impl Drawing for Bars {
    fn draw(&self, canvas: &mut Canvas, top: f64) -> f64 {
        let bars = || self.groups.iter().flat_map(|group| &group.bars);
        let names =
            Font::LABEL.widest(bars().map(|bar| &bar.label)).min(canvas.right() * NAMES_SHARE);
        let figures = Font::LABEL.widest(bars().map(|bar| self.unit.format(bar.length())));
        let (left, right) = (Canvas::MARGIN + names + 8.0, canvas.right() - figures - 8.0);
        let axis = Axis::linear("", self.unit);

        let legend = self.legend.iter().map(|(name, colour)| (name.as_str(), Ink::from(*colour)));
        let mut top = canvas.legend(&legend.collect::<Vec<_>>(), top);
        for group in &self.groups {
            top = canvas.paragraph(&group.title, top, Font::HEADING) + 2.0;
            let rect = Rect { left, top, right, bottom: top + PITCH * group.bars.len() as f64 };
            // One very wide interval must not shrink every bar, so it may be cut off.
            let longest = group.bars.iter().map(Bar::length).fold(0.0, f64::max);
            let scale =
                Scale::new(&axis, group.bars.iter().map(|bar| bar.reach().min(longest * 2.0)));
            x_grid(canvas, rect, &scale);
            for (index, bar) in group.bars.iter().enumerate() {
                let y = top + PITCH * (index as f64 + 0.5);
                let name = Font::LABEL.fitted(&bar.label, names);
                canvas.text(&name, (left - 8.0, y), Align::Right, Font::LABEL);
                bar.draw(canvas, |value| across(rect, &scale, value), y, self.unit);
            }
            top = rect.bottom + TICK_LINE + 8.0;
        }
        top - 8.0
    }
}
