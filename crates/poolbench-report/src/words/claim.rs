//! A claim's rule and outcome in words, made from the same data that decides it.

use poolbench_analysis::{ClaimComparison, ClaimVerdict, Doubt, Estimate, JudgedClaim};
use poolbench_spec::{BackendKind, Claim, Params, Reproduction, RunResult};
use serde::Deserialize;

use super::trouble::given_reason;
use super::{Unit, listed, metric_name, names, value};

fn unit(claim: &Claim) -> Unit {
    match (&claim.over, &claim.gap_to) {
        (None, _) => Unit::of(claim.figure),
        (Some(_), None) => Unit::Times,
        (Some(_), Some(_)) => Unit::Share,
    }
}

pub fn rule(claim: &Claim) -> String {
    let (figure, pools) = (metric_name(claim.figure), of(&claim.pools));
    let mut rule = format!("In {}{}, the {figure}{pools}", claim.scenario, with(&claim.at));
    if let Some(over) = &claim.over {
        let divisor = over.figure.map_or("that".into(), |it| format!("the {}", metric_name(it)));
        rule += &format!(", over {divisor}{}{},", of(&over.pools), with(&over.at));
    }
    if let Some(leader) = &claim.gap_to {
        rule += &format!(" as a share on logarithms of the same ratio for `{leader}`,");
    }
    let bounds = [("at least", claim.at_least), ("at most", claim.at_most)].into_iter();
    let bounds = bounds
        .filter_map(|(side, bound)| Some(format!("{side} {}", unit(claim).format(bound?.value()))));
    format!("{rule} is {}.", listed(bounds))
}

fn of(pools: &[String]) -> String {
    let names = names(pools);
    match pools.len() {
        0 => String::new(),
        1 => format!(" of {names}"),
        _ => format!(" of each of {names}"),
    }
}

fn with(at: &Params) -> String {
    let pairs = at.iter().map(|(key, it)| format!("{key} = {}", value(it)));
    if at.is_empty() { String::new() } else { format!(" with {}", listed(pairs)) }
}

/// Each figure, after whatever tells it from the claim's others.
pub fn measured(JudgedClaim { rule: claim, comparisons, .. }: &JudgedClaim) -> Option<String> {
    let has_rivals = claim.over.as_ref().is_some_and(|over| over.pools.len() > 1);
    let one = |comparison: &ClaimComparison| {
        let free = comparison.params.iter().filter(|&(key, _)| !claim.at.contains_key(key));
        let words = ((claim.pools.len() > 1).then(|| comparison.pool.clone()).into_iter())
            .chain(comparison.over.iter().filter(|_| has_rivals).map(|it| format!("over {it}")))
            .chain(free.map(|(_, it)| format!("at {}", value(it))));
        let (label, figure) = (words.collect::<Vec<_>>().join(" "), comparison.estimate?);
        let separator = if label.is_empty() { "" } else { ": " };
        Some(format!("{label}{separator}{}", with_range(unit(claim), figure)))
    };
    comparisons.iter().filter_map(one).reduce(|all, next| format!("{all}; {next}"))
}

fn with_range(unit: Unit, figure: Estimate) -> String {
    let text = |value: f64| match unit {
        Unit::Nanos if value.is_infinite() => "never".into(),
        _ if value.is_infinite() => "∞".into(),
        _ => unit.format(value),
    };
    match figure.interval().map(|(low, high)| (text(low), text(high))) {
        Some((low, high)) if low != high => format!("{} ({low} to {high})", text(figure.value)),
        _ => text(figure.value),
    }
}

pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::ScenarioAbsent => "its scenario did not run".into(),
        Doubt::PoolAbsent { pool } => format!("`{pool}` did not run"),
        Doubt::Unsupported { pool, reason } => {
            format!("`{pool}` did not run: {}", given_reason(reason.as_deref()))
        }
        Doubt::RanBadly { pool, cause } => {
            format!("`{pool}` has no valid figure: {}", given_reason(cause.as_deref()))
        }
        Doubt::NoFigure { pool } => format!("`{pool}` gave no such figure"),
        Doubt::SpansTheBound => "the rounds leave room on both sides of the bound".into(),
        Doubt::OneRoundTooClose { margin } => format!("one round is within {margin}× of the bound"),
        Doubt::Changed(keys) => format!("--set changed {}", listed(keys)),
        Doubt::Echoes(parameter) => format!("the outcome only echoes {parameter}"),
    }
}

/// `None` if its scenario did not run.
pub fn database<'a>(result: &'a RunResult, claim: &JudgedClaim) -> Option<&'a str> {
    let point = &result.points[claim.point?];
    Some(match point.scenario.backend.kind {
        BackendKind::Null => "no-op",
        BackendKind::Sim => "simulated",
        BackendKind::Postgres | BackendKind::Mysql => super::database(point),
    })
}

/// What would run a claim that was not run.
pub fn command(asked: &Reproduction, claim: &JudgedClaim) -> Option<String> {
    let benchmark = asked.benchmarks.iter().find(|benchmark| benchmark.name == claim.benchmark);
    let benchmark = benchmark.filter(|_| claim.verdict == ClaimVerdict::NotRun)?;
    let runner = if benchmark.java { " --runner scripts/jvm/run" } else { "" };
    let document = benchmark.document(&claim.rule.scenario, false);
    let kind = BackendKind::deserialize(&document["backend"]["kind"]).ok();
    let url = kind.filter(|kind| kind.is_real());
    let url = url.map(|kind| format!(" --url {kind}://user:password@host/db"));
    Some(format!("poolbench reproduce {}{runner}{}", benchmark.name, url.unwrap_or_default()))
}
