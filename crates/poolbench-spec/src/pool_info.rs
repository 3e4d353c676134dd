//! What a runner says about each pool that it hosts.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{BackendKind, Span, format1, unknown_name};

/// What a pool's clients are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    Tasks,
    Threads,
}

/// What a pool is to this project, and so how a report treats it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// bagpool, as it is shipped.
    Ours,
    /// bagpool with one strategy changed.
    Variant,
    Rival,
    /// A reference that connects for each request.
    NoPool,
    /// A reference that does nothing, and so shows the harness's own cost.
    Control,
}

impl Role {
    /// Whether it gives a scale, and does not compete.
    pub fn is_reference(self) -> bool {
        matches!(self, Self::NoPool | Self::Control)
    }

    pub fn is_ours(self) -> bool {
        matches!(self, Self::Ours | Self::Variant)
    }
}

/// Why a pool may run without a setting that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SettingGap {
    /// The pool has no such setting.
    Pool,
    /// The pool has it, but takes only some values.
    Value,
    /// The pool or its driver has it, but the adapter does not set it.
    Adapter,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PoolInfo {
    pub name: String,
    pub description: String,
    pub style: Style,
    /// As declared. [`Self::role`] also covers a pool that declares none.
    pub role: Option<Role>,
    /// As declared. [`Self::family`] also covers a pool that declares none.
    pub family: Option<String>,
    /// The library's version, if the pool is one.
    pub version: Option<String>,
    /// Where the library came from: `crates.io`, a git URL, a checkout.
    pub source: Option<String>,
    pub backends: Vec<BackendKind>,
    /// The backends on which it runs when no pools are named.
    #[serde(default)]
    pub default_on: Vec<BackendKind>,
    /// Its size when none is given, if that is larger than most pools'.
    pub shipped_max_size: Option<u32>,
    /// Its own settings, which a `[contestant.NAME]` table may give.
    #[serde(default)]
    pub native: IndexMap<String, NativeKind>,
    /// By the name of a check: why the pool fails it.
    #[serde(default)]
    pub known_failures: IndexMap<String, String>,
    /// By the name of a setting. One that is not listed, and not applied, the pool lacks.
    #[serde(default)]
    pub setting_gaps: IndexMap<String, SettingGap>,
}

impl PoolInfo {
    pub fn role(&self) -> Role {
        self.role.unwrap_or_else(|| format1::role_and_family(&self.name).0)
    }

    /// The library, which a generic pool and its deployed stack share.
    pub fn family(&self) -> &str {
        self.family.as_deref().unwrap_or_else(|| format1::role_and_family(&self.name).1)
    }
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
