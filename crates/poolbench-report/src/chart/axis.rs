//! From values to positions, and where the ticks go.

use crate::words::Unit;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

#[derive(Clone, Debug)]
pub struct Axis {
    pub title: String,
    pub unit: Unit,
    pub is_log: bool,
    /// Values to label in place of round ones. Those that would touch are left out.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Starts at zero.
    pub fn linear(title: impl Into<String>, unit: Unit) -> Self {
        Self { title: title.into(), unit, is_log: false, ticks: Vec::new() }
    }

    /// Leaves out values that are not positive.
    pub fn log(title: impl Into<String>, unit: Unit) -> Self {
        Self { is_log: true, ..Self::linear(title, unit) }
    }

    /// Labels these values, such as the ones that were measured.
    pub fn ticked(self, values: impl IntoIterator<Item = f64>) -> Self {
        let ticks = values.into_iter().map(|value| (value, self.unit.format(value))).collect();
        Self { ticks, ..self }
    }

    pub(super) fn shows(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.is_log)
    }
}

/// An axis, fitted to what it must show.
pub(super) struct Scale<'a> {
    pub axis: &'a Axis,
    low: f64,
    high: f64,
}

impl<'a> Scale<'a> {
    pub fn new(axis: &'a Axis, values: impl IntoIterator<Item = f64>) -> Self {
        let values = values.into_iter().filter(|&value| axis.shows(value));
        let (low, high) = values
            .fold((f64::MAX, 0.0_f64), |(low, high), value| (low.min(value), high.max(value)));
        let (low, high) = match axis.is_log {
            false => (low.min(0.0), if high > 0.0 { high } else { 1.0 }),
            true if high > low => (low, high),
            true if high > 0.0 => (high / 2.0, high * 2.0),
            true => (1.0, 10.0),
        };
        Self { axis, low, high }
    }

    /// Leaves room beyond the extremes: on a logarithmic axis, up to the next 1, 2 or 5.
    pub fn padded(self) -> Self {
        if !self.axis.is_log {
            return Self { high: self.high * 1.06, ..self };
        }
        let round = || self.decades(1).flat_map(|power| [power, 2.0 * power, 5.0 * power]);
        let low = round().take_while(|&value| value <= self.low).last().unwrap_or(self.low);
        let high = round().find(|&value| value >= self.high).unwrap_or(self.high);
        Self { low, high, ..self }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let warp = |value: f64| if self.axis.is_log { value.max(self.low).ln() } else { value };
        ((warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low))).clamp(0.0, 1.0)
    }

    /// No more than about `most` round values, in order, or else the axis's own.
    pub fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let within = |value: f64| value >= self.low * 0.999 && value <= self.high * 1.001;
        if !self.axis.ticks.is_empty() {
            return self.axis.ticks.iter().filter(|(value, _)| within(*value)).cloned().collect();
        }
        let linear = || RangedCoordf64::from(self.low..self.high).key_points(most);
        let values = if self.axis.is_log {
            let multiples = |step: usize, factors: &[f64]| -> Vec<f64> {
                let all =
                    self.decades(step).flat_map(|power| factors.iter().map(move |by| by * power));
                all.filter(|&value| within(value)).collect()
            };
            let coarser = (1..).map(|step| multiples(step, &[1.0]));
            let mut choices = std::iter::once(multiples(1, &[1.0, 2.0, 5.0])).chain(coarser);
            choices.find(|it| it.len() <= most).filter(|it| it.len() > 1).unwrap_or_else(linear)
        } else {
            linear()
        };
        values.into_iter().map(|value| (value, self.axis.unit.format(value))).collect()
    }

    fn decades(&self, step: usize) -> impl Iterator<Item = f64> + use<> {
        let exponents = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
        exponents.filter(move |exponent| exponent % step as i32 == 0).map(|it| 10_f64.powi(it))
    }
}
