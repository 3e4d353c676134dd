//! Why a verb has no answer, in one line.

use poolbench_analysis::Summary;

use super::trouble::what_happened;
use super::{check, claim, sizing};

pub(crate) fn why(summary: &Summary) -> String {
    let (what, why) = if let Some(sizings) = &summary.sizing {
        let lacking = sizings.iter().find(|sizing| sizing.recommended.is_none());
        let each_has_its_own =
            sizings.first().map(|_| "no one size meets the goal for every pool".into());
        ("no size can be recommended", lacking.map(sizing::why_no_size).or(each_has_its_own))
    } else if let Some(checks) = &summary.checks {
        ("nothing was checked", checks.first().map(check::evidence))
    } else if let Some(claims) = &summary.claims {
        (
            "no claim could be tested",
            claims.iter().find_map(|it| it.doubt.as_ref().map(claim::doubt)),
        )
    } else {
        let flaws = summary.rows.iter().filter_map(|row| Some((row, row.flaw()?)));
        let gravest = flaws.rev().max_by_key(|(row, _)| row.status);
        let why = gravest.map(|(row, flaw)| format!("`{}` {}", row.id.pool, what_happened(flaw)));
        ("nothing was measured", why)
    };
    format!("{what}: {}", why.unwrap_or("no trial was finished".into()))
}
