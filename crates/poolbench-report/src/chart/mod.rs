//! Charts, each drawn once for a desktop and once for a phone.
//!
//! [`Bars`] and [`Plot`] cover bars with intervals, stacked bars, lines with bands, stacked
//! areas and timelines. Another kind needs only to implement [`Drawing`].

mod axis;
mod bars;
mod canvas;
mod frame;
mod heat;
mod marks;
mod palette;
mod plot;
mod series;

use serde::Serialize;

pub use axis::Axis;
pub use bars::{Bar, BarGroup, Bars};
pub use canvas::{Align, Canvas, Font, Rect};
pub use heat::{HeatMap, Tile};
pub use marks::Mark;
pub use palette::{Colour, Ink, Marker, Palette};
pub use plot::{Panel, Plot};
pub use series::{Dot, Series, Shape};

const DESKTOP_WIDTH: f64 = 880.0;
const PHONE_WIDTH: f64 = 350.0;

/// What stands under a chart's title.
pub trait Drawing {
    /// Draws across the canvas from `top` down, and gives the height at which it ended.
    fn draw(&self, canvas: &mut Canvas, top: f64) -> f64;
}

/// Two SVG documents, which follow the reader's choice of light or dark.
#[derive(Clone, Debug, Serialize)]
pub struct Chart {
    pub title: String,
    pub wide: String,
    pub narrow: String,
}

impl Chart {
    /// `subtitle` says how to read it.
    pub fn new(title: &str, subtitle: &str, drawing: &impl Drawing) -> Self {
        let svg = |width| {
            Canvas::svg(title, width, |canvas| {
                let top = canvas.paragraph(title, 6.0, Font::TITLE);
                let top = canvas.paragraph(subtitle, top, Font::SUBTITLE);
                drawing.draw(canvas, top + 10.0) + 6.0
            })
        };
        Self { title: title.into(), wide: svg(DESKTOP_WIDTH), narrow: svg(PHONE_WIDTH) }
    }
}
