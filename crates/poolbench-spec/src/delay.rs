//! A duration, or a distribution of them.

use std::time::Duration;

use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};
use schemars::JsonSchema;
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};

use crate::Span;

/// Wider log-normals have a mean that no run is long enough to see.
const WIDEST_SIGMA: f64 = 3.0;

/// `"2ms"`, `{ exponential = "2ms" }`, `{ uniform = ["1ms", "3ms"] }` or
/// `{ lognormal = { median = "2ms", sigma = 0.5 } }`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Delay {
    /// With this mean.
    Exponential(Span),
    Uniform([Span; 2]),
    Lognormal {
        median: Span,
        sigma: f64,
    },
    #[serde(untagged)]
    Fixed(Span),
}

impl Delay {
    pub const ZERO: Self = Self::Fixed(Span::ZERO);

    pub fn sample(&self, rng: &mut impl Rng) -> Duration {
        match *self {
            Self::Fixed(span) => span.0,
            Self::Exponential(mean) => mean.0.mul_f64(rng.sample(Exp1)),
            Self::Uniform([low, high]) => rng.random_range(low.0..=high.0),
            Self::Lognormal { median, sigma } => {
                let deviation: f64 = rng.sample(StandardNormal);
                median.0.mul_f64((sigma * deviation).exp())
            }
        }
    }

    pub fn mean(&self) -> Duration {
        match *self {
            Self::Fixed(mean) | Self::Exponential(mean) => mean.0,
            Self::Uniform([low, high]) => (low.0 + high.0) / 2,
            Self::Lognormal { median, sigma } => median.0.mul_f64((sigma * sigma / 2.0).exp()),
        }
    }

    pub fn is_zero(&self) -> bool {
        self.mean().is_zero()
    }
}

impl Default for Delay {
    fn default() -> Self {
        Self::ZERO
    }
}

/// Read apart from `Delay`, because an untagged variant would swallow every error message.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Distribution {
    Exponential(Span),
    Uniform([Span; 2]),
    Lognormal { median: Span, sigma: f64 },
}

impl TryFrom<Distribution> for Delay {
    type Error = String;

    fn try_from(distribution: Distribution) -> Result<Self, String> {
        match distribution {
            Distribution::Exponential(mean) => Ok(Self::Exponential(mean)),
            Distribution::Uniform([low, high]) if low > high => {
                Err(format!("the range from {low} to {high} runs backwards"))
            }
            Distribution::Uniform(range) => Ok(Self::Uniform(range)),
            Distribution::Lognormal { sigma, .. } if !(0.0..=WIDEST_SIGMA).contains(&sigma) => {
                Err(format!("sigma must be from 0 to {WIDEST_SIGMA}"))
            }
            Distribution::Lognormal { median, sigma } => Ok(Self::Lognormal { median, sigma }),
        }
    }
}

impl<'de> Deserialize<'de> for Delay {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        let delay = if value.is_object() {
            Distribution::deserialize(value).map_err(de::Error::custom)?.try_into()
        } else {
            Span::from_json(&value).map(Self::Fixed)
        };
        delay.map_err(de::Error::custom)
    }
}
