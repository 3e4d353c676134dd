//! Sentences, and the users' text inside them.

use std::borrow::Cow;

use serde::Serialize;

/// Part of a sentence.
#[derive(Debug, Serialize)]
pub(crate) struct Fragment<'a> {
    pub text: &'a str,
    /// Whether it stood between backticks: a name or a command.
    pub is_code: bool,
}

/// Splits a sentence at its backticks. If they do not pair up, they are only text.
pub(crate) fn fragments(sentence: &str) -> Vec<Fragment<'_>> {
    if sentence.matches('`').count() % 2 == 1 {
        return vec![Fragment { text: sentence, is_code: false }];
    }
    let parts = sentence.split('`').enumerate().filter(|(_, text)| !text.is_empty());
    parts.map(|(index, text)| Fragment { text, is_code: index % 2 == 1 }).collect()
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
