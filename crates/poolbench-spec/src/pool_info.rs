//! What a runner says about each pool that it hosts.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{BackendKind, Span, unknown_name};

/// What a pool's clients are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    Tasks,
    Threads,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PoolInfo {
    pub name: String,
    pub description: String,
    pub style: Style,
    /// The library's version, if the pool is one.
    pub version: Option<String>,
    /// Where the library came from: `crates.io`, a git URL, a checkout.
    pub source: Option<String>,
    pub backends: Vec<BackendKind>,
    /// The backends on which it runs when no pools are named.
    #[serde(default)]
    pub default_on: Vec<BackendKind>,
    /// Its own settings, which a `[contestant.NAME]` table may give.
    #[serde(default)]
    pub native: IndexMap<String, NativeKind>,
    /// By the name of a check: why the pool fails it.
    #[serde(default)]
    pub known_failures: IndexMap<String, String>,
}

/// The type of one of a pool's own settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NativeKind {
    Boolean,
    /// From 0 to `u32::MAX`.
    Integer,
    Duration,
    Choice(Vec<String>),
}

impl NativeKind {
    /// Gives `value` in the one spelling that runners have to read.
    pub(crate) fn normalise(&self, value: &Value) -> Result<Value, String> {
        match (self, value) {
            (Self::Boolean, Value::Bool(_)) => Ok(value.clone()),
            (Self::Boolean, _) => Err("expected true or false".into()),
            (Self::Integer, _) => match u32::deserialize(value) {
                Ok(integer) => Ok(integer.into()),
                Err(_) => Err("expected a whole number, 0 or more".into()),
            },
            (Self::Duration, _) => Ok(Span::from_json(value)?.to_string().into()),
            (Self::Choice(choices), _) => {
                let given = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                match choices.iter().find(|choice| choice.eq_ignore_ascii_case(&given)) {
                    Some(choice) => Ok(choice.as_str().into()),
                    None => Err(unknown_name("value", &given, choices.iter().map(String::as_str))),
                }
            }
        }
    }
}
