//! A sweep's tables.

use poolbench_analysis::{AtRate, AtSize, CUT_OFF, Rule, RuleVerdict, Sizing};
use poolbench_spec::Goal;

use crate::sections::results::LOWER_BOUND;
use crate::words::sizing::{basis, rule_name};
use crate::words::{Unit, counted};
use crate::{Block, Cell, Table, Tone};

fn figure(unit: Unit, value: Option<f64>) -> Cell {
    Cell::figure(unit.or_dash(value))
}

/// No number in it is rounded onto `bound`, which decides its verdict.
fn with_interval(unit: Unit, bound: f64, value: Option<f64>, interval: Option<(f64, f64)>) -> Cell {
    let text = |value| unit.format_beside(value, bound);
    let interval = interval
        .filter(|(low, high)| low < high)
        .map(|(low, high)| format!(" ({}–{})", text(low), text(high)));
    Cell::figure(value.map_or("–".into(), text) + &interval.unwrap_or_default())
}

fn size(sizing: &Sizing, size: u32) -> Cell {
    match sizing.recommended {
        Some(chosen) if chosen == size => Cell::figure(format!("→ {size}")).toned(Tone::Good),
        _ => Cell::figure(size.to_string()),
    }
}

fn size_column(sizing: &Sizing) -> &'static str {
    if sizing.instances > 1 { "Size of each" } else { "Size" }
}

fn block(table: Table) -> Option<Block> {
    (!table.rows.is_empty()).then(|| Block::Table(table.without_blank_columns()))
}

/// Each pool's own answer, and how it does at the size that is recommended for all.
pub(super) fn each_pool(sizings: &[&Sizing], for_all: Option<u32>) -> Option<Block> {
    let line = |sizing: &&Sizing| {
        let share = for_all.and_then(|size| sizing.at(size)).map(|at| at.share_of_peak);
        let own = sizing.recommended.map(|size| match sizing.range {
            Some([least, _]) if sizing.confirmed && least < size => {
                format!("{size}, or as few as {least}")
            }
            _ if sizing.confirmed => size.to_string(),
            _ => format!("{size}, not confirmed"),
        });
        vec![
            Cell::pool(&sizing.pool),
            Cell::text(own.unwrap_or("none".into())),
            figure(Unit::PerSecond, sizing.peak_per_second.map(|peak| peak.value)),
            with_interval(
                Unit::Share,
                CUT_OFF,
                share.map(|it| it.value),
                share.and_then(|it| it.interval()),
            ),
        ]
    };
    let share = format!("Share of peak at {}", for_all.unwrap_or_default());
    block(Table::new(["Pool", "Its own size", "Its peak", &share], sizings.iter().map(line)))
}

pub(super) fn rules(sizing: &Sizing, goal: Option<Goal>) -> Option<Block> {
    let line = |rule: &Rule| {
        let (verdict, tone) = match rule.verdict {
            RuleVerdict::Holds => ("holds", Tone::Good),
            RuleVerdict::Borderline => ("borderline", Tone::Doubtful),
            RuleVerdict::TooSmall => ("too small", Tone::Bad),
            RuleVerdict::TooLarge => ("too large", Tone::Bad),
            RuleVerdict::Unknown if rule.size.is_some() && rule.share_of_peak.is_none() => {
                ("not measured", Tone::Muted)
            }
            RuleVerdict::Unknown => ("not judged", Tone::Muted),
        };
        vec![
            Cell::text(rule_name(rule.name)),
            Cell::text(basis(rule.basis)),
            figure(Unit::Number, rule.size.map(f64::from)),
            with_interval(Unit::Share, CUT_OFF, rule.share_of_peak, rule.share_interval),
            Cell::text(verdict).toned(tone),
        ]
    };
    let rules = sizing.rules.iter().filter(|_| !sizing.curve.is_empty());
    let verdict = if goal.is_some() { "For the goal" } else { "Verdict" };
    let columns = ["Rule of thumb", "From", size_column(sizing), "Share of peak", verdict];
    block(Table::new(columns, rules.map(line)).with_optional(["From"]))
}

pub(super) fn curve(sizing: &Sizing) -> Option<Block> {
    let line = |at: &AtSize| {
        let bound = if at.p99_is_lower_bound { LOWER_BOUND } else { "" };
        vec![
            size(sizing, at.size),
            figure(Unit::PerSecond, Some(at.per_second.value)),
            with_interval(
                Unit::Share,
                CUT_OFF,
                Some(at.share_of_peak.value),
                at.share_of_peak.interval(),
            ),
            figure(Unit::Nanos, at.waiting_ns),
            figure(Unit::Nanos, at.holding_ns),
            Cell::figure(format!(
                "{bound}{}",
                Unit::Nanos.or_dash(at.p99_ns.map(|p99| p99 as f64))
            )),
            figure(Unit::Share, at.client_load.map(whole_percent)),
        ]
    };
    let columns = [
        size_column(sizing),
        "Throughput",
        "Share of peak",
        "Waiting",
        "In database",
        "p99",
        "Client CPU",
    ];
    let caption = format!("With {} that never pause", counted(sizing.clients?.into(), "client"));
    block(
        Table::new(columns, sizing.curve.iter().map(line))
            .captioned(caption)
            .with_optional(["Client CPU"]),
    )
}

fn whole_percent(share: f64) -> f64 {
    (share * 100.0).round() / 100.0
}

pub(super) fn activity(sizing: &Sizing) -> Option<Block> {
    let line = |at: &AtSize| {
        let seen = at.activity?;
        let shares = [seen.running, seen.locked, seen.waiting, seen.idle_in_transaction, seen.idle];
        let shares = shares.map(|share| figure(Unit::Share, Some(whole_percent(share))));
        Some([size(sizing, at.size)].into_iter().chain(shares).collect())
    };
    let columns = [
        size_column(sizing),
        "Running",
        "Waiting on locks",
        "Other waits",
        "Idle in transaction",
        "Idle",
    ];
    let table = Table::new(columns, sizing.curve.iter().filter_map(line));
    block(table.captioned("Our connections in pg_stat_activity"))
}

pub(super) fn at_rate(sizing: &Sizing, goal: Goal) -> Option<Block> {
    let line = |at: &AtRate| {
        let (verdict, tone) = match at {
            AtRate { clearly_meets_goal: true, .. } => ("meets it", Tone::Good),
            AtRate { may_meet_goal: true, .. } => ("may meet it", Tone::Doubtful),
            AtRate { keeps_up: true, .. } => ("too slow", Tone::Bad),
            AtRate { keeps_up: false, .. } => ("does not keep up", Tone::Bad),
        };
        let p99 = at.p99_ns;
        vec![
            size(sizing, at.size),
            with_interval(
                Unit::Nanos,
                goal.p99.as_nanos() as f64,
                p99.map(|it| it.value),
                p99.and_then(|it| it.interval()),
            ),
            figure(Unit::Share, at.headroom.map(whole_percent)),
            Cell::text(verdict).toned(tone),
        ]
    };
    let table = Table::new(
        [size_column(sizing), "p99", "Headroom", "Goal"],
        sizing.at_rate.iter().map(line),
    );
    block(table.captioned(format!("At {}", Unit::PerSecond.format(goal.rate))))
}
