//! A claim's rule and outcome in words, made from the same data that decides it.

use poolbench_spec::{BackendKind, Benchmark, Claim, Params, Point};
use serde::Deserialize;

use super::{ClaimComparison, figure};
use crate::{Estimate, RowId, Unit, listed};

fn unit(claim: &Claim) -> Unit {
    match (&claim.over, &claim.gap_to) {
        (None, _) => figure::figure_unit(claim.figure),
        (Some(_), None) => Unit::Times,
        (Some(_), Some(_)) => Unit::Share,
    }
}

pub(super) fn rule(claim: &Claim) -> String {
    let (figure, pools) = (figure::name(claim.figure), of(&claim.pools));
    let mut rule = format!("In {}{}, the {figure}{pools}", claim.scenario, with(&claim.at));
    if let Some(over) = &claim.over {
        let divisor = over.figure.map_or("that".into(), |it| format!("the {}", figure::name(it)));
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
    let names = listed(pools.iter().map(|pool| format!("`{pool}`")));
    match pools.len() {
        0 => String::new(),
        1 => format!(" of {names}"),
        _ => format!(" of each of {names}"),
    }
}

fn with(at: &Params) -> String {
    let pairs = at.iter().map(|(key, value)| format!("{key} = {}", RowId::value_text(value)));
    if at.is_empty() { String::new() } else { format!(" with {}", listed(pairs)) }
}

/// Each figure, after whatever tells it from the claim's others.
pub(super) fn measured(claim: &Claim, comparisons: &[ClaimComparison]) -> Option<String> {
    let has_rivals = claim.over.as_ref().is_some_and(|over| over.pools.len() > 1);
    let one = |comparison: &ClaimComparison| {
        let free = comparison.params.iter().filter(|&(key, _)| !claim.at.contains_key(key));
        let words = ((claim.pools.len() > 1).then(|| comparison.pool.clone()).into_iter())
            .chain(comparison.over.iter().filter(|_| has_rivals).map(|it| format!("over {it}")))
            .chain(free.map(|(_, value)| format!("at {}", RowId::value_text(value))));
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

/// Why the figures, whatever they are, cannot settle the claim.
pub(super) fn doubt(claim: &Claim, changed: &[String]) -> Option<String> {
    let changed = (!changed.is_empty()).then(|| format!("--set changed {}", listed(changed)));
    changed.or_else(|| Some(format!("the outcome only echoes {}", claim.echoes.as_ref()?)))
}

pub(super) fn database(point: &Point) -> String {
    match (&point.server, point.scenario.backend.kind) {
        (Some(server), _) => server.version.clone(),
        (None, BackendKind::Null) => "no-op".into(),
        (None, _) => "simulated".into(),
    }
}

pub(super) fn command(benchmark: &Benchmark, claim: &Claim) -> String {
    let runner = if benchmark.java { " --runner scripts/jvm/run" } else { "" };
    let document = benchmark.document(&claim.scenario, false);
    let kind = BackendKind::deserialize(&document["backend"]["kind"]).ok();
    let url = kind.filter(|kind| kind.is_real());
    let url = url.map(|kind| format!(" --url {kind}://user:password@host/db"));
    format!("poolbench reproduce {}{runner}{}", benchmark.name, url.unwrap_or_default())
}
