//! When one figure is known well enough. `docs/method.md` gives the rule.

use poolbench_spec::Metric;

use super::Margin;
use crate::{Estimate, Row};

/// Fewer rounds agree too often by chance.
pub(crate) const FEWEST_ROUNDS: usize = 5;
/// A bound this many margins away is as good as certain, however often the run has looked. With
/// many rounds that is Haybittle and Peto's rule, of 1 chance in 1,000.
const DECISIVE_MARGINS: f64 = 1.6;
/// A figure that only just clears its bound must be known this much more closely. Otherwise equal
/// pools would get a winner more than 1 time in 20.
const CLOSER_TO_CONFIRM: f64 = 0.9;

/// A figure that decides a part of the answer.
pub(super) struct Question<'a> {
    /// Those that it is made from.
    pub rows: Vec<&'a Row>,
    pub margin: Margin,
    /// Whether its verdict is beyond doubt, and its value is not needed.
    pub is_decided: bool,
    /// Whether it gets only some of the rounds while another question is open.
    pub can_wait: bool,
    is_narrowly_clear: bool,
}

impl<'a> Question<'a> {
    /// How large is it?
    pub fn value(rows: Vec<&'a Row>, margin: Margin) -> Self {
        Self { rows, margin, is_decided: false, can_wait: false, is_narrowly_clear: false }
    }

    /// On which side of `bound` is it? `None` if it has no interval.
    pub fn side(
        rows: Vec<&'a Row>,
        (metric, wanted): (Metric, f64),
        figure: Estimate,
        bound: f64,
    ) -> Option<Self> {
        let (low, high) = figure.interval()?;
        let towards_bound = if bound < figure.value { low } else { high };
        let margins_away =
            ((bound / figure.value).ln() / (towards_bound / figure.value).ln()).abs();
        Some(Self {
            rows,
            margin: Margin { metric, reached: figure.margin()?, wanted },
            is_decided: margins_away > DECISIVE_MARGINS,
            can_wait: false,
            is_narrowly_clear: (1.0..=DECISIVE_MARGINS).contains(&margins_away),
        })
    }

    /// Its value is wanted too, however far the bound is.
    pub fn and_value(self) -> Self {
        Self { is_decided: false, ..self }
    }

    pub fn is_open(&self) -> bool {
        let Margin { reached, wanted, .. } = self.margin;
        let wanted = if self.is_narrowly_clear { wanted * CLOSER_TO_CONFIRM } else { wanted };
        let has_enough_rounds = self.rows.iter().all(|row| row.rounds.len() >= FEWEST_ROUNDS);
        !(self.is_decided || (reached <= wanted && has_enough_rounds))
    }
}
