//! The table of rows, and what must be read beside it.

use poolbench_analysis::{Difference, Eligibility, Percentiles, Placing, Row, SettingDifference};
use poolbench_spec::{Metric, SettingGap, Status};

use super::{PointView, ScenarioView};
use crate::words::trouble::given_reason;
use crate::words::{self, Unit, grouped, listed, names};
use crate::{Block, Cell, Table, Tone};

const OTHER_SETTINGS: &str = "*";
pub(super) const LOWER_BOUND: &str = "≥";
const ROUGH: &str = "~";
const WITH_FAILURES: &str = "†";

pub(super) fn blocks(group: &ScenarioView) -> Vec<Block> {
    group
        .folded("The figures at every point", tables(group))
        .into_iter()
        .chain(gaps(group))
        .collect()
}

/// With the settings that differ, and the meaning of their marks.
pub fn tables(group: &ScenarioView) -> Vec<Block> {
    let tables = if group.points.len() > 1 && group.points.iter().all(|at| at.rows.len() == 1) {
        let line =
            |&at: &PointView| [vec![Cell::text(at.values())], cells(at, &at.rows[0])].concat();
        let columns = [group.keys()].into_iter().chain(columns(Metric::PerSecond));
        vec![trimmed(Table::new(columns, group.points.iter().map(line)))]
    } else {
        group.points.iter().map(|&at| table(at).captioned(at.params())).collect()
    };
    let tables = tables.into_iter().chain(different_settings(group)).map(Block::Table);
    tables.chain(legend(group)).collect()
}

/// The rows of one point, best first.
fn table(at: PointView) -> Table {
    let mut rows: Vec<&Row> = at.rows.iter().collect();
    rows.sort_by_cached_key(|row| {
        let place = at.standing.ranked().position(|pool| pool == row.id.pool);
        (!row.is_ok(), row.role.is_reference(), place.unwrap_or(usize::MAX))
    });
    trimmed(Table::new(columns(at.standing.metric), rows.iter().map(|row| cells(at, row))))
}

fn columns(metric: Metric) -> [String; 10] {
    let against = if metric == Metric::PerSecond { "Against leader" } else { "p99 against leader" };
    ["Pool", "Size", "Served in time", "Per second", "±", against, "p50", "p99", "Max", "Wait p99"]
        .map(Into::into)
}

fn trimmed(table: Table) -> Table {
    table.without_blank_columns().with_optional(["Wait p99", "±", "p50"])
}

fn cells(at: PointView, row: &Row) -> Vec<Cell> {
    let pool = Cell::pool(&row.id.pool);
    if !row.is_ok() {
        return vec![pool, Cell::default(), Cell::default(), status(row.status)];
    }
    let sizes_differ = at.standing.different_settings.iter().any(|it| it.setting == "max_size");
    let size = row.settings.get("max_size").filter(|_| sizes_differ);
    let some_failed = at.rows.iter().any(|row| row.is_ok() && row.failed_share() > Some(0.0));
    let served = Unit::Share.or_dash(row.served_share().filter(|_| some_failed));
    let rate = row.per_second;
    let margin = rate.and_then(|rate| rate.margin());
    let rough = if row.imprecise.contains(&Metric::PerSecond) { ROUGH } else { "" };
    let first = [
        pool,
        Cell::figure(size.cloned().unwrap_or_default()),
        Cell::figure(served).toned(if row.fails_often() { Tone::Bad } else { Tone::Plain }),
        Cell::figure(format!("{rough}{}", Unit::Number.or_dash(rate.map(|rate| rate.value)))),
        Cell::figure(margin.map_or(String::new(), |it| format!("{:.1}%", it * 100.0)))
            .toned(Tone::Muted),
        against_leader(at, row),
    ];
    first.into_iter().chain(times(row)).collect()
}

/// Where many requests fail, the percentiles of all requests are only the deadline or the timeout.
fn times(row: &Row) -> [Cell; 4] {
    let (latency, waits, mark) = match row.success_latency_ns {
        _ if !row.fails_often() => (row.latency_ns, row.acquire_ns, ""),
        Some(successes) => (Some(successes), None, ""),
        None => (row.latency_ns, None, WITH_FAILURES),
    };
    let cell = |times: Option<Percentiles>, metric, pick: fn(Percentiles) -> u64| {
        let bound = match metric {
            _ if row.is_lower_bound(metric) => LOWER_BOUND,
            _ if row.imprecise.contains(&metric) => ROUGH,
            _ => "",
        };
        let text =
            times.map(|times| format!("{bound}{}{mark}", Unit::Nanos.format(pick(times) as f64)));
        Cell::figure(text.unwrap_or("–".into()))
    };
    [
        cell(latency, Metric::LatencyP50, |times| times.p50),
        cell(latency, Metric::LatencyP99, |times| times.p99),
        cell(latency, Metric::LatencyMax, |times| times.max).toned(if row.starved {
            Tone::Bad
        } else {
            Tone::Plain
        }),
        cell(waits, Metric::AcquireP99, |times| times.p99),
    ]
}

pub(super) fn status(status: Status) -> Cell {
    match status {
        Status::Ok => Cell::text("ok"),
        Status::Unsupported => Cell::text("unsupported").toned(Tone::Muted),
        Status::Invalid => Cell::text("invalid").toned(Tone::Doubtful),
        Status::Hung => Cell::text("hung").toned(Tone::Bad),
        Status::Crashed => Cell::text("crashed").toned(Tone::Bad),
    }
}

fn against_leader(at: PointView, row: &Row) -> Cell {
    let (standing, pool) = (at.standing, &row.id.pool);
    let bad = |words: &str| Cell::label(words).toned(Tone::Bad);
    let placing = standing.others.iter().find(|other| other.pool == *pool);
    match (row.eligibility(standing.metric), placing) {
        (Eligibility::Reference, _) => Cell::text("reference").toned(Tone::Muted),
        (Eligibility::Unranked, _) => bad("not ranked"),
        (Eligibility::FellBehind, _) => bad("fell behind"),
        (Eligibility::Starved, None) => bad("starved"),
        (Eligibility::Starved, Some(placing)) => bad(&format!("{} starved", placed(at, placing))),
        (Eligibility::Full, Some(placing)) => Cell::label(placed(at, placing)),
        (Eligibility::Full, None) if row.backlog_growing => bad("overloaded"),
        (Eligibility::Full, None) if at.rows.len() == 1 => Cell::default(),
        (Eligibility::Full, None) => {
            if standing.ranked().any(|other| standing.settings_differ(pool, other)) {
                Cell::text(format!("leader{OTHER_SETTINGS}"))
            } else if standing.winner.is_some() {
                Cell::text("best").toned(Tone::Good)
            } else {
                Cell::text("leader")
            }
        }
    }
}

fn placed(at: PointView, Placing { pool, against_leader, .. }: &Placing) -> String {
    let standing = at.standing;
    let ratio = against_leader.ratio.map(words::ratio).unwrap_or_default();
    // A starved row needs the room of the interval for saying so.
    let ratio = if standing.has_starved(pool) { ratio.split(' ').take(1).collect() } else { ratio };
    let tie = if against_leader.verdict == Difference::NoClearDifference { "≈ " } else { "" };
    let differs = standing.leader.as_ref().is_some_and(|it| standing.settings_differ(pool, it));
    format!("{tie}{ratio}{}", if differs { OTHER_SETTINGS } else { "" })
}

/// One table for each set of differences, with the points that have it unless all do.
fn different_settings(group: &ScenarioView) -> Vec<Table> {
    let mut sets: Vec<(&[SettingDifference], Vec<String>)> = Vec::new();
    for at in group.points.iter().filter(|at| !at.standing.different_settings.is_empty()) {
        let differences = &at.standing.different_settings[..];
        match sets.iter_mut().find(|(known, _)| *known == differences) {
            Some((_, points)) => points.push(at.params()),
            None => sets.push((differences, vec![at.params()])),
        }
    }
    let line = |difference: &SettingDifference| {
        let values = difference.values.iter().map(|it| {
            format!("{} for {}", it.value.as_deref().unwrap_or("unset"), listed(&it.pools))
        });
        let mark = if difference.can_matter { "" } else { " (no effect here)" };
        vec![
            Cell::code(&difference.setting),
            Cell::text(values.collect::<Vec<_>>().join("; ") + mark),
        ]
    };
    let table = |(differences, points): (&[SettingDifference], Vec<String>)| {
        let table =
            Table::new(["Setting", "Differs between the pools"], differences.iter().map(line));
        if points.len() == group.points.len() { table } else { table.captioned(points.join("; ")) }
    };
    sets.into_iter().map(table).collect()
}

/// What the marks in these tables mean.
fn legend(group: &ScenarioView) -> Option<Block> {
    let standings = || group.points.iter().map(|at| at.standing);
    let mut placings = standings().flat_map(|standing| &standing.others);
    let failing = || group.rows().filter(|row| row.is_ok() && row.fails_often());
    let sentences = [
        (group.rows().any(|row| row.rounds.len() > 1), "± and the brackets are 95% intervals."),
        (
            group.rows().any(|row| row.is_ok() && !row.imprecise.is_empty()),
            "~ marks a rough figure: from noisy rounds, few requests or late timers.",
        ),
        (
            placings.any(|it| it.against_leader.verdict == Difference::NoClearDifference),
            "≈ means no clear difference from the leader.",
        ),
        (
            standings().any(|standing| standing.settings_that_matter().next().is_some()),
            "* marks a comparison between different settings.",
        ),
        (
            group.rows().any(|row| row.is_ok() && row.is_lower_bound(Metric::LatencyMax)),
            "≥ marks a time that was cut off by the end of the trial.",
        ),
        (
            failing().any(|row| row.success_latency_ns.is_some()),
            "Where under 99% were served in time, the latencies are those of the successes.",
        ),
        (
            failing().any(|row| row.success_latency_ns.is_none()),
            "† includes failed requests: no latency of successes was recorded.",
        ),
    ];
    note(sentences.into_iter().filter(|(applies, _)| *applies).map(|(_, it)| it.to_owned()))
}

/// What some pools ran without, or could not run, each said once.
fn gaps(group: &ScenarioView) -> Option<Block> {
    let refused = group.rows().filter(|row| row.status == Status::Unsupported);
    let refused =
        grouped(refused.map(|row| (given_reason(row.reason.as_deref()).into(), &row.id.pool)));
    let refused =
        refused.into_iter().map(|(why, pools)| format!("{} did not run: {why}.", names(pools)));
    let without = |wanted: SettingGap| {
        let rows = group.rows().filter(|row| !row.role.is_reference());
        let gaps = rows.flat_map(|row| row.setting_gaps.iter().map(move |gap| (gap, &row.id.pool)));
        let gaps = gaps.filter(move |((_, gap), _)| **gap == wanted);
        let settings = grouped(gaps.map(|((setting, _), pool)| (setting.clone(), pool)));
        settings.into_iter().map(move |(setting, pools)| {
            let (has, pools) = (if pools.len() == 1 { "has" } else { "have" }, names(pools));
            match wanted {
                SettingGap::Pool => format!("{pools} {has} no `{setting}` setting."),
                SettingGap::Value => format!("{pools} cannot take this value of `{setting}`."),
                SettingGap::Adapter => format!("Our adapter does not set `{setting}` for {pools}."),
            }
        })
    };
    note(refused.chain(
        [SettingGap::Pool, SettingGap::Value, SettingGap::Adapter].into_iter().flat_map(without),
    ))
}

fn note(sentences: impl Iterator<Item = String>) -> Option<Block> {
    sentences.reduce(|all, next| format!("{all} {next}")).map(Block::Note)
}
