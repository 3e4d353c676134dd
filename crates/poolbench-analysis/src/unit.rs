//! Figures and lists as people read them.

use std::fmt::Display;

/// What a number measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// `0.25`, `1,890`, `23.5 M`.
    Number,
    /// `1,890/s`.
    PerSecond,
    /// `207 µs`.
    Nanos,
    /// From 0 to 1, shown as `94.5%`.
    Share,
    /// `2.41×`.
    Times,
    /// `12.5 MB`.
    Bytes,
}

impl Unit {
    /// `value` to three significant digits, with its unit. Counts below a million are exact.
    pub fn format(self, value: f64) -> String {
        match self {
            Self::Number if value.abs() >= 999_999.5 => {
                scaled(value / 1e6, &[" M", " G", " T"], 1e3)
            }
            Self::Number => digits(value),
            Self::PerSecond => format!("{}/s", Self::Number.format(value)),
            Self::Nanos if value == 0.0 => "0".into(),
            Self::Nanos => scaled(value, &[" ns", " µs", " ms", " s"], 1e3),
            // Rounding must not turn "nearly all" into "all".
            Self::Share if (0.9995..1.0).contains(&value) => ">99.9%".into(),
            Self::Share => format!("{}%", digits(value * 100.0)),
            Self::Times => format!("{}×", digits(value)),
            Self::Bytes => scaled(value, &[" B", " kB", " MB", " GB", " TB"], 1e3),
        }
    }

    /// The same, with a dash for a figure that was not measured.
    pub fn or_dash(self, value: Option<f64>) -> String {
        value.map_or_else(|| "–".into(), |value| self.format(value))
    }
}

fn scaled(mut value: f64, units: &[&str], step: f64) -> String {
    let mut unit = 0;
    while value.abs() >= step - 0.5 && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    format!("{}{}", digits(value), units[unit])
}

fn digits(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let text = format!("{:.decimals$}", value.abs());
    let sign = if value < 0.0 { "-" } else { "" };
    if decimals > 0 {
        return format!("{sign}{}", text.trim_end_matches('0').trim_end_matches('.'));
    }
    let groups = text.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    format!("{sign}{}", groups.collect::<Vec<_>>().join(","))
}

/// `1 round`, `5 rounds`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", Unit::Number.format(count as f64), if count == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, most)) if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}
