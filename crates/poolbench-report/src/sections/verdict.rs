//! The finding at one point, in sentences.

use poolbench_analysis::{Difference, Estimate, Metric, Placing, Ratio, Row, Unit, listed};

use super::view::At;
use crate::text::{self, names};

/// A tail that is longer by less than this is left to the table.
const NOTABLE_TAIL: f64 = 1.5;
const NOTABLE_GAP: f64 = 1.2;
const STARVED_SHARE: f64 = 0.05;
/// With fewer requests for each client, chance alone can leave one with none.
const ENOUGH_TURNS: f64 = 20.0;

pub(super) fn headline(at: At) -> String {
    let standing = at.standing;
    let Some(leader) = standing.leader.as_deref().and_then(|pool| at.row(pool)) else {
        return match &*standing.unranked {
            [] => "Only references ran, so no pool is ranked.".into(),
            pools => format!("No pool is ranked: no sound figures came from {}.", names(pools)),
        };
    };
    let (pool, figure) = (&leader.id.pool, figure(leader, standing.metric));
    let level: Vec<&Placing> = standing.others.iter().filter(|it| !it.is_beaten()).collect();
    let is_unjudged = |it: &&Placing| it.against_leader.verdict == Difference::TooFewRounds;
    let rivals = names(level.iter().map(|it| &it.pool));
    let finding = match standing.others.first() {
        None if !standing.fell_behind.is_empty() => {
            format!("Only `{pool}` kept up, with {figure}.")
        }
        None if standing.metric == Metric::PerSecond => format!("`{pool}` served {figure}."),
        None => format!("`{pool}` kept up, with {figure}."),
        Some(next) if level.is_empty() => {
            let best = if standing.metric == Metric::PerSecond { "fastest" } else { "quickest" };
            format!("`{pool}` was the {best}, with {figure}{}.", lead_over(next))
        }
        Some(_) if level.iter().any(is_unjudged) => {
            format!("`{pool}` led with {figure}, but one round cannot tell that from chance.")
        }
        Some(_) => format!(
            "There is no clear difference in {}: `{pool}` led with {figure}, but {rivals} {} \
             within the noise.",
            standing.metric.name(),
            if level.len() == 1 { "is" } else { "are" }
        ),
    };
    overload(at, leader).map_or(finding.clone(), |overload| format!("{overload} {finding}"))
}

pub(super) fn in_full(at: At) -> String {
    [vec![headline(at)], details(at)].concat().join(" ")
}

/// What else a reader should take away.
pub(super) fn details(at: At) -> Vec<String> {
    let standing = at.standing;
    let left_out = |pools: &[String], why: &str| {
        (!pools.is_empty() && standing.leader.is_some()).then(|| format!("{} {why}", names(pools)))
    };
    let sentences = [
        hidden_gap(at),
        set_rate(at),
        last_place(at),
        left_out(&standing.fell_behind, "failed requests or fell behind."),
        tails(at),
        starvation(at),
        recovery(at),
        without_a_pool(at),
        left_out(&standing.unranked, "could not be ranked."),
    ];
    sentences.into_iter().flatten().collect()
}

fn figure(row: &Row, metric: Metric) -> String {
    match metric {
        Metric::PerSecond => {
            format!("{} requests a second", Unit::Number.or_dash(metric.overall(row)))
        }
        _ => format!("a {} of {}", metric.name(), Unit::Nanos.or_dash(metric.overall(row))),
    }
}

fn lead_over(next: &Placing) -> String {
    let Ratio { metric, ratio, .. } = next.against_leader;
    let ratio = ratio.map(Estimate::inverse).filter(|ratio| ratio.value.is_finite());
    ratio.map_or(String::new(), |ratio| {
        let what = if metric == Metric::PerSecond { "the rate" } else { "that" };
        format!(": {} {what} of `{}`, the next best", text::ratio(ratio), next.pool)
    })
}

/// An open loop is ranked by throughput only if no pool kept up.
fn overload(at: At, leader: &Row) -> Option<String> {
    let offered = leader.offered_per_second.filter(|_| at.standing.metric == Metric::PerSecond)?;
    Some(format!(
        "No pool served all of the {} requests offered a second.",
        Unit::Number.format(offered)
    ))
}

fn set_rate(at: At) -> Option<String> {
    let sentence = "The scenario sets the rate, so the pools that keep up are ranked by latency.";
    (at.standing.metric != Metric::PerSecond && at.rows.len() > 1).then(|| sentence.into())
}

/// "No clear difference" must not read as "the same" when the rounds were merely noisy.
fn hidden_gap(at: At) -> Option<String> {
    let level = at.standing.others.iter().filter(|other| !other.is_beaten());
    let intervals = level.filter_map(|other| other.against_leader.ratio?.interval());
    let widest = intervals.map(|(low, high)| high.max(low.recip())).reduce(f64::max)?;
    let gap = Unit::Times.format(widest);
    (widest >= NOTABLE_GAP)
        .then(|| format!("That noise could hide a gap of {gap}; more rounds would narrow it."))
}

fn last_place(at: At) -> Option<String> {
    let others = &at.standing.others;
    let last = others.last().filter(|last| others.len() > 1 && last.is_beaten())?;
    let Ratio { metric, ratio, .. } = last.against_leader;
    let ratio = text::ratio(ratio?);
    Some(format!("`{}` came last, with {ratio} the leader's {}.", last.pool, metric.name()))
}

/// Pools with the same throughput can treat their slowest requests very differently.
pub(super) fn tails(at: At) -> Option<String> {
    let p99 = |row: &Row| row.latency_ns.map(|times| times.p99);
    let rows = || {
        let rows = at.standing.ranked().filter_map(|pool| at.row(pool));
        rows.filter(|row| p99(row).is_some() && !row.fails_often())
    };
    let (best, worst) = (rows().min_by_key(|it| p99(it))?, rows().max_by_key(|it| p99(it))?);
    let ratio = Ratio::between(worst, best, Metric::LatencyP99)?;
    let is_notable = ratio.verdict == Difference::Worse && ratio.ratio?.value >= NOTABLE_TAIL;
    let end = |row: &Row| {
        format!("{} for `{}`", Unit::Nanos.or_dash(Metric::LatencyP99.overall(row)), row.id.pool)
    };
    (is_notable && at.standing.metric == Metric::PerSecond)
        .then(|| format!("The p99 latency ran from {} to {}.", end(best), end(worst)))
}

/// Too few requests starve to show in a percentile.
pub(super) fn starvation(at: At) -> Option<String> {
    let clients = f64::from(at.point.scenario.load.closed_clients()?);
    let starves = |row: &&Row| {
        let turns =
            row.counts.map_or(0.0, |it| it.completed as f64 / row.rounds.len() as f64 / clients);
        turns >= ENOUGH_TURNS && row.least_served_share.is_some_and(|share| share < STARVED_SHARE)
    };
    let rows = at.standing.ranked().filter_map(|pool| at.row(pool)).filter(starves);
    let pools = names(rows.map(|row| &row.id.pool));
    let share = Unit::Share.format(STARVED_SHARE);
    (!pools.is_empty())
        .then(|| format!("With {pools}, some client got under {share} of a fair share."))
}

fn recovery(at: At) -> Option<String> {
    let rows = at.rows.iter().filter(|row| row.is_ok() && !row.is_reference());
    let mut times: Vec<(Option<u64>, &str)> =
        rows.filter_map(|row| Some((row.recovery?.median_ns, row.id.pool.as_str()))).collect();
    times.sort();
    let (never, back) = times.split_at(times.partition_point(|(time, _)| time.is_none()));
    let back_in = |&(time, pool): &(Option<u64>, &str)| match time.unwrap_or(0) {
        0 => format!("`{pool}` was back to normal at once"),
        nanos => format!("`{pool}` was back to normal in {}", Unit::Nanos.format(nanos as f64)),
    };
    let mut clauses: Vec<String> = back.first().map(back_in).into_iter().collect();
    match back {
        [first, .., last] if first.0 == last.0 => {
            clauses[0].push_str(", like the others that recovered")
        }
        [_, .., last] => clauses.push(back_in(last)),
        _ => {}
    }
    if !never.is_empty() {
        let pools = names(never.iter().map(|(_, pool)| pool));
        clauses.push(format!("{pools} had not recovered when the window closed"));
    }
    (!clauses.is_empty()).then(|| format!("After the last fault, {}.", listed(clauses)))
}

fn without_a_pool(at: At) -> Option<String> {
    let none = at.rows.iter().find(|row| row.library() == "none" && row.is_ok())?;
    at.standing.leader.as_ref()?;
    Some(format!("Connecting for each request gave {}.", figure(none, at.standing.metric)))
}
