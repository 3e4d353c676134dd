//! Where a statement's parameters come from.

use std::ops::RangeInclusive;
use std::sync::Arc;

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat, Utc};
use rand::{Rng, RngExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

/// A value for a parameter. The server's type for that parameter says how text is read, so
/// text also serves for uuid, timestamp and jsonb.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, from = "Value")]
pub enum Scalar {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Arc<str>),
}

impl Scalar {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Reads a date, or a date and time, as RFC 3339 and SQL write them. No offset means UTC.
    pub fn timestamp(&self) -> Option<DateTime<Utc>> {
        let text = self.text()?.trim().replacen(' ', "T", 1);
        (DateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M:%S%.f%#z").map(|time| time.to_utc()).ok())
            .or_else(|| Some(text.parse::<NaiveDateTime>().ok()?.and_utc()))
            .or_else(|| Some(text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0)?.and_utc()))
    }
}

impl From<Value> for Scalar {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(flag),
            Value::Number(number) => match number.as_i64() {
                Some(integer) => Self::Integer(integer),
                None => Self::Float(number.as_f64().unwrap_or_default()),
            },
            Value::String(text) => Self::Text(text.into()),
            document => Self::Text(document.to_string().into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Param {
    /// Always this value. A table is sent as JSON.
    Value(Scalar),
    /// Always NULL: `{ null = true }`.
    Null(bool),
    /// At random between two integers, floats, RFC 3339 timestamps or UUIDs, both included.
    Uniform([Scalar; 2]),
    /// Counts up from this integer, and gives no value twice in a run.
    Sequence(i64),
    /// One of these, at random.
    List(Vec<Scalar>),
    /// One of the values that this query returns before the run, at random.
    Sample(String),
    /// One of the request's `vars`.
    Var(String),
}

impl Param {
    /// The query of a `sample`.
    pub fn sample(&self) -> Option<&str> {
        if let Self::Sample(sql) = self { Some(sql) } else { None }
    }
}

/// The bounds of a `uniform` parameter, in the type that they share.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueRange {
    Integer(RangeInclusive<i64>),
    Float(RangeInclusive<f64>),
    /// Microseconds since 1970.
    Timestamp(RangeInclusive<i64>),
    Uuid(RangeInclusive<u128>),
}

impl ValueRange {
    pub fn new(bounds: &[Scalar; 2]) -> Result<Self, String> {
        fn range<T: PartialOrd>(
            bounds: &[Scalar; 2],
            read: impl Fn(&Scalar) -> Option<T>,
        ) -> Option<RangeInclusive<T>> {
            let (low, high) = (read(&bounds[0])?, read(&bounds[1])?);
            (low <= high).then_some(low..=high)
        }
        let integer = |bound: &Scalar| match *bound {
            Scalar::Integer(integer) => Some(integer),
            _ => None,
        };
        // The limit keeps the width of the range finite.
        let float = |bound: &Scalar| match *bound {
            Scalar::Float(float) if float.abs() < f64::MAX / 4.0 => Some(float),
            _ => integer(bound).map(|integer| integer as f64),
        };
        let timestamp = |bound: &Scalar| Some(bound.timestamp()?.timestamp_micros());
        let uuid = |bound: &Scalar| Some(Uuid::parse_str(bound.text()?).ok()?.as_u128());
        (range(bounds, integer).map(Self::Integer))
            .or_else(|| range(bounds, float).map(Self::Float))
            .or_else(|| range(bounds, timestamp).map(Self::Timestamp))
            .or_else(|| range(bounds, uuid).map(Self::Uuid))
            .ok_or_else(|| {
                "`uniform` takes two numbers, timestamps or UUIDs, the lower first".into()
            })
    }

    pub fn sample(&self, rng: &mut impl Rng) -> Scalar {
        let text = |text: String| Scalar::Text(text.into());
        match self.clone() {
            Self::Integer(range) => Scalar::Integer(rng.random_range(range)),
            Self::Float(range) => Scalar::Float(rng.random_range(range)),
            Self::Timestamp(range) => {
                let time = DateTime::from_timestamp_micros(rng.random_range(range));
                text(time.unwrap_or_default().to_rfc3339_opts(SecondsFormat::Micros, true))
            }
            Self::Uuid(range) => text(Uuid::from_u128(rng.random_range(range)).to_string()),
        }
    }
}
