//! Durations as people type them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

/// A duration that is written with its unit: `"200us"`, `"1.5 ms"`, `"5s"`.
///
/// It is always saved as one whole number and one of `ns`, `us`, `ms` and `s`, which any
/// language can read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(pub Duration);

impl Span {
    pub const ZERO: Self = Self(Duration::ZERO);

    pub const fn micros(micros: u64) -> Self {
        Self(Duration::from_micros(micros))
    }

    pub const fn millis(millis: u64) -> Self {
        Self(Duration::from_millis(millis))
    }

    pub const fn secs(secs: u64) -> Self {
        Self(Duration::from_secs(secs))
    }

    pub const fn as_nanos(self) -> u64 {
        self.0.as_nanos() as u64
    }

    pub(crate) fn from_json(value: &serde_json::Value) -> Result<Self, String> {
        match value {
            serde_json::Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Keyboards give either the micro sign or the Greek letter.
        let plain = text.replace('\u{3bc}', "u");
        let plain: String = plain.split_whitespace().collect();
        match plain.parse::<f64>() {
            Ok(0.0) => return Ok(Self::ZERO),
            Ok(number) if number > 0.0 => {
                return Err(format!(
                    "`{text}` has no unit; write \"{plain}s\", \"{plain}ms\" or \"{plain}us\""
                ));
            }
            _ => {}
        }
        match humantime::parse_duration(&plain) {
            Ok(duration) if duration <= LONGEST => Ok(Self(duration)),
            Ok(_) => Err(format!("`{text}` is longer than the limit of 7 days")),
            Err(error) => {
                Err(format!("`{text}` is not a duration such as \"200us\" or \"1.5s\": {error}"))
            }
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nanos = self.as_nanos();
        let (size, unit) = [(1_000_000_000, "s"), (1_000_000, "ms"), (1_000, "us")]
            .into_iter()
            .find(|&(size, _)| nanos.is_multiple_of(size))
            .unwrap_or((1, "ns"));
        write!(f, "{}{unit}", nanos / size)
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&Deserialize::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl JsonSchema for Span {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "examples": ["200us", "1.5ms", "5s"] })
    }
}

/// How long until something happens, or `"never"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "serde_json::Value", into = "String")]
#[schemars(with = "String")]
pub enum Expiry {
    Never,
    After(Span),
}

impl Expiry {
    pub fn duration(self) -> Option<Duration> {
        match self {
            Self::Never => None,
            Self::After(span) => Some(span.0),
        }
    }
}

impl TryFrom<serde_json::Value> for Expiry {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        if value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("never")) {
            return Ok(Self::Never);
        }
        match Span::from_json(&value) {
            Ok(Span::ZERO) => Err("pools disagree on what zero means; write \"never\"".into()),
            Ok(span) => Ok(Self::After(span)),
            Err(problem) => Err(format!("{problem} (or write \"never\")")),
        }
    }
}

impl From<Expiry> for String {
    fn from(expiry: Expiry) -> Self {
        match expiry {
            Expiry::Never => "never".into(),
            Expiry::After(span) => span.to_string(),
        }
    }
}
