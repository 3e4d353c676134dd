//! Shapes and text in CSS pixels, drawn by plotters.

use std::collections::BTreeSet;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Colour, Ink, Marker};
use crate::text::one_line;

/// plotters draws on whole pixels, so it is given this many to each of ours.
const FINENESS: f64 = 2.0;
/// plotters divides font sizes by this.
const FONT_SHRINKAGE: f64 = 1.24;
/// These three have the same metrics, so no font need be read to lay text out.
const FONT_FAMILY: &str = "Helvetica,Arial,Liberation Sans,sans-serif";
const LEGEND_LINE: f64 = 19.0;

#[derive(Clone, Copy, Debug)]
pub struct Font {
    pub size: f64,
    pub is_bold: bool,
    pub colour: Colour,
}

impl Font {
    pub const TITLE: Self = Self { size: 15.0, is_bold: true, colour: Colour::TEXT };
    pub const SUBTITLE: Self = Self { size: 12.5, is_bold: false, colour: Colour::MUTED };
    pub const HEADING: Self = Self { size: 12.5, is_bold: true, colour: Colour::TEXT };
    pub const LABEL: Self = Self { size: 12.5, is_bold: false, colour: Colour::TEXT };
    pub const TICK: Self = Self { size: 11.5, is_bold: false, colour: Colour::MUTED };

    /// A little more than `text` will take, even in DejaVu Sans, the widest usual fallback.
    pub fn width(self, text: &str) -> f64 {
        let ems = text.chars().map(|letter| match letter {
            'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '/' | '\'' => 0.3,
            'f' | 't' | 'r' | '-' | '(' | ')' => 0.39,
            'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' | '\u{2000}'.. => 1.0,
            'A'..='Z' | '&' => 0.76,
            _ => 0.62,
        });
        ems.sum::<f64>() * self.size * if self.is_bold { 1.1 } else { 1.0 }
    }

    /// The width of the widest.
    pub fn widest(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        texts.into_iter().map(|text| self.width(text.as_ref())).fold(0.0, f64::max)
    }

    /// Cuts out the middle, since names often differ only at their ends.
    pub fn fitted(self, text: &str, width: f64) -> String {
        if self.width(text) <= width {
            return text.into();
        }
        let letters: Vec<char> = text.chars().collect();
        let shortened = |kept: usize| -> String {
            let (head, tail) = (&letters[..kept.div_ceil(2)], &letters[letters.len() - kept / 2..]);
            head.iter().chain(&['…']).chain(tail).collect()
        };
        let fitting = (0..letters.len()).map(shortened).take_while(|it| self.width(it) <= width);
        fitting.last().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Align {
    Left,
    Centre,
    Right,
}

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

pub struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    width: f64,
    colours: BTreeSet<Colour>,
}

impl Canvas<'_> {
    /// What is drawn keeps this far from both sides.
    pub const MARGIN: f64 = 4.0;

    /// An SVG document as high as `draw` says that it has drawn.
    pub(super) fn svg(title: &str, width: f64, draw: impl FnOnce(&mut Canvas) -> f64) -> String {
        let mut drawn = String::new();
        let bottomless = ((width * FINENESS) as u32, 1 << 30);
        let area = SVGBackend::with_string(&mut drawn, bottomless).into_drawing_area();
        let mut canvas = Canvas { area, width, colours: [Colour::PAPER].into() };
        let height = draw(&mut canvas).ceil();
        let dark: String = canvas.colours.iter().map(dark_rules).collect();
        drop(canvas);

        // Only now is the height known, so plotters' opening tag gives way to ours.
        let (_, shapes) = drawn.split_once('\n').expect("plotters ends each tag with a new line");
        let (title, paper) = (one_line(title), Colour::PAPER.light);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {} {}\" role=\"img\" aria-label=\"{}\" stroke-linejoin=\"round\">\n\
             <style>@media (prefers-color-scheme: dark) {{{dark}}}</style>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#{paper:06X}\"/>\n{shapes}",
            width * FINENESS,
            height * FINENESS,
            minijinja::HtmlEscape(&title),
        )
    }

    /// Where drawing must end on the right.
    pub fn right(&self) -> f64 {
        self.width - Self::MARGIN
    }

    pub fn is_narrow(&self) -> bool {
        self.width < super::DESKTOP_WIDTH
    }

    pub fn line(&mut self, points: &[(f64, f64)], colour: Colour, thickness: f64) {
        let style = self.rgb(colour).stroke_width((thickness * FINENESS) as u32);
        drawn(self.area.draw(&PathElement::new(pixels(points), style)));
    }

    pub fn polygon(&mut self, corners: &[(f64, f64)], colour: Colour, opacity: f64) {
        let style = self.rgb(colour).mix(opacity).filled();
        drawn(self.area.draw(&Polygon::new(pixels(corners), style)));
    }

    pub fn rect(&mut self, Rect { left, top, right, bottom }: Rect, colour: Colour, opacity: f64) {
        self.polygon(
            &[(left, top), (right, top), (right, bottom), (left, bottom)],
            colour,
            opacity,
        );
    }

    pub fn marker(&mut self, (x, y): (f64, f64), ink: Ink) {
        let corners: &[(f64, f64)] = match ink.marker {
            Marker::Square => &[(-3.0, -3.0), (3.0, -3.0), (3.0, 3.0), (-3.0, 3.0)],
            Marker::Triangle => &[(0.0, -4.5), (4.5, 3.5), (-4.5, 3.5)],
            Marker::Diamond => &[(0.0, -4.5), (4.5, 0.0), (0.0, 4.5), (-4.5, 0.0)],
            Marker::Circle => {
                let style = self.rgb(ink.colour).filled();
                return drawn(self.area.draw(&Circle::new(pixel((x, y)), 3.5 * FINENESS, style)));
            }
        };
        let corners: Vec<_> = corners.iter().map(|(across, down)| (x + across, y + down)).collect();
        self.polygon(&corners, ink.colour, 1.0);
    }

    /// One line of text, whose middle is at the height given.
    pub fn text(&mut self, text: &str, at: (f64, f64), align: Align, font: Font) {
        let across = match align {
            Align::Left => HPos::Left,
            Align::Centre => HPos::Center,
            Align::Right => HPos::Right,
        };
        let weight = if font.is_bold { FontStyle::Bold } else { FontStyle::Normal };
        let style =
            FontDesc::new(FONT_FAMILY.into(), font.size * FINENESS * FONT_SHRINKAGE, weight)
                .color(&self.rgb(font.colour))
                .pos(Pos::new(across, VPos::Center));
        drawn(self.area.draw_text(&one_line(text), &style, pixel(at)));
    }

    /// Wraps `text` across the canvas, and gives the height at which it ended.
    pub fn paragraph(&mut self, text: &str, mut top: f64, font: Font) -> f64 {
        let room = self.right() - Self::MARGIN;
        let letters = text.chars().count() as f64 * room / font.width(text).max(1.0);
        let lines = textwrap::wrap(text, ((letters * 0.95) as usize).max(1));
        for line in lines.iter().filter(|line| !line.is_empty()) {
            let at = (Self::MARGIN, top + font.size * 0.7);
            self.text(&font.fitted(line, room * 1.02), at, Align::Left, font);
            top += font.size * 1.4;
        }
        top
    }

    /// Names inks, in as many lines as it takes, and gives the height at which it ended.
    pub fn legend(&mut self, entries: &[(&str, Ink)], top: f64) -> f64 {
        const KEY: f64 = 15.0;
        let (mut x, mut y) = (Self::MARGIN, top + LEGEND_LINE / 2.0);
        for &(name, ink) in entries {
            let name = Font::LABEL.fitted(name, self.right() - Self::MARGIN - KEY);
            let width = KEY + Font::LABEL.width(&name);
            if x + width > self.right() && x > Self::MARGIN {
                (x, y) = (Self::MARGIN, y + LEGEND_LINE);
            }
            self.marker((x + 5.0, y), ink);
            self.text(&name, (x + KEY, y), Align::Left, Font::LABEL);
            x += width + 16.0;
        }
        if entries.is_empty() { top } else { y + LEGEND_LINE / 2.0 + 6.0 }
    }

    fn rgb(&mut self, colour: Colour) -> RGBColor {
        self.colours.insert(colour);
        let [_, red, green, blue] = colour.light.to_be_bytes();
        RGBColor(red, green, blue)
    }
}

fn dark_rules(&Colour { light, dark }: &Colour) -> String {
    let rule = |paint| format!("[{paint}=\"#{light:06X}\"]{{{paint}:#{dark:06X}}}");
    if light == dark { String::new() } else { rule("fill") + &rule("stroke") }
}

fn pixel((x, y): (f64, f64)) -> (i32, i32) {
    ((x * FINENESS).round() as i32, (y * FINENESS).round() as i32)
}

fn pixels(points: &[(f64, f64)]) -> Vec<(i32, i32)> {
    points.iter().copied().map(pixel).collect()
}

fn drawn(outcome: Result<(), DrawingAreaErrorKind<std::io::Error>>) {
    outcome.expect("drawing in memory succeeds");
}
