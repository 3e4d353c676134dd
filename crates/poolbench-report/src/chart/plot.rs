//! Series against an x axis, in one panel or in a grid of them.

use indexmap::IndexMap;

use super::axis::Scale;
use super::frame::{Frame, TICK_LINE};
use super::marks::{Labels, MARK_LINE};
use super::{Align, Axis, Canvas, Colour, Dot, Drawing, Font, Ink, Mark, Rect, Series, Shape};

/// More lines than this cannot be told apart in one panel.
const MOST_LINES: usize = 6;
const PANEL_GAP: f64 = 20.0;
const TITLE_LINE: f64 = 20.0;

/// All its panels share both scales.
#[derive(Clone, Debug)]
pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub panels: Vec<Panel>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug)]
pub struct Panel {
    /// May be empty.
    pub title: String,
    pub series: Vec<Series>,
}

impl Plot {
    /// A few lines share a panel. Of many, each has its own, with the others in grey behind it.
    pub fn lines(x: Axis, y: Axis, series: Vec<Series>) -> Self {
        if series.len() <= MOST_LINES {
            return Self::panels(x, y, [Panel { title: String::new(), series }]);
        }
        let backdrop = |series: &Series| {
            let dots = series.dots.iter().map(|dot| Dot::at(dot.x, dot.y.map(|y| y.value)));
            Series::new("", Colour::GHOST, Shape::Backdrop, dots)
        };
        let backdrops: Vec<Series> = series.iter().take(4 * MOST_LINES).map(backdrop).collect();
        let panels = series.into_iter().map(|mut series| Panel {
            title: std::mem::take(&mut series.name),
            series: backdrops.iter().cloned().chain([series]).collect(),
        });
        Self::panels(x, y, panels)
    }

    pub fn panels(x: Axis, y: Axis, panels: impl IntoIterator<Item = Panel>) -> Self {
        Self { x, y, panels: panels.into_iter().collect(), marks: Vec::new() }
    }

    pub fn marked(self, marks: impl IntoIterator<Item = Mark>) -> Self {
        Self { marks: marks.into_iter().collect(), ..self }
    }

    fn legend(&self) -> Vec<(&str, Ink)> {
        let series = self.panels.iter().flat_map(|panel| &panel.series);
        let named = series.filter(|it| !it.name.is_empty()).map(|it| (it.name.as_str(), it.ink));
        named.collect::<IndexMap<_, _>>().into_iter().collect()
    }

    /// How many panels stand side by side, and how high each is.
    fn grid(&self, is_narrow: bool) -> (usize, f64) {
        match (self.panels.len(), is_narrow) {
            (0 | 1, false) => (1, 280.0),
            (0 | 1, true) => (1, 210.0),
            (2 | 4, false) => (2, 140.0),
            (_, false) => (3, 110.0),
            (2..=6, true) => (1, 90.0),
            (_, true) => (2, 80.0),
        }
    }

    fn scales(&self, stacks: &[Vec<Series>]) -> (Scale<'_>, Scale<'_>) {
        let dots = || stacks.iter().flatten().flat_map(|series| &series.dots);
        let xs = dots().map(|dot| dot.x).chain(self.marks.iter().map(|mark| mark.from));
        // One very wide interval must not flatten every line, so it may be cut off.
        let ys = dots().filter_map(|dot| dot.y);
        let ys = ys.flat_map(|y| [y.value, y.high.unwrap_or(y.value).min(y.value * 1.25)]);
        (Scale::new(&self.x, xs), Scale::new(&self.y, ys).padded())
    }
}

impl Drawing for Plot {
    fn draw(&self, canvas: &mut Canvas, top: f64) -> f64 {
        let stacks: Vec<_> = self.panels.iter().map(|it| Series::stacked(&it.series)).collect();
        let (x, y) = self.scales(&stacks);
        let (columns, height) = self.grid(canvas.is_narrow());
        let y_ticks = y.ticks((height / 36.0) as usize + 2);
        let left = Canvas::MARGIN + Font::TICK.widest(y_ticks.iter().map(|(_, it)| it)) + 8.0;
        let pitch = (canvas.right() - 4.0 - left + PANEL_GAP) / columns as f64;
        let frame = |column: usize, top: f64| {
            let left = left + column as f64 * pitch;
            let rect = Rect { left, top, right: left + pitch - PANEL_GAP, bottom: top + height };
            Frame { rect, x: &x, y: &y }
        };
        let labels = Labels::new(&self.marks, &frame(0, 0.0));

        let top = canvas.legend(&self.legend(), top);
        let mut top = canvas.paragraph(&self.y.title, top, Font::TICK) + 4.0;
        let has_titles = self.panels.iter().any(|panel| !panel.title.is_empty());
        for (row, (panels, stacks)) in
            self.panels.chunks(columns).zip(stacks.chunks(columns)).enumerate()
        {
            let has_labels = row == 0 && !self.marks.is_empty();
            let above = if has_titles { TITLE_LINE } else { 4.0 };
            let above = above + if has_labels { MARK_LINE } else { 0.0 };
            for (column, (panel, stack)) in panels.iter().zip(stacks).enumerate() {
                let frame = frame(column, top + above);
                let title = Font::HEADING.fitted(&panel.title, pitch - PANEL_GAP);
                canvas.text(&title, (frame.rect.left, top + 8.0), Align::Left, Font::HEADING);
                frame.grid(canvas, &y_ticks, column == 0);
                self.marks.iter().for_each(|mark| mark.shade(canvas, &frame));
                stack.iter().for_each(|series| series.draw(canvas, &frame));
                if has_labels {
                    labels.draw(canvas, frame.rect);
                }
            }
            top += above + height + TICK_LINE + 8.0;
        }
        let title = Font::TICK.fitted(&self.x.title, canvas.right() - left);
        canvas.text(&title, ((left + canvas.right()) / 2.0, top), Align::Centre, Font::TICK);
        canvas.paragraph(&labels.key, top + 10.0, Font::TICK)
    }
}
