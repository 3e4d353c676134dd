//! What decides the answer of `run`: who leads and by how much, and whether limits are kept.

use poolbench_spec::{Quantity, RunResult, Scenario};

use super::own_figures::{OWN_FIGURES, own_margin};
use super::{Margin, Question};
use crate::compare::OLD;
use crate::limits::limits_on;
use crate::{Difference, Ratio, Row, Standing, Summary};

/// A figure that is quoted bare should hardly ever be off by the precision, and not 1 time in 20.
const CLOSER_FOR_OWN_FIGURES: f64 = 2.0 / 3.0;

pub(super) fn questions<'a>(
    result: &RunResult,
    summary: &'a Summary,
    rows: &[&Row],
) -> Vec<Question<'a>> {
    let at_point = |rows: &[&Row]| {
        let standing = summary.standing(rows[0].point)?;
        let scenario = &result.points[standing.point].scenario;
        let rows = summary.rows_at(standing.point).iter().filter(|row| row.is_ok()).collect();
        Some(AtPoint { scenario, standing, rows }.questions())
    };
    rows.chunk_by(|one, next| one.point == next.point).filter_map(at_point).flatten().collect()
}

struct AtPoint<'a, 'b> {
    scenario: &'b Scenario,
    standing: &'a Standing,
    rows: Vec<&'a Row>,
}

impl<'a> AtPoint<'a, '_> {
    fn questions(&self) -> Vec<Question<'a>> {
        let mut questions = self.lead().unwrap_or_default();
        for &row in &self.rows {
            let old = self.row(&format!("{}{OLD}", row.id.pool));
            questions.extend(old.and_then(|old| self.compare(row, old)).map(Question::and_value));
            questions.extend(self.limits(row));
        }
        // Failures are shown as totals, which can be compared only over the same rounds.
        if self.rows.iter().any(|row| row.failed_share() > Some(0.0)) {
            questions.iter_mut().for_each(|question| question.rows.clone_from(&self.rows));
        }
        questions
    }

    /// The headline gives the lead over the next best pool, or else the leader's own figures.
    fn lead(&self) -> Option<Vec<Question<'a>>> {
        let leader = self.row(self.standing.leader.as_ref()?)?;
        let others = self.standing.contenders().filter_map(|other| self.row(&other.pool));
        let mut comparisons = others.map(|other| self.compare(other, leader));
        Some(match comparisons.next() {
            Some(next) => {
                [next.map(Question::and_value)].into_iter().chain(comparisons).flatten().collect()
            }
            None => {
                let own = OWN_FIGURES.into_iter();
                let margins = own.filter_map(|metric| own_margin(self.scenario, leader, metric));
                let closer =
                    |it: Margin| Margin { wanted: it.wanted * CLOSER_FOR_OWN_FIGURES, ..it };
                margins.map(|margin| Question::value(vec![leader], closer(margin))).collect()
            }
        })
    }

    fn compare(&self, row: &'a Row, against: &'a Row) -> Option<Question<'a>> {
        let metric = self.standing.metric;
        let Ratio { ratio, verdict, .. } = Ratio::between(row, against, metric)?;
        let (rows, wanted) = (vec![row, against], self.scenario.measure.precision());
        match ratio.filter(|ratio| ratio.interval().is_some()) {
            Some(ratio) => Question::side(rows, (metric, wanted), ratio, 1.0),
            // One had a round of zero, so the size of the gap will never have an interval.
            None => (verdict == Difference::NoClearDifference)
                .then(|| Question::value(rows, Margin { metric, reached: f64::INFINITY, wanted })),
        }
    }

    fn limits(&self, row: &'a Row) -> impl Iterator<Item = Question<'a>> {
        let wanted = self.scenario.measure.precision();
        let limits = limits_on(self.scenario, row);
        let limits = limits.filter(|(_, metric, _)| metric.quantity() != Quantity::Requests);
        limits.filter_map(move |(_, metric, allowed)| {
            Question::side(vec![row], (metric, wanted), row.estimate(metric)?, allowed)
        })
    }

    fn row(&self, pool: &str) -> Option<&'a Row> {
        self.rows.iter().copied().find(|row| row.id.pool == pool)
    }
}
