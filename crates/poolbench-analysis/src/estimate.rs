//! Figures from a few rounds, and how far they can be trusted.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The share of intervals that hold the true value.
pub const CONFIDENCE: f64 = 0.95;

/// A figure with its 95% interval. One round gives no interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Estimate {
    /// A figure whose error is unknown.
    pub fn bare(value: f64) -> Self {
        Self { value, low: None, high: None }
    }

    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    /// How far the top of the interval is above the figure, as a share of that.
    pub fn margin(&self) -> Option<f64> {
        Some(self.high? / self.value - 1.0).filter(|margin| margin.is_finite())
    }

    /// Applies a function that never decreases.
    pub fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { value: rising(self.value), low: self.low.map(&rising), high: self.high.map(&rising) }
    }

    /// The same ratio, the other way up.
    pub fn inverse(self) -> Self {
        Self {
            value: self.value.recip(),
            low: self.high.map(f64::recip),
            high: self.low.map(f64::recip),
        }
    }
}

/// A figure, with what Student's t needs to know of its error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub mean: f64,
    pub standard_error: f64,
    /// Degrees of freedom: 0 for a single value, whose error is unknown.
    pub freedom: f64,
}

impl Sample {
    /// The difference of two independent figures, by Welch's method.
    pub fn minus(self, other: Self) -> Self {
        let parts = [self, other];
        let variance: f64 = parts.iter().map(|part| part.standard_error.powi(2)).sum();
        let fewest = self.freedom.min(other.freedom);
        let freedom = if fewest == 0.0 || variance == 0.0 {
            fewest
        } else {
            let spread = parts.iter().map(|part| part.standard_error.powi(4) / part.freedom);
            variance.powi(2) / spread.sum::<f64>()
        };
        Self { mean: self.mean - other.mean, standard_error: variance.sqrt(), freedom }
    }

    /// How far the mean strays to one side of the truth with probability `tail`.
    pub fn margin(&self, tail: f64) -> Option<f64> {
        let student = StudentsT::new(0.0, 1.0, self.freedom).ok()?;
        Some(student.inverse_cdf(1.0 - tail) * self.standard_error)
    }

    pub fn estimate(&self) -> Estimate {
        let margin = self.margin((1.0 - CONFIDENCE) / 2.0);
        Estimate {
            value: self.mean,
            low: margin.map(|margin| self.mean - margin),
            high: margin.map(|margin| self.mean + margin),
        }
    }
}
