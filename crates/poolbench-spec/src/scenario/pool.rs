//! `[pool]`: the settings that pools have in common.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Expiry, Span};

/// A key that is left out comes from `settings`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PoolSettings {
    pub settings: Baseline,
    pub max_size: Option<u32>,
    /// Connections kept ready. The pool is filled to this before the warm-up.
    pub min_idle: Option<u32>,
    pub acquire_timeout: Option<Span>,
    /// When to ping a connection before lending it: "never", "always" or after an idle time.
    pub validate: Option<Validate>,
    pub connect_timeout: Option<Span>,
    /// Close connections above `min_idle` that have been idle for this long.
    pub idle_timeout: Option<Expiry>,
    pub max_lifetime: Option<Expiry>,
    /// Ping idle connections this often.
    pub keepalive: Option<Expiry>,
    /// Prepared statements that each connection keeps.
    pub statement_cache: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    /// As alike as the pools allow.
    #[default]
    Equal,
    /// As each pool is shipped.
    Defaults,
}

impl PoolSettings {
    pub const EQUAL_MAX_SIZE: u32 = 16;
    pub const EQUAL_ACQUIRE_TIMEOUT: Span = Span::secs(5);
    pub const EQUAL_STATEMENT_CACHE: u32 = 100;

    /// Fills in what `equal` stands for. Under `defaults`, what is `None` stays as shipped.
    pub(crate) fn resolved(mut self) -> Self {
        if self.settings == Baseline::Equal {
            let max_size = *self.max_size.get_or_insert(Self::EQUAL_MAX_SIZE);
            self.min_idle.get_or_insert(max_size);
            self.acquire_timeout.get_or_insert(Self::EQUAL_ACQUIRE_TIMEOUT);
            self.validate.get_or_insert(Validate::Never);
            self.idle_timeout.get_or_insert(Expiry::Never);
            self.max_lifetime.get_or_insert(Expiry::Never);
            self.keepalive.get_or_insert(Expiry::Never);
            self.statement_cache.get_or_insert(Self::EQUAL_STATEMENT_CACHE);
        }
        // A matrix or a contestant may lower the maximum alone.
        self.min_idle = self.min_idle.map(|idle| idle.min(self.max_size.unwrap_or(idle)));
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "serde_json::Value", into = "String")]
#[schemars(with = "String")]
pub enum Validate {
    Never,
    Always,
    AfterIdle(Span),
}

impl TryFrom<serde_json::Value> for Validate {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        match value.as_str().map(str::to_lowercase).as_deref() {
            Some("never") => Ok(Self::Never),
            Some("always") => Ok(Self::Always),
            _ => match Span::from_json(&value) {
                Ok(Span::ZERO) => Ok(Self::Always),
                Ok(idle) => Ok(Self::AfterIdle(idle)),
                Err(problem) => Err(format!("{problem} (or write \"never\" or \"always\")")),
            },
        }
    }
}

impl From<Validate> for String {
    fn from(validate: Validate) -> Self {
        match validate {
            Validate::Never => "never".into(),
            Validate::Always => "always".into(),
            Validate::AfterIdle(idle) => idle.to_string(),
        }
    }
}
