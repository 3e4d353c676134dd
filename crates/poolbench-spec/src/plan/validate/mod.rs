//! The rules that types alone do not enforce.

mod requests;

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::Value;

use super::Problem;
use crate::caps::*;
use crate::{BackendKind, Baseline, FaultKind, Load, PoolSettings, Scenario, Span};

const FINEST_STEP: Span = Span::micros(250);

type Validity = Result<(), Problem>;

fn ensure(holds: bool, path: &str, message: impl Into<String>) -> Validity {
    if holds { Ok(()) } else { Err(Problem::new(path, message)) }
}

fn within<T: PartialOrd + Display>(
    path: &str,
    value: impl Into<Option<T>>,
    range: RangeInclusive<T>,
) -> Validity {
    match value.into() {
        Some(value) if !range.contains(&value) => {
            let (low, high) = range.into_inner();
            Err(Problem::new(path, format!("{value} is outside the limits of {low} to {high}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn scenario(scenario: &Scenario) -> Validity {
    pool("pool", &scenario.pool)?;
    load(&scenario.load)?;
    backend(scenario)?;
    measure(scenario)?;
    faults(scenario)?;
    requests::check(scenario)
}

/// Checked before the overrides and the matrix, which may lower the maximum alone.
pub(super) fn minimum_fits(document: &Value) -> Validity {
    let size = |key: &str| document["pool"][key].as_u64();
    let fits = size("min_idle").zip(size("max_size")).is_none_or(|(idle, most)| idle <= most);
    ensure(fits, "pool.min_idle", "it is larger than max_size")
}

pub(super) fn pool(table: &str, pool: &PoolSettings) -> Validity {
    within(&format!("{table}.max_size"), pool.max_size, 1..=MAX_POOL_SIZE)?;
    within(&format!("{table}.min_idle"), pool.min_idle, 0..=MAX_POOL_SIZE)?;
    let surely_fits =
        if pool.settings == Baseline::Equal { PoolSettings::EQUAL_MAX_SIZE } else { 1 };
    let fits = pool.max_size.is_some() || pool.min_idle.is_none_or(|idle| idle <= surely_fits);
    ensure(
        fits,
        &format!("{table}.min_idle"),
        "it may be above the default maximum; give max_size too",
    )?;
    within(&format!("{table}.statement_cache"), pool.statement_cache, 0..=MAX_STEPS as u32)?;
    [("acquire_timeout", pool.acquire_timeout), ("connect_timeout", pool.connect_timeout)]
        .into_iter()
        .try_for_each(|(key, timeout)| {
            ensure(timeout != Some(Span::ZERO), &format!("{table}.{key}"), "it must not be zero")
        })
}

fn load(load: &Load) -> Validity {
    within("load.instances", load.instances, 1..=MAX_INSTANCES)?;
    within("load.clients", load.closed_clients(), load.instances..=MAX_CLIENTS)?;
    within("load.backlog", load.backlog, load.instances..=MAX_CLIENTS)?;
    within("load.threads", load.threads, 1..=MAX_THREADS)?;
    within("load.workers", load.workers, 1..=MAX_THREADS)?;
    within("load.request_threads", load.request_threads, 1..=MAX_CLIENT_THREADS)?;
    within("load.requests", load.requests, 1..=u64::from(u32::MAX))?;
    within("load.rate", load.rate, 0.001..=MAX_RATE)?;
    for (index, phase) in load.phases.iter().enumerate() {
        let key = |key| format!("load.phases.{index}.{key}");
        within(&key("rate"), phase.rate, 0.0..=MAX_RATE)?;
        within(&key("to"), phase.to, 0.0..=MAX_RATE)?;
        ensure(phase.lasts != Span::ZERO, &key("lasts"), "it must not be zero")?;
    }
    for (index, burst) in load.bursts.iter().enumerate() {
        within(&format!("load.bursts.{index}.requests"), burst.requests, 1..=MAX_CLIENTS)?;
    }
    let one_rate = load.rate.is_none() || load.phases.is_empty();
    ensure(one_rate, "load.rate", "give `rate` or `phases`, not both")?;
    let closed_keys = [
        ("clients", load.clients.is_some()),
        ("think", !load.think.is_zero()),
        ("requests", load.requests.is_some()),
        ("keep_connection", load.keep_connection),
    ];
    closed_keys.into_iter().try_for_each(|(key, given)| {
        let message = "it belongs to a closed loop, and `rate`, `phases` or `bursts` make an \
                       open one; give one or the other, never both";
        ensure(!(given && load.is_open()), &format!("load.{key}"), message)
    })
}

fn backend(scenario: &Scenario) -> Validity {
    let backend = &scenario.backend;
    let kind = backend.kind;
    within("backend.cores", backend.cores, 1..=MAX_POOL_SIZE)?;
    within("backend.disks", backend.disks, 0..=MAX_POOL_SIZE)?;
    within("backend.crowding", backend.crowding, 0.0..=100.0)?;
    within("backend.max_connections", backend.max_connections, 1..=u32::MAX)?;
    let timeout = backend.statement_timeout;
    within("backend.statement_timeout", timeout, Span::millis(1)..=Span::secs(24 * 3600))?;
    if let Some(url) = &backend.url {
        let message = format!("it is {kind}, but the URL is for {}", url.kind());
        ensure(url.kind() == kind, "backend.kind", message)?;
    }
    let has_disk = kind != BackendKind::Sim || backend.disks > 0 || backend.io.is_zero();
    ensure(has_disk, "backend.disks", "with no disks, set io = \"0s\"")?;
    let message = "instances share one real database, and this backend lives inside each process";
    ensure(kind.is_real() || scenario.load.instances == 1, "load.instances", message)?;
    let simulates = backend.connect.or(backend.round_trip).is_some_and(|delay| !delay.is_zero())
        || backend.max_connections.is_some()
        || !scenario.faults.is_empty();
    let message = "null has no delays, limits or faults; use sim";
    ensure(kind != BackendKind::Null || !simulates, "backend.kind", message)
}

fn measure(scenario: &Scenario) -> Validity {
    within("measure.rounds", scenario.measure.rounds, 1..=MAX_ROUNDS)?;
    let duration = scenario.duration();
    ensure(duration >= Duration::from_millis(1), "measure.duration", "it must be 1ms or more")?;
    let step = scenario.series_step();
    ensure(step >= FINEST_STEP.0, "measure.step", format!("it must be {FINEST_STEP} or more"))?;
    let fits = duration.div_duration_f64(step) <= MAX_SERIES_STEPS as f64;
    ensure(fits, "measure.step", format!("it makes more than {MAX_SERIES_STEPS} steps"))?;
    (scenario.load.bursts.iter().enumerate()).try_for_each(|(index, burst)| {
        in_window(&format!("load.bursts.{index}.at"), burst.at, scenario)
    })
}

fn in_window(path: &str, at: Span, scenario: &Scenario) -> Validity {
    let window = Span(scenario.duration());
    ensure(at < window, path, format!("{at} is after the end of the {window} window"))
}

fn faults(scenario: &Scenario) -> Validity {
    let message = "the clients could finish before a fault; give measure.duration";
    ensure(scenario.faults.is_empty() || !scenario.ends_when_done(), "load.requests", message)?;
    for (index, fault) in scenario.faults.iter().enumerate() {
        let key = |key| format!("fault.{index}.{key}");
        let kind = fault.kind;
        in_window(&key("at"), fault.at, scenario)?;
        let lasts =
            fault.lasts != Span::ZERO || kind == FaultKind::Reset || kind.fails_statements();
        ensure(lasts, &key("lasts"), format!("say how long the {kind} lasts"))?;
        let is_instant = kind != FaultKind::SchemaChange || fault.lasts == Span::ZERO;
        ensure(is_instant, &key("lasts"), "a schema-change happens once, and does not last")?;
        let backend_fits =
            !kind.fails_statements() || scenario.backend.kind == crate::BackendKind::Postgres;
        ensure(backend_fits, &key("kind"), format!("a {kind} fault needs PostgreSQL"))?;
        let delay_fits = fault.delay.is_none() || kind == FaultKind::SlowConnect;
        ensure(delay_fits, &key("delay"), "only slow-connect has a delay")?;
        let limit_fits = fault.max_connections.is_some() == (kind == FaultKind::Limit);
        ensure(limit_fits, &key("max_connections"), "a limit needs it, and no other fault has it")?;
    }
    Ok(())
}
