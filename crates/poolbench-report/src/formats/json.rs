//! Findings as JSON: their own fields, and beside those the sentences that a report shows.

use poolbench_analysis::{Comparison, JudgedClaim, Sizing, Summary};
use poolbench_spec::{RunKind, RunResult};
use serde::Serialize;
use serde_json::{Value, json};

use crate::words::{check, claim, compare, sizing, trouble};

/// The version of the summary's keys. Adding a key does not change it.
const SUMMARY_FORMAT: u32 = 1;

pub(crate) fn summary(result: &RunResult, summary: &Summary) -> Value {
    let mut keys = json!({ "format": SUMMARY_FORMAT });
    add(&mut keys, findings(result, summary));
    keys
}

/// The result's own keys, and the summary's beside them.
pub(crate) fn result(result: &RunResult, summary: &Summary) -> Vec<u8> {
    #[derive(Serialize)]
    struct Saved<'a> {
        #[serde(flatten)]
        result: &'a RunResult,
        #[serde(flatten)]
        findings: Value,
    }
    let findings = findings(result, summary);
    serde_json::to_vec(&Saved { result, findings }).expect("every key is a string")
}

pub fn comparison_json(comparison: &Comparison) -> Value {
    let mut keys = json!(comparison);
    add_to_each(
        &mut keys,
        "rows",
        &comparison.rows,
        |row| json!({ "reason": row.reason.as_ref().map(compare::reason) }),
    );
    let failed_checks: Value = comparison.failed_checks.iter().map(compare::failed_check).collect();
    let differences: Value = comparison.differences.iter().map(compare::difference).collect();
    add(&mut keys, json!({ "failed_checks": failed_checks, "differences": differences }));
    keys
}

fn findings(result: &RunResult, summary: &Summary) -> Value {
    let mut keys = json!(summary);
    add_to_each(
        &mut keys,
        "warnings",
        &summary.warnings,
        |it| json!({ "message": trouble::message(it), "next_step": trouble::next_step(&it.trouble) }),
    );
    match &result.header.kind {
        RunKind::Run | RunKind::Map { .. } => {}
        RunKind::Check { options } => {
            add_to_each(
                &mut keys,
                "checks",
                summary.checks.iter().flatten(),
                |it| json!({ "evidence": check::evidence(it), "command": check::command(it, options) }),
            );
        }
        RunKind::Reproduce(asked) => {
            add_to_each(
                &mut keys,
                "claims",
                summary.claims.iter().flatten(),
                |it: &JudgedClaim| {
                    json!({
                        "measured": claim::measured(it),
                        "rule": claim::rule(&it.rule),
                        "reason": it.doubt.as_ref().map(claim::doubt),
                        "command": claim::command(asked, it),
                        "database": claim::database(result, it),
                    })
                },
            );
        }
        RunKind::Sweep(_) => {
            add_to_each(&mut keys, "sizing", summary.sizing.iter().flatten(), sizing_keys);
        }
    }
    keys
}

fn sizing_keys(found: &Sizing) -> Value {
    let reason = sizing::why_no_curve(found);
    let mut keys = json!({ "reason": reason, "rules": found.rules, "left_out": found.left_out });
    add_to_each(&mut keys, "rules", &found.rules, |rule| {
        let reason = rule.not_measured.as_ref().map(sizing::why_left_out);
        json!({ "basis": sizing::basis(rule.basis), "not_measured": reason })
    });
    add_to_each(
        &mut keys,
        "left_out",
        &found.left_out,
        |out| json!({ "reason": sizing::why_left_out(&out.why) }),
    );
    keys
}

fn add(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

/// `findings` are what the list under `key` was made from.
fn add_to_each<T>(
    object: &mut Value,
    key: &str,
    findings: impl IntoIterator<Item = T>,
    more: impl Fn(T) -> Value,
) {
    let entries = object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
    entries.zip(findings).for_each(|(entry, finding)| add(entry, more(finding)));
}
