//! The reasons behind a comparison.

use poolbench_analysis::{
    ChangeReason, CheckOutcome, CheckRegression, Incomparable, RunDifference, Scope, Side,
    ValueChange,
};
use poolbench_spec::unknown_name;
use serde_json::Value;

use super::trouble::{given_reason, in_brackets, status_verb, what_happened};
use super::{check, counted, metric_name, value};

fn side(side: Side) -> &'static str {
    match side {
        Side::Old => "old",
        Side::New => "new",
    }
}

pub fn reason(reason: &ChangeReason) -> String {
    match reason {
        ChangeReason::OnlyIn(which) => format!("only the {} result has it", side(*which)),
        ChangeReason::Invalid(which, why) => {
            format!("the {} row is invalid: {}", side(*which), given_reason(why.as_deref()))
        }
        ChangeReason::StillNotOk(status) => format!("it {}, as before", status_verb(*status)),
        ChangeReason::Now(trouble) => format!("this time it {}", what_happened(trouble)),
        ChangeReason::MoreFailures { before, now, cause } => format!(
            "{} failed, against {before} before{}",
            counted(*now, "request"),
            in_brackets(cause.as_ref())
        ),
        ChangeReason::FellBehind => "it no longer keeps up with the rate".into(),
        ChangeReason::NoValidFigureBefore => "it had no valid figure before".into(),
        ChangeReason::NoFigure(metric) => format!("it has no {}", metric_name(*metric)),
        ChangeReason::Anchor => "it is an anchor".into(),
        ChangeReason::Reference => "it is a reference".into(),
        ChangeReason::NoValidAnchor => "no anchor has a valid figure here".into(),
        ChangeReason::OthersSlowedToo => "pools that did not change slowed down too".into(),
        ChangeReason::OthersGained => "every pool that did not change gained on it".into(),
    }
}

pub fn failed_check(CheckRegression { pool, check, now }: &CheckRegression) -> String {
    match now {
        None => format!("`{pool}` passed `{check}` before, and the new run did not check it."),
        Some(now) => {
            let how =
                if now.outcome == CheckOutcome::Fail { "now fails" } else { "no longer passes" };
            format!("`{pool}` {how} `{check}`: {}.", check::evidence(now))
        }
    }
}

pub fn difference(difference: &RunDifference) -> String {
    match difference {
        RunDifference::Value(change) => value_change(change),
        RunDifference::Partial(which) => format!("the {} run is partial", side(*which)),
    }
}

fn value_change(ValueChange { scope, path, old, new }: &ValueChange) -> String {
    let scope = match scope {
        Scope::Environment | Scope::Processor => String::new(),
        Scope::Scenario(name) => format!("in {name}, "),
        Scope::Pool(name) => format!("for `{name}`, "),
    };
    let text = |it: &Option<Value>| it.as_ref().map_or("unset".into(), value);
    format!("{scope}{path} was {}, and is {}", text(old), text(new))
}

pub fn incomparable(why: &Incomparable) -> String {
    let why = match why {
        Incomparable::DifferentVerbs => "they were made by different verbs".into(),
        Incomparable::NothingInCommon => {
            "they have no scenario, matrix point and pool in common".into()
        }
        Incomparable::Differences(changes) => {
            let each = changes.iter().map(|change| match change.scope {
                Scope::Processor => format!("{} (--anchor allows for that)", value_change(change)),
                _ => value_change(change),
            });
            each.collect::<Vec<_>>().join("; ")
        }
        Incomparable::UnknownAnchor { anchor, known } => {
            format!("--anchor: {}", unknown_name("pool", anchor, known.iter().map(String::as_str)))
        }
        Incomparable::ChangedAnchor(change) => {
            format!("an anchor must be unchanged, but {}", value_change(change))
        }
        Incomparable::NoOldBuild => "no pool is named NAME@old. Give a second result, or run with \
                                     `--runner old=PROGRAM --pools NAME,NAME@old`"
            .into(),
    };
    format!("these cannot be compared: {why}")
}
