//! What decides the answer of `reproduce`: on which side of its claim's bounds each ratio lies.

use poolbench_spec::RunResult;

use super::Question;
use crate::{Row, Summary};

pub(super) fn questions<'a>(
    result: &RunResult,
    summary: &'a Summary,
    rows: &[&Row],
) -> Vec<Question<'a>> {
    let point = &result.points[rows[0].point];
    let claims = summary.claims.iter().flatten();
    let claims =
        claims.filter(|it| it.point.is_some_and(|at| result.points[at].name == point.name));
    let mut questions = Vec::new();
    for claim in claims.filter(|claim| claim.rule.echoes.is_none()) {
        let wanted = (claim.rule.figure, point.scenario.measure.precision());
        let bounds = [claim.rule.at_least, claim.rule.at_most];
        // Any other figure is judged by its least and greatest round, which never come closer.
        let ratios =
            claim.comparisons.iter().filter_map(|it| it.estimate.zip(it.paired_rows.as_ref()));
        for (ratio, keys) in ratios {
            let rows = || keys.iter().filter_map(|(at, pool)| summary.row(*at, pool)).collect();
            let bounds = bounds.iter().flatten();
            questions
                .extend(bounds.filter_map(|it| Question::side(rows(), wanted, ratio, it.value())));
        }
    }
    questions
}
