//! The settings of one pool, and the record of which of them it applied.

use std::fmt::Display;
use std::time::Duration;

use indexmap::IndexMap;
use poolbench_spec::{Baseline, Entrant, Expiry, PoolSettings, Span, Validate};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Each method takes one setting, which the pool must then apply. `None` means "as shipped".
///
/// A setting that is never taken is listed as unsupported, unless it asks for nothing, such
/// as `max_lifetime = "never"`. So no setting can be dropped silently.
pub struct Settings {
    asked: PoolSettings,
    left: PoolSettings,
    native: IndexMap<String, Value>,
    notes: IndexMap<String, String>,
}

impl Settings {
    pub fn new(entrant: &Entrant) -> Self {
        let mut left = entrant.settings.clone();
        // The backend's connections hold the statement cache, whichever pool lends them.
        left.statement_cache = None;
        Self {
            asked: entrant.settings.clone(),
            left,
            native: entrant.native.clone(),
            notes: IndexMap::new(),
        }
    }

    /// What was asked for. Looking takes nothing.
    pub fn asked(&self) -> &PoolSettings {
        &self.asked
    }

    /// Whether the pool should be set up as like the others as it can be, and not as shipped.
    pub fn is_equal(&self) -> bool {
        self.asked.settings == Baseline::Equal
    }

    pub fn max_size(&mut self) -> Option<u32> {
        self.left.max_size.take()
    }

    pub fn min_idle(&mut self) -> Option<u32> {
        self.left.min_idle.take()
    }

    pub fn acquire_timeout(&mut self) -> Option<Duration> {
        self.left.acquire_timeout.take().map(|span| span.0)
    }

    pub fn connect_timeout(&mut self) -> Option<Duration> {
        self.left.connect_timeout.take().map(|span| span.0)
    }

    pub fn validate(&mut self) -> Option<Validate> {
        self.left.validate.take()
    }

    /// For a pool that checks every borrow or none. An idle time is left, as unsupported.
    pub fn validate_always(&mut self) -> Option<bool> {
        let validate = self.left.validate.take_if(|when| !matches!(when, Validate::AfterIdle(_)));
        validate.map(|when| when == Validate::Always)
    }

    /// `Some(None)` means never.
    pub fn idle_timeout(&mut self) -> Option<Option<Duration>> {
        self.left.idle_timeout.take().map(Expiry::duration)
    }

    /// `Some(None)` means never.
    pub fn max_lifetime(&mut self) -> Option<Option<Duration>> {
        self.left.max_lifetime.take().map(Expiry::duration)
    }

    /// `Some(None)` means never.
    pub fn keepalive(&mut self) -> Option<Option<Duration>> {
        self.left.keepalive.take().map(Expiry::duration)
    }

    /// For a pool with its own driver that cannot give its statement cache the size asked for.
    pub fn decline_statement_cache(&mut self) {
        self.left.statement_cache = self.asked.statement_cache;
    }

    /// One of the pool's own settings, as a `bool`, `u32`, [`Span`] or `String`.
    ///
    /// # Panics
    /// If `T` is not the type with which the contestant declared `key`.
    pub fn native<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        let value = self.native.shift_remove(key)?;
        self.note(key, text(&value));
        Some(T::deserialize(value).expect("a native setting has its declared type"))
    }

    pub fn native_duration(&mut self, key: &str) -> Option<Duration> {
        self.native::<Span>(key).map(|span| span.0)
    }

    /// Records a value that the pool really runs with, such as a shipped default.
    pub fn note(&mut self, key: &str, value: impl Display) {
        self.notes.insert(key.to_owned(), value.to_string());
    }

    /// For a native setting, if it was given: records it as the built pool tells it.
    pub fn read_back(&mut self, key: &str, value: impl Display) {
        if let Some(noted) = self.notes.get_mut(key) {
            *noted = value.to_string();
        }
    }

    /// The effective settings, and the names of the unsupported ones.
    pub fn finish(self) -> (IndexMap<String, String>, Vec<String>) {
        let (mut effective, mut unsupported) = (IndexMap::new(), Vec::new());
        let (asked, left) = (json!(self.asked), json!(self.left));
        let asked = asked.as_object().into_iter().flatten();
        for (key, value) in asked.filter(|(_, value)| !value.is_null()) {
            if left[key].is_null() || key == "settings" || value == "never" || value == 0 {
                effective.insert(key.clone(), text(value));
            } else {
                unsupported.push(key.clone());
            }
        }
        effective.extend(self.notes);
        unsupported.extend(self.native.into_keys());
        (effective, unsupported)
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
