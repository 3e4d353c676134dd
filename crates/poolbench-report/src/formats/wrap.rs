//! Breaking lines in a terminal, but never inside a name or between a number and its unit.

use textwrap::core::display_width;

/// Stands in for a space at which no line may break.
pub(super) const GLUE: &str = "\u{a0}";
const UNITS: [&str; 12] = ["ns", "µs", "ms", "s", "M", "G", "T", "B", "kB", "MB", "GB", "TB"];

/// Later lines are indented if the first has a label.
pub(super) fn wrapped(label: &str, text: &str, width: usize) -> String {
    let options = textwrap::Options::new(width)
        .initial_indent(label)
        .subsequent_indent(if label.is_empty() { "" } else { "  " })
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(&glued(text), options).replace(GLUE, " ")
}

pub(super) fn widest_word(text: &str) -> usize {
    glued(text).split(' ').map(display_width).max().unwrap_or(0)
}

fn glued(text: &str) -> String {
    let mut glued = String::new();
    for (index, word) in text.split(' ').enumerate() {
        let letters = word.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
        let is_unit = UNITS.contains(&letters) && glued.ends_with(|it: char| it.is_ascii_digit());
        if index > 0 {
            glued += if is_unit { GLUE } else { " " };
        }
        glued += word;
    }
    glued
}
