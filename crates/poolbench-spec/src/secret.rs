//! Passwords, and text that holds one.

use std::fmt;

use serde::{Deserialize, Serializer};

pub(crate) const MASK: &str = "***";

/// Text that can be neither displayed nor serialised. Only [`Secret::expose`] gives it up.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// For the one message that must carry a password: a trial's request, on its standard input.
    pub(crate) fn send<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// Masks whatever could be a password in text that cannot be parsed, such as another program's
/// error. Where a password ends is unknown, so it masks too much rather than too little.
pub fn mask_passwords(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let value_of = |key: &str| Some(lower.find(key)? + key.len());
    let in_query = ["password=", "pwd="].into_iter().filter_map(value_of).min();
    let after_user = value_of("://").and_then(|user| Some(user + text[user..].find(':')? + 1));
    let before_host = after_user.zip(text.rfind('@')).filter(|(start, end)| start < end);

    let kept = in_query.unwrap_or(text.len());
    let last_mask = if in_query.is_some() { MASK } else { "" };
    match before_host.filter(|&(start, _)| start < kept) {
        Some((start, end)) if end < kept => {
            [&text[..start], MASK, &text[end..kept], last_mask].concat()
        }
        Some((start, _)) => [&text[..start], MASK].concat(),
        None => [&text[..kept], last_mask].concat(),
    }
}
