//! Figures as people read them.

use poolbench_spec::{Metric, Quantity};

const USUAL_DIGITS: u8 = 3;
const MOST_DIGITS: u8 = 9;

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
    pub fn of(metric: Metric) -> Self {
        match metric.quantity() {
            Quantity::Rate => Self::PerSecond,
            Quantity::Requests | Quantity::Connections => Self::Number,
            Quantity::Time => Self::Nanos,
        }
    }

    /// `value` to three significant digits, with its unit. Counts below a million are exact.
    pub fn format(self, value: f64) -> String {
        self.to_digits(value, USUAL_DIGITS)
    }

    /// The same, with more digits if it would otherwise read as equal to `bound`.
    pub fn format_beside(self, value: f64, bound: f64) -> String {
        let differs = |&digits: &u8| self.to_digits(value, digits) != self.to_digits(bound, digits);
        self.to_digits(value, (USUAL_DIGITS..=MOST_DIGITS).find(differs).unwrap_or(USUAL_DIGITS))
    }

    fn to_digits(self, value: f64, significant: u8) -> String {
        let digits = |value| digits(value, significant);
        let scaled = |value, units: &[&str]| scaled(value, units, significant);
        match self {
            Self::Number if value.abs() >= 999_999.5 => scaled(value / 1e6, &[" M", " G", " T"]),
            Self::Number => digits(value),
            Self::PerSecond => format!("{}/s", Self::Number.to_digits(value, significant)),
            Self::Nanos if value == 0.0 => "0".into(),
            Self::Nanos => scaled(value, &[" ns", " µs", " ms", " s"]),
            // Rounding must not turn "nearly all" into "all".
            Self::Share if (0.9995..1.0).contains(&value) => ">99.9%".into(),
            Self::Share => format!("{}%", digits(value * 100.0)),
            Self::Times => format!("{}×", digits(value)),
            Self::Bytes => scaled(value, &[" B", " kB", " MB", " GB", " TB"]),
        }
    }

    /// With a dash for a figure that was not measured.
    pub fn or_dash(self, value: Option<f64>) -> String {
        value.map_or_else(|| "–".into(), |value| self.format(value))
    }
}

fn scaled(mut value: f64, units: &[&str], significant: u8) -> String {
    const STEP: f64 = 1e3;
    let mut unit = 0;
    while value.abs() >= STEP - 0.5 && unit + 1 < units.len() {
        (value, unit) = (value / STEP, unit + 1);
    }
    format!("{}{}", digits(value, significant), units[unit])
}

fn digits(value: f64, significant: u8) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let decimals =
        (f64::from(significant - 1) - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let text = format!("{:.decimals$}", value.abs());
    let sign = if value < 0.0 { "-" } else { "" };
    if decimals > 0 {
        return format!("{sign}{}", text.trim_end_matches('0').trim_end_matches('.'));
    }
    let groups = text.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    format!("{sign}{}", groups.collect::<Vec<_>>().join(","))
}
