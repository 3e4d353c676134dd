//! A grid of shares, each coloured by how far it falls short.

use super::{Align, Canvas, Colour, Drawing, Font, Ink, Marker, Rect};

const ROW_HEIGHT: f64 = 36.0;
const GAP: f64 = 1.0;

/// From blue to red, so that the steps differ for all eyes; each with the least share it shows.
const STEPS: [(f64, &str, Colour); 5] = [
    (0.95, "95% or more", Colour::new(0xBBDDF2, 0x17405F)),
    (0.85, "85–95%", Colour::new(0xF5F0D8, 0x45432F)),
    (0.70, "70–85%", Colour::new(0xFBD9A0, 0x66491A)),
    (0.50, "50–70%", Colour::new(0xF5B07F, 0x80401A)),
    (f64::MIN, "under 50%", Colour::new(0xEB8570, 0x8F2A20)),
];

#[derive(Clone, Debug)]
pub struct HeatMap {
    pub x_title: String,
    pub y_title: String,
    pub columns: Vec<String>,
    /// Each with its label, from the top.
    pub rows: Vec<(String, Vec<Tile>)>,
}

#[derive(Clone, Debug)]
pub struct Tile {
    /// From 0 to 1.
    pub share: f64,
    /// Stands under the share.
    pub detail: String,
}

impl Tile {
    fn draw(&self, canvas: &mut Canvas, rect: Rect) {
        let step = STEPS.iter().find(|(least, ..)| self.share >= *least);
        canvas.rect(rect, step.map_or(Colour::GHOST, |step| step.2), 1.0);
        let (size, sign) = if canvas.is_narrow() { (10.0, "") } else { (12.0, "%") };
        // Down, so that a share that misses a step never reads as reaching it.
        let percent = format!("{}{sign}", (self.share * 100.0 + 1e-9).floor());
        let middle = rect.left.midpoint(rect.right);
        canvas.text(
            &percent,
            (middle, rect.top + 11.0),
            Align::Centre,
            Font { size, ..Font::HEADING },
        );
        let small = Font { size: size - 1.5, ..Font::LABEL };
        canvas.text(&self.detail, (middle, rect.top + 25.0), Align::Centre, small);
    }
}

impl Drawing for HeatMap {
    fn draw(&self, canvas: &mut Canvas, top: f64) -> f64 {
        let key = STEPS.map(|(_, name, colour)| (name, Ink { colour, marker: Marker::Square }));
        let top = canvas.legend(&key, top);
        let mut top = canvas.paragraph(&self.y_title, top, Font::TICK) + 2.0;
        let left = Canvas::MARGIN + Font::TICK.widest(self.rows.iter().map(|row| &row.0)) + 6.0;
        let pitch = (canvas.right() - left) / self.columns.len().max(1) as f64;
        let edge = |column: usize| left + pitch * column as f64;
        for (label, tiles) in &self.rows {
            canvas.text(label, (left - 6.0, top + ROW_HEIGHT / 2.0), Align::Right, Font::TICK);
            for (column, tile) in tiles.iter().take(self.columns.len()).enumerate() {
                let (right, bottom) = (edge(column + 1) - GAP, top + ROW_HEIGHT - GAP);
                tile.draw(canvas, Rect { left: edge(column), top, right, bottom });
            }
            top += ROW_HEIGHT;
        }
        for (column, label) in self.columns.iter().enumerate() {
            canvas.text(label, (edge(column) + pitch / 2.0, top + 10.0), Align::Centre, Font::TICK);
        }
        let middle = left.midpoint(canvas.right());
        canvas.text(&self.x_title, (middle, top + 27.0), Align::Centre, Font::TICK);
        top + 36.0
    }
}
