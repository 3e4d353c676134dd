//! The rules for requests, their steps and their parameters.

use super::{Validity, ensure, in_window, within};
use crate::caps::{MAX_REQUEST_KINDS, MAX_STEP_DEPTH, MAX_STEPS, MAX_VARIANT_BYTES};
use crate::plan::Problem;
use crate::{Branches, Fan, Param, Request, Scenario, Step, ValueRange, unknown_name};

pub(super) fn check(scenario: &Scenario) -> Validity {
    let requests = &scenario.requests;
    let message = format!("a mix has from 1 to {MAX_REQUEST_KINDS} kinds of request");
    ensure((1..=MAX_REQUEST_KINDS).contains(&requests.len()), "request", message)?;
    let weighed = requests.iter().any(|request| request.weight > 0.0);
    ensure(weighed, "request", "at least one request needs a weight above 0")?;
    for (index, request) in requests.iter().enumerate() {
        check_request(&format!("request.{index}"), request, scenario)?;
    }
    Ok(())
}

fn check_request(here: &str, request: &Request, scenario: &Scenario) -> Validity {
    within(&format!("{here}.weight"), request.weight, 0.0..=1e9)?;
    if let Some(from) = request.from {
        in_window(&format!("{here}.from"), from, scenario)?;
        let ordered = request.until.is_none_or(|until| from < until);
        ensure(ordered, &format!("{here}.until"), "it must be later than `from`")?;
    }
    let path = format!("{here}.steps");
    let steps = &request.steps;
    let message = format!("steps may be nested at most {MAX_STEP_DEPTH} deep");
    ensure(depth(steps) <= MAX_STEP_DEPTH, &path, message)?;
    let message = format!("with their branches and variants, there are over {MAX_STEPS} steps");
    ensure(size(steps) <= MAX_STEPS, &path, message)?;

    for (name, var) in &request.vars {
        let path = format!("{here}.vars.{name}");
        ensure(!matches!(var, Param::Var(_)), &path, "a var cannot name another")?;
        check_param(var, request).map_err(|message| Problem::new(path, message))?;
    }
    for (index, outer) in steps.iter().enumerate() {
        for step in Step::walk(std::slice::from_ref(outer)) {
            check_step(step, request, scenario)
                .map_err(|message| Problem::new(format!("{path}.{index}"), message))?;
        }
    }
    Ok(())
}

fn depth(steps: &[Step]) -> usize {
    1 + steps.iter().flat_map(Step::children).map(|steps| depth(steps)).max().unwrap_or(0)
}

fn size(steps: &[Step]) -> u64 {
    let of_step = |step: &Step| {
        let inside = step.children().iter().map(|steps| size(steps)).fold(0, u64::saturating_add);
        match step {
            Step::Query(query) => query.variants.into(),
            Step::FanOut(fan_out) => inside.saturating_mul(fan_out.repeat.into()),
            Step::Hold(_)
            | Step::Wait(_)
            | Step::Cpu(_)
            | Step::Transaction(_)
            | Step::Acquire(_)
            | Step::Yield
            | Step::Discard
            | Step::Barrier => inside.saturating_add(1),
        }
    };
    steps.iter().map(of_step).fold(0, u64::saturating_add).max(1)
}

fn check_step(step: &Step, request: &Request, scenario: &Scenario) -> Result<(), String> {
    let is_transaction = |step: &Step| matches!(step, Step::Transaction(_));
    let needs_workers =
        |step: &Step| matches!(step, Step::FanOut(inner) if inner.fan != Fan::Serial);
    match step {
        Step::Query(query) if query.sql.trim().is_empty() => Err("the query is empty".into()),
        Step::Query(query)
            if scenario.backend.kind.is_real()
                && query.sql.len() as u64 * u64::from(query.variants) > MAX_VARIANT_BYTES =>
        {
            Err(format!(
                "its variants hold over {} MiB of SQL; lower `variants`",
                MAX_VARIANT_BYTES >> 20
            ))
        }
        Step::Query(query) => query.params.iter().try_for_each(|param| check_param(param, request)),
        Step::Transaction(steps) if steps.iter().any(is_transaction) => {
            Err("a transaction cannot hold another".into())
        }
        Step::FanOut(_)
            if scenario.load.branches == Branches::Queue
                && needs_workers(step)
                && step
                    .children()
                    .iter()
                    .flat_map(|steps| Step::walk(steps))
                    .any(needs_workers) =>
        {
            Err("queued workers would deadlock on branches inside branches; use caller-runs".into())
        }
        Step::Barrier if scenario.load.is_open() || scenario.load.instances > 1 => {
            Err("a barrier needs the fixed clients of a closed loop in one instance".into())
        }
        Step::FanOut(_)
        | Step::Hold(_)
        | Step::Wait(_)
        | Step::Cpu(_)
        | Step::Transaction(_)
        | Step::Acquire(_)
        | Step::Yield
        | Step::Discard
        | Step::Barrier => Ok(()),
    }
}

fn check_param(param: &Param, request: &Request) -> Result<(), String> {
    match param {
        Param::Uniform(bounds) => ValueRange::new(bounds).map(drop),
        Param::List(values) if values.is_empty() => Err("the list of values is empty".into()),
        Param::Null(false) => Err("write { null = true }".into()),
        Param::Var(name) if !request.vars.contains_key(name) => {
            Err(unknown_name("var", name, request.vars.keys().map(String::as_str)))
        }
        _ => Ok(()),
    }
}
