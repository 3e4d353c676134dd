//! Trying a scenario's SQL before the run.

use std::time::Duration;

use poolbench_spec::{Param, Prepare, Query, Request, Scalar, Scenario, Step, Target, ValueRange};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::probe::{Probe, SAMPLE_ROWS, within};
use super::{CONNECT_TIMEOUT, Checked, PreflightError};
use crate::sql::Boundary;
use crate::wire::Outcome;
use crate::{DbError, Statement};

/// Classes of SQLSTATE that depend on earlier steps, the values drawn or other sessions: a
/// constraint, a missing savepoint, a deadlock, a lock. The run counts these as errors.
const CIRCUMSTANTIAL: [&str; 4] = ["23", "3B", "40", "55P03"];

/// Refuses a scenario that this server cannot run safely. Only a pooler gives cause.
pub(super) async fn check_server(
    probe: &mut impl Probe,
    scenario: &Scenario,
    target: &Target,
) -> Checked<()> {
    let unreachable = |error: DbError| PreflightError::Unreachable(error.to_string());
    let mut problems = Vec::new();
    if !target.writable
        && scenario.queries().next().is_some()
        && !within(CONNECT_TIMEOUT, probe.is_read_only()).await.map_err(unreachable)?
    {
        problems.push(
            "sessions cannot be made read-only there, so give --allow-writes, or log in as a role \
             that has default_transaction_read_only = on",
        );
    }
    let is_prepared =
        |query: &Query| query.prepare != Prepare::Plain && Boundary::of(&query.sql).is_none();
    if scenario.queries().any(is_prepared)
        && !within(CONNECT_TIMEOUT, probe.keeps_prepared_statements()).await.map_err(unreachable)?
    {
        problems
            .push("it does not keep prepared statements, so give each query prepare = \"plain\"");
    }
    if problems.is_empty() {
        return Ok(());
    }
    Err(PreflightError::Usage(format!(
        "the URL leads to a pooler such as PgBouncer: {}",
        problems.join("; ")
    )))
}

pub(super) async fn rehearse(
    probe: &mut impl Probe,
    scenario: &Scenario,
    target: &mut Target,
) -> Checked<()> {
    let limit = scenario.backend.statement_timeout.0 + CONNECT_TIMEOUT;
    for param in scenario.params() {
        if let Param::Sample(sql) = param
            && !target.samples.contains_key(sql)
        {
            let values = rolled_back(probe, false, limit, async |probe| sample(probe, sql).await);
            let failed = |error| PreflightError::of_sql("sample", sql, error, true);
            target.samples.insert(sql.clone(), values.await.map_err(failed)?);
        }
    }
    let writable = target.writable;
    for request in &scenario.requests {
        for query in Step::walk(&request.steps).filter_map(Step::query) {
            let tried = async |probe: &mut _| try_query(probe, query, request, target).await;
            let failed = |error| PreflightError::of_sql("query", &query.sql, error, writable);
            rolled_back(probe, writable, limit, tried).await.map_err(failed)?;
        }
    }
    Ok(())
}

/// Each statement gets a fresh transaction, so none can open the way for another to write.
async fn rolled_back<P: Probe, T>(
    probe: &mut P,
    writable: bool,
    limit: Duration,
    work: impl AsyncFnOnce(&mut P) -> Outcome<T>,
) -> Outcome<T> {
    within(limit, async {
        probe.begin(writable).await?;
        let outcome = work(probe).await;
        let ended = probe.roll_back().await;
        outcome.and_then(|value| ended.map(|()| value))
    })
    .await
}

async fn sample(probe: &mut impl Probe, sql: &str) -> Outcome<Vec<Scalar>> {
    let sql = sql.trim_end_matches(|last: char| last == ';' || last.is_whitespace());
    // The line break ends a trailing comment.
    let values =
        probe.sample(&format!("SELECT * FROM ({sql}\n) AS sample LIMIT {SAMPLE_ROWS}")).await?;
    if values.is_empty() { Err(DbError::driver("it returned no rows")) } else { Ok(values) }
}

async fn try_query<P: Probe>(
    probe: &mut P,
    query: &Query,
    request: &Request,
    target: &mut Target,
) -> Outcome<()> {
    let types = probe.parameter_types(query).await?;
    let (wanted, given) = (types.len(), query.params.len());
    if wanted != given {
        return Err(DbError::driver(format!(
            "it takes {wanted} parameter(s), and `params` has {given}"
        )));
    }
    let mut values = Vec::new();
    for (index, (param, &ty)) in query.params.iter().zip(&types).enumerate() {
        let examples = examples(param, request, target);
        let misfit = |error| DbError::driver(format!("parameter {}: {error}", index + 1));
        examples.iter().try_for_each(|value| P::can_bind(value, ty)).map_err(misfit)?;
        values.extend(examples.into_iter().next());
    }
    let statement = Statement {
        id: 0,
        sql: query.sql.as_str().into(),
        prepare: query.prepare,
        cost: query.cost,
        parameter_types: types.as_slice().into(),
    };
    target.parameter_types.insert(query.sql.clone(), types);
    match probe.execute_one(&statement, &values).await {
        Err(error) if CIRCUMSTANTIAL.iter().any(|class| error.code().starts_with(class)) => Ok(()),
        Ok(()) if !target.writable && !probe.is_read_only().await? => {
            Err(DbError::driver("it leaves read-only mode; give --allow-writes to let it"))
        }
        outcome => outcome,
    }
}

/// Values that stand for all that `param` can give.
fn examples(param: &Param, request: &Request, target: &Target) -> Vec<Scalar> {
    match param {
        Param::Value(value) => vec![value.clone()],
        Param::Null(_) => vec![Scalar::Null],
        Param::Uniform(bounds) => {
            let inside =
                ValueRange::new(bounds).map(|range| range.sample(&mut SmallRng::seed_from_u64(0)));
            inside.into_iter().chain(bounds.clone()).collect()
        }
        Param::Sequence(first) => vec![Scalar::Integer(*first)],
        Param::List(values) => values.clone(),
        Param::Sample(sql) => target.samples[sql].clone(),
        Param::Var(name) => examples(&request.vars[name], request, target),
    }
}
