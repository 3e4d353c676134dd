//! A rectangle with two scales, and its grid.

use super::axis::Scale;
use super::{Align, Canvas, Colour, Font, Rect};

/// The height under a frame that its ticks' labels take.
pub(super) const TICK_LINE: f64 = 20.0;
const LABEL_GAP: f64 = 8.0;

pub(super) struct Frame<'a> {
    pub rect: Rect,
    pub x: &'a Scale<'a>,
    pub y: &'a Scale<'a>,
}

impl Frame<'_> {
    pub fn across(&self, x: f64) -> f64 {
        across(self.rect, self.x, x)
    }

    pub fn at(&self, x: f64, y: f64) -> (f64, f64) {
        let Rect { top, bottom, .. } = self.rect;
        (self.across(x), bottom - self.y.share(y) * (bottom - top))
    }

    pub fn grid(&self, canvas: &mut Canvas, y_ticks: &[(f64, String)], has_y_labels: bool) {
        let Rect { left, right, bottom, .. } = self.rect;
        for (value, label) in y_ticks {
            let (_, y) = self.at(0.0, *value);
            canvas.line(&[(left, y), (right, y)], Colour::GRID, 1.0);
            if has_y_labels {
                canvas.text(label, (left - 6.0, y), Align::Right, Font::TICK);
            }
        }
        x_grid(canvas, self.rect, self.x);
        canvas.line(&[(left, bottom), (right, bottom)], Colour::GREY, 1.0);
    }
}

pub(super) fn across(rect: Rect, scale: &Scale, value: f64) -> f64 {
    rect.left + scale.share(value) * (rect.right - rect.left)
}

/// Upright lines, labelled beneath wherever there is room.
pub(super) fn x_grid(canvas: &mut Canvas, rect: Rect, scale: &Scale) {
    let most = ((rect.right - rect.left) / 70.0) as usize;
    let mut taken_until = f64::MIN;
    for (value, label) in scale.ticks(most.max(2) + 1) {
        let (x, half) = (across(rect, scale, value), Font::TICK.width(&label) / 2.0);
        // A label may reach only a little way into the gap between two panels.
        let centre = x.max(rect.left + half - 3.0).min(canvas.right().min(rect.right + 6.0) - half);
        if centre - half >= taken_until {
            canvas.line(&[(x, rect.top), (x, rect.bottom + 3.0)], Colour::GRID, 1.0);
            canvas.text(&label, (centre, rect.bottom + 12.0), Align::Centre, Font::TICK);
            taken_until = centre + half + LABEL_GAP;
        }
    }
}
