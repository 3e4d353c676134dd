//! What decides the answer of `sweep`: which size is the smallest that is enough, and how the
//! rules' sizes do.

use poolbench_spec::{Goal, Metric, RunResult};

use super::{LOOSER_FOR_P99, Margin, Question};
use crate::{AtRate, AtSize, CUT_OFF, CurveShape, Row, Sizing, Summary};

pub(super) fn questions<'a>(
    result: &RunResult,
    summary: &'a Summary,
    rows: &[&Row],
    goal: Option<Goal>,
) -> Vec<Question<'a>> {
    let point = &result.points[rows[0].point];
    let is_here = |sizing: &&Sizing| rows.iter().any(|row| row.point == sizing.point);
    let sizings: Vec<&Sizing> = summary.sizing.iter().flatten().filter(is_here).collect();
    // With one answer for all pools, a size that fails one of them is of no further interest.
    let is_shared = summary.size_for_all.is_some();
    let mut questions = Vec::new();
    for (index, &sizing) in sizings.iter().enumerate() {
        let pools = if is_shared { &sizings[..] } else { &sizings[index..=index] };
        let answer = Sizing::smallest_enough_for(pools);
        let is_candidate = |size| {
            answer.is_none_or(|answer| size <= answer)
                && pools.iter().all(|pool| pool.may_be_enough(size))
        };
        let is_named = |size| {
            (index == 0 || !is_shared) && sizing.rules.iter().any(|rule| rule.size == Some(size))
        };
        let asker = Asker { summary, sizing, wanted: point.scenario.measure.precision() };
        match goal {
            Some(goal) => {
                let sizes =
                    sizing.at_rate.iter().filter(|at| is_candidate(at.size) || is_named(at.size));
                questions.extend(sizes.filter_map(|at| asker.meets(goal, at)));
            }
            None => {
                let asked =
                    sizing.curve.iter().filter(|at| is_candidate(at.size) || is_named(at.size));
                questions.extend(asked.filter_map(|at| {
                    let mut question = asker.share_of_peak(at)?;
                    // The first pool makes the most round trips, and so tends to set the size.
                    question.can_wait = is_shared && index > 0;
                    Some(if is_named(at.size) { question.and_value() } else { question })
                }));
            }
        }
    }
    questions
}

struct Asker<'a> {
    summary: &'a Summary,
    sizing: &'a Sizing,
    wanted: f64,
}

impl<'a> Asker<'a> {
    fn row(&self, point: usize) -> Option<&'a Row> {
        self.summary.row(point, &self.sizing.pool)
    }

    fn meets(&self, goal: Goal, at: &AtRate) -> Option<Question<'a>> {
        let wanted = (Metric::LatencyP99, self.wanted * LOOSER_FOR_P99);
        let p99 = at.p99_ns.filter(|_| at.keeps_up)?;
        Question::side(vec![self.row(at.point)?], wanted, p99, goal.p99.as_nanos() as f64)
    }

    /// Every size that may be the peak is a part of it.
    fn share_of_peak(&self, at: &AtSize) -> Option<Question<'a>> {
        let Sizing { curve, finding, .. } = self.sizing;
        let (low, high) =
            at.share_of_peak.interval().filter(|_| *finding != CurveShape::NoQueue)?;
        let parts =
            curve.iter().filter(|it| it.size == at.size || it.share_of_peak.high >= Some(1.0));
        let rows = parts.filter_map(|it| self.row(it.point)).collect();
        let mut question =
            Question::side(rows, (Metric::PerSecond, self.wanted), at.share_of_peak, CUT_OFF)?;
        question.margin = Margin { reached: (high - low) / 2.0, ..question.margin };
        Some(question)
    }
}
