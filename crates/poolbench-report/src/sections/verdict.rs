//! The standing at one point, in sentences.

use indexmap::IndexSet;
use poolbench_analysis::{Difference, Estimate, Placing, Ratio, Row, SettingDifference};
use poolbench_spec::{Metric, Role};

use super::PointView;
use crate::words::{self, Unit, listed, metric_name, names};

/// Who led, with everything that must be known before that is repeated.
pub fn headline(at: PointView) -> String {
    let Some(leader) = at.leader() else {
        return match &*at.standing.unranked {
            [] => "Only references ran, so no pool is ranked.".into(),
            pools => format!("No pool is ranked: no valid figures came from {}.", names(pools)),
        };
    };
    let sentences = [
        overload(at, leader),
        leader.fails_often().then(|| format!("{}.", served_in_time(leader))),
        Some(lead(at, leader)),
        starvation(at),
        other_settings(at.standing.settings_that_matter()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn in_full(at: PointView) -> String {
    [vec![headline(at)], details(at)].concat().join(" ")
}

/// What else a reader should take away.
pub fn details(at: PointView) -> Vec<String> {
    let standing = at.standing;
    let left_out = |pools: &[String], why: &str| {
        (!pools.is_empty() && standing.leader.is_some()).then(|| format!("{} {why}", names(pools)))
    };
    let hidden_gap = standing.hidden_gap().map(|gap| {
        format!(
            "The run was too noisy to tell: it could hide a gap of {}.",
            Unit::Times.format(gap)
        )
    });
    let sentences = [
        others_failures(at),
        hidden_gap,
        nearly_equal(at),
        set_rate(at),
        last_place(at),
        left_out(&standing.fell_behind, "failed requests or fell behind."),
        tails(at),
        recovery(at),
        without_a_pool(at),
        left_out(&standing.unranked, "could not be ranked."),
    ];
    sentences.into_iter().flatten().collect()
}

fn lead(at: PointView, leader: &Row) -> String {
    let standing = at.standing;
    let (pool, figure) = (&leader.id.pool, figure(leader, standing.metric));
    let tied: Vec<&Placing> = standing.tied().collect();
    let is_unjudged = |it: &&Placing| it.against_leader.verdict == Difference::TooFewRounds;
    let is_among_fair = !leader.starved && !standing.starved.is_empty();
    match standing.contenders().next() {
        None if is_among_fair => format!("Only `{pool}` served its clients fairly, with {figure}."),
        None if !standing.fell_behind.is_empty() => {
            format!("Only `{pool}` kept up, with {figure}.")
        }
        None if standing.metric == Metric::PerSecond => format!("`{pool}` served {figure}."),
        None => format!("`{pool}` kept up, with {figure}."),
        Some(next) if tied.is_empty() => {
            let among = if is_among_fair { " of the fair pools" } else { "" };
            format!(
                "`{pool}` was the fastest{among}, with {figure}{}.",
                lead_over(next, is_among_fair)
            )
        }
        Some(_) if tied.iter().any(is_unjudged) => {
            format!("`{pool}` led with {figure}, but one round cannot tell that from chance.")
        }
        Some(_) => {
            let metric = metric_name(standing.metric);
            let pools = names([pool].into_iter().chain(tied.iter().map(|it| &it.pool)));
            let tie = match standing.tie_is_equal_within() {
                Some(gap) => {
                    format!("{pools} are equal within {} in {metric}", words::at_most(gap))
                }
                None => format!("There is no clear difference in {metric} between {pools}"),
            };
            let among = if is_among_fair { " the fair pools" } else { "" };
            format!("{tie}. `{pool}` led{among}, with {figure}.")
        }
    }
}

/// Those that the headline does not call equal, as their gap is clear or others' is unknown.
fn nearly_equal(at: PointView) -> Option<String> {
    let standing = at.standing;
    let is_said = |it: &Placing| !it.is_beaten() && standing.tie_is_equal_within().is_some();
    let equal = standing.contenders().filter(|it| !is_said(it));
    let (pools, gaps): (Vec<_>, Vec<f64>) =
        equal.filter_map(|it| Some((&it.pool, it.equal_within?))).unzip();
    let gap = words::at_most(gaps.into_iter().reduce(f64::max)?);
    let is = if pools.len() == 1 { "is" } else { "are" };
    Some(format!("{} {is} equal to the leader within {gap}.", names(pools)))
}

fn figure(row: &Row, metric: Metric) -> String {
    let value = row.estimate(metric).map(|figure| figure.value);
    if metric == Metric::PerSecond {
        format!("{} requests a second", Unit::Number.or_dash(value))
    } else {
        format!("a {} of {}", metric_name(metric), Unit::Nanos.or_dash(value))
    }
}

fn lead_over(next: &Placing, is_among_fair: bool) -> String {
    let Ratio { metric, ratio, .. } = next.against_leader;
    let among = if is_among_fair { " of them" } else { "" };
    let ratio = ratio.map(Estimate::inverse).filter(|ratio| ratio.value.is_finite());
    ratio.map_or(String::new(), |ratio| {
        format!(
            ": {} the {} of `{}`, the next best{among}",
            words::ratio(ratio),
            metric_name(metric),
            next.pool
        )
    })
}

/// An open loop is ranked by throughput only if no pool kept up.
fn overload(at: PointView, leader: &Row) -> Option<String> {
    let offered = leader.offered_per_second.filter(|_| at.standing.metric == Metric::PerSecond)?;
    let offered = Unit::Number.format(offered);
    Some(format!("No pool served all of the {offered} requests offered a second."))
}

fn served_in_time(row: &Row) -> String {
    let p99 = row.success_latency_ns.map(|times| Unit::Nanos.format(times.p99 as f64));
    let p99 = p99.map(|p99| format!(", with a p99 of {p99} for those")).unwrap_or_default();
    format!(
        "`{}` served {} of its requests in time{p99}",
        row.id.pool,
        Unit::Share.or_dash(row.served_share())
    )
}

fn others_failures(at: PointView) -> Option<String> {
    let leader = at.leader()?;
    let failing = at.rows.iter().filter(|row| row.did_work() && row.fails_often());
    let shares = failing
        .filter(|row| row.id.pool != leader.id.pool)
        .map(|row| format!("{} for `{}`", Unit::Share.or_dash(row.served_share()), row.id.pool));
    let shares = listed(shares);
    (!shares.is_empty()).then(|| format!("The share served in time was {shares}."))
}

pub fn starvation(at: PointView) -> Option<String> {
    let standing = at.standing;
    let longest_wait = |row: &Row| row.acquire_ns.map(|waits| waits.max as f64);
    let starved = standing.starved.iter().filter_map(|pool| at.row(pool));
    let longest = Unit::Nanos.format(starved.filter_map(longest_wait).reduce(f64::max)?);
    let against = at.leader().filter(|leader| !leader.starved).map(|leader| {
        format!(", against {} for `{}`", Unit::Nanos.or_dash(longest_wait(leader)), leader.id.pool)
    });
    let faster =
        standing.others.iter().filter(|it| it.against_leader.verdict == Difference::Better);
    let faster = faster.filter_map(|it| {
        let ratio = words::ratio(it.against_leader.ratio?);
        Some(format!(" At that price, `{}` had {ratio} the leader's throughput.", it.pool))
    });
    Some(format!(
        "{} starved clients: the longest wait was {longest}{}.{}",
        names(&standing.starved),
        against.unwrap_or_default(),
        faster.collect::<String>(),
    ))
}

pub fn other_settings<'a>(
    differences: impl Iterator<Item = &'a SettingDifference>,
) -> Option<String> {
    let settings: IndexSet<&String> = differences.map(|difference| &difference.setting).collect();
    (!settings.is_empty()).then(|| {
        format!("The pools differed in {}, so this compares settings too.", names(settings))
    })
}

fn set_rate(at: PointView) -> Option<String> {
    let sentence = "The scenario sets the rate, so the pools that keep up are ranked by latency.";
    (at.standing.metric != Metric::PerSecond && at.rows.len() > 1).then(|| sentence.into())
}

fn last_place(at: PointView) -> Option<String> {
    let standing = at.standing;
    let last = standing.last()?;
    let settings = standing.settings_that_matter().filter_map(|difference| {
        let values = difference.between(&last.pool, standing.leader.as_ref()?)?;
        let [own, leaders] = values.map(|value| value.unwrap_or("unset"));
        Some(format!("`{}` was {own}, and the leader's {leaders}", difference.setting))
    });
    let settings: String = settings.map(|setting| format!(" Its {setting}.")).collect();
    // The headline has already set the two against each other.
    if settings.is_empty() && standing.others.len() == 1 {
        return None;
    }
    let Ratio { metric, ratio, .. } = last.against_leader;
    let worst = if metric.more_is_better() { "lowest" } else { "highest" };
    let (ratio, metric) = (words::ratio(ratio?), metric_name(metric));
    Some(format!("`{}` had the {worst} {metric}: {ratio} the leader's.{settings}", last.pool))
}

pub fn tails(at: PointView) -> Option<String> {
    let tails = at.standing.tails.as_ref()?;
    let [longest, shortest] = tails.ratio.figures.map(|p99| Unit::Nanos.format(p99));
    let (best, worst) = (&tails.against, &tails.id.pool);
    let is_left_out =
        |row: &Row| row.is_ranked_by(Metric::PerSecond) && !row.is_ranked_by(Metric::LatencyP99);
    let among = match at.rows.iter().any(is_left_out) {
        true => "Among the pools that kept up and starved nobody, the",
        false => "The",
    };
    Some(format!(
        "{among} p99 latency ran from {shortest} for `{best}` to {longest} for `{worst}`."
    ))
}

/// Such as `` `bag` was back to normal in 20 ms ``.
pub fn recovered((pool, time): &(String, Option<u64>)) -> String {
    match *time {
        Some(0) => format!("`{pool}` was back to normal at once"),
        Some(nanos) => {
            format!("`{pool}` was back to normal in {}", Unit::Nanos.format(nanos as f64))
        }
        None => format!("`{pool}` had not recovered when the window closed"),
    }
}

fn recovery(at: PointView) -> Option<String> {
    let times = &at.standing.recoveries;
    let (back, never) = times.split_at(times.partition_point(|(_, time)| time.is_some()));
    let back = match back {
        [first, .., last] if first.1 == last.1 => {
            vec![recovered(first) + ", like the others that recovered"]
        }
        [first, .., last] => vec![recovered(first), recovered(last)],
        few => few.iter().map(recovered).collect(),
    };
    let clauses = listed(back.into_iter().chain(never.iter().map(recovered)));
    (!clauses.is_empty()).then(|| format!("After the last fault, {clauses}."))
}

fn without_a_pool(at: PointView) -> Option<String> {
    let none = at.rows.iter().find(|row| row.role == Role::NoPool && row.is_ok())?;
    at.standing.leader.as_ref()?;
    Some(format!("Connecting for each request gave {}.", figure(none, at.standing.metric)))
}
