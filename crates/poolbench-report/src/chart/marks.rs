//! Places and stretches on the x axis that have a name.

use super::frame::Frame;
use super::{Align, Canvas, Colour, Font, Rect};

/// The height above a frame that the marks' labels take.
pub(super) const MARK_LINE: f64 = 16.0;

#[derive(Clone, Debug)]
pub struct Mark {
    pub label: String,
    pub from: f64,
    pub to: f64,
    pub colour: Colour,
}

impl Mark {
    /// An upright line.
    pub fn at(x: f64, label: impl Into<String>) -> Self {
        Self { label: label.into(), from: x, to: x, colour: Colour::MUTED }
    }

    /// A shaded stretch.
    pub fn between(from: f64, to: f64, label: impl Into<String>) -> Self {
        Self { to, ..Self::at(from, label) }
    }

    pub fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    pub(super) fn shade(&self, canvas: &mut Canvas, frame: &Frame) {
        let (left, right) = (frame.across(self.from), frame.across(self.to));
        if right - left >= 2.0 {
            canvas.rect(Rect { left, right, ..frame.rect }, self.colour, 0.13);
        } else {
            canvas.line(&[(left, frame.rect.top), (left, frame.rect.bottom)], self.colour, 1.0);
        }
    }
}

/// The marks' own labels if they all fit above a frame, or else numbers and a key to them.
pub(super) struct Labels {
    /// Each with its middle, from the frame's left side.
    placed: Vec<(f64, String, Colour)>,
    pub key: String,
}

impl Labels {
    /// `frame` may stand anywhere, so long as it is as wide as those to be labelled.
    pub fn new(marks: &[Mark], frame: &Frame) -> Self {
        let width = frame.rect.right - frame.rect.left;
        let middle =
            |it: &Mark| (frame.across(it.from) + frame.across(it.to)) / 2.0 - frame.rect.left;
        let mut marks: Vec<(f64, &Mark)> = marks.iter().map(|mark| (middle(mark), mark)).collect();
        marks.sort_by(|one, other| one.0.total_cmp(&other.0));

        let in_full = marks.iter().map(|(x, mark)| (*x, mark.label.clone(), mark.colour));
        let placed = place(in_full, width, |_, _| {});
        let fit = placed.iter().all(|(_, label, _)| Font::TICK.width(label) <= width);
        if fit && placed.len() == marks.len() {
            return Self { placed, key: String::new() };
        }
        let numbers = marks.iter().zip(1..).map(|((x, it), n)| (*x, format!("[{n}]"), it.colour));
        let key = marks.iter().zip(1..).map(|((_, mark), n)| format!("[{n}]\u{a0}{}", mark.label));
        let join = |first: &mut String, last: &str| {
            let first_number = first.split([']', '–']).next().unwrap_or_default();
            *first = format!("{first_number}–{}", last.trim_start_matches('['));
        };
        Self { placed: place(numbers, width, join), key: key.collect::<Vec<_>>().join(", ") }
    }

    pub fn draw(&self, canvas: &mut Canvas, above: Rect) {
        for (x, label, colour) in &self.placed {
            let font = Font { colour: *colour, ..Font::TICK };
            canvas.text(label, (above.left + x, above.top - MARK_LINE / 2.0), Align::Centre, font);
        }
    }
}

/// Keeps labels inside `width`, and hands each that would touch the one before it to `join`.
fn place(
    labels: impl Iterator<Item = (f64, String, Colour)>,
    width: f64,
    join: impl Fn(&mut String, &str),
) -> Vec<(f64, String, Colour)> {
    let half = |label: &str| Font::TICK.width(label) / 2.0;
    let inside = |x: f64, label: &str| x.max(half(label)).min(width - half(label));
    let mut placed: Vec<(f64, String, Colour)> = Vec::new();
    for (x, label, colour) in labels {
        let x = inside(x, &label);
        match placed.last_mut() {
            Some((before, earlier, _)) if *before + half(earlier) + 8.0 > x - half(&label) => {
                let left = *before - half(earlier);
                join(earlier, &label);
                *before = inside(left + half(earlier), earlier);
            }
            _ => placed.push((x, label, colour)),
        }
    }
    placed
}
