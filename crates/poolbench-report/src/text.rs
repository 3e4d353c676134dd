//! Sentences, and the users' text inside them.

use std::borrow::Cow;

use poolbench_analysis::{Estimate, listed};
use serde::Serialize;

/// Part of a sentence.
#[derive(Debug, Serialize)]
pub(crate) struct Span<'a> {
    pub text: &'a str,
    /// Whether it stood between backticks: a name or a command.
    pub is_code: bool,
}

/// Splits a sentence at its backticks. If they do not pair up, they are only text.
pub(crate) fn spans(sentence: &str) -> Vec<Span<'_>> {
    if sentence.matches('`').count() % 2 == 1 {
        return vec![Span { text: sentence, is_code: false }];
    }
    let parts = sentence.split('`').enumerate().filter(|(_, text)| !text.is_empty());
    parts.map(|(index, text)| Span { text, is_code: index % 2 == 1 }).collect()
}

/// Puts spaces for line ends and control codes, which steer terminals and are not valid XML.
pub(crate) fn one_line(text: &str) -> Cow<'_, str> {
    let is_unprintable =
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    if text.contains(is_unprintable) {
        text.replace(is_unprintable, " ").into()
    } else {
        text.into()
    }
}

/// Lower-case letters, digits and dashes, for a file's name or an anchor.
pub(crate) fn slug(text: &str) -> String {
    const MOST_WORDS: usize = 12;
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).map(|word| &word[..word.len().min(16)]);
    words.take(MOST_WORDS).collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

/// `` `a`, `b` and `c` ``.
pub(crate) fn names(pools: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    listed(pools.into_iter().map(|pool| format!("`{}`", pool.as_ref())))
}

/// `2.41× (2.30–2.52)`, with as many decimals as keep the ratio from reading as 1 or 0.
pub(crate) fn ratio(ratio: Estimate) -> String {
    let decimals = match ratio.value {
        0.995..1.005 | 0.01..0.1 => 3,
        0.0..0.01 => 4,
        10.0.. => 1,
        _ => 2,
    };
    let interval =
        ratio.interval().map(|(low, high)| format!(" ({low:.decimals$}–{high:.decimals$})"));
    format!("{:.decimals$}×{}", ratio.value, interval.unwrap_or_default())
}
