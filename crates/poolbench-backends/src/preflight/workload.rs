//! Trying a scenario's SQL before the run.

use std::time::{Duration, Instant};

use poolbench_spec::{Param, Prepare, Query, Request, Scalar, Scenario, Step, Target, ValueRange};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::error::READ_ONLY_TRANSACTION;
use super::probe::{Probe, SAMPLE_ROWS};
use super::read_only::{LEAVES_READ_ONLY, reason_to_refuse};
use super::tokens::without_semicolon;
use super::{PreflightError, PreflightResult, Rights};
use crate::blocking::{CONNECT_TIMEOUT, with_timeout};
use crate::driver::DbResult;
use crate::sql::Boundary;
use crate::{DbError, Statement};

/// Classes of SQLSTATE that depend on earlier steps, the values drawn or other sessions: a
/// constraint, a missing savepoint, a deadlock, a lock. The run counts these as errors.
const CIRCUMSTANTIAL: [&str; 4] = ["23", "3B", "40", "55P03"];

/// A list's further values are tried only to see whether they write, so a slow one is cut short.
const TIME_FOR_FURTHER_VALUE: Duration = Duration::from_millis(100);
const TIME_FOR_FURTHER_VALUES: Duration = Duration::from_secs(1);

/// Refuses a scenario that this server cannot run safely. Only a pooler gives cause.
pub(super) async fn check_server(
    probe: &mut impl Probe,
    scenario: &Scenario,
    rights: Rights,
) -> PreflightResult<()> {
    let unreachable = |error: DbError| PreflightError::unreachable(error);
    let mut problems = Vec::new();
    if rights == Rights::Read
        && scenario.queries().next().is_some()
        && !with_timeout(CONNECT_TIMEOUT, probe.is_read_only()).await.map_err(unreachable)?
    {
        problems.push(
            "sessions cannot be made read-only there, so give --allow-writes, or log in as a role \
             that has default_transaction_read_only = on",
        );
    }
    let is_prepared =
        |query: &Query| query.prepare != Prepare::Plain && Boundary::of(&query.sql).is_none();
    if scenario.queries().any(is_prepared)
        && !with_timeout(CONNECT_TIMEOUT, probe.keeps_prepared_statements())
            .await
            .map_err(unreachable)?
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
    rights: Rights,
) -> PreflightResult<()> {
    let timeout = scenario.backend.statement_timeout.0;
    for sql in scenario.params().filter_map(Param::sample) {
        if !target.samples.contains_key(sql) {
            refuse_writes(probe, scenario, rights, sql, &[]).await?;
            let query = without_semicolon(sql, scenario.backend.kind);
            let values =
                rolled_back(probe, false, timeout, async |probe| sample(probe, query).await);
            let failed = |error| PreflightError::of_sql("sample", sql, error, true);
            target.samples.insert(sql.into(), values.await.map_err(failed)?);
        }
    }
    let writable = target.writable;
    for request in &scenario.requests {
        for query in Step::walk(&request.steps).filter_map(Step::query) {
            let examples: Vec<_> =
                query.params.iter().map(|param| examples(param, request, target)).collect();
            let texts: Vec<&str> = examples.iter().flatten().filter_map(Scalar::text).collect();
            refuse_writes(probe, scenario, rights, &query.sql, &texts).await?;

            let failed = |error| PreflightError::of_sql("query", &query.sql, error, writable);
            let tried = async |probe: &mut _| {
                let statement = describe(probe, query, &examples).await?;
                try_with(probe, &statement, &first_of_each(&examples), target, rights).await?;
                Ok(statement)
            };
            let statement = rolled_back(probe, writable, timeout, tried).await.map_err(failed)?;
            if rights == Rights::Read {
                let lists = further_values(query, request, &examples);
                try_for_writes(probe, &statement, lists, target).await.map_err(failed)?;
            }
            target.parameter_types.insert(query.sql.clone(), statement.parameter_types.to_vec());
        }
    }
    Ok(())
}

async fn refuse_writes(
    probe: &mut impl Probe,
    scenario: &Scenario,
    rights: Rights,
    sql: &str,
    values: &[&str],
) -> PreflightResult<()> {
    if rights != Rights::Read {
        return Ok(());
    }
    let reason = reason_to_refuse(probe, scenario.backend.kind, sql, values);
    match with_timeout(CONNECT_TIMEOUT, reason).await.map_err(PreflightError::unreachable)? {
        Some(reason) => Err(PreflightError::would_write(sql, &reason)),
        None => Ok(()),
    }
}

/// Each statement gets a fresh transaction, so none can open the way for another to write.
async fn rolled_back<P: Probe, T>(
    probe: &mut P,
    writable: bool,
    statement_timeout: Duration,
    work: impl AsyncFnOnce(&mut P) -> DbResult<T>,
) -> DbResult<T> {
    with_timeout(statement_timeout + CONNECT_TIMEOUT, async {
        probe.begin(writable, statement_timeout).await?;
        let outcome = work(probe).await;
        let ended = probe.roll_back().await;
        outcome.and_then(|value| ended.map(|()| value))
    })
    .await
}

async fn sample(probe: &mut impl Probe, sql: &str) -> DbResult<Vec<Scalar>> {
    // The line break ends a trailing comment.
    let values =
        probe.sample(&format!("SELECT * FROM ({sql}\n) AS sample LIMIT {SAMPLE_ROWS}")).await?;
    if values.is_empty() { Err(DbError::driver("it returned no rows")) } else { Ok(values) }
}

/// Checks that the statement takes these parameters.
async fn describe<P: Probe>(
    probe: &mut P,
    query: &Query,
    examples: &[Vec<Scalar>],
) -> DbResult<Statement> {
    let types = probe.parameter_types(query).await?;
    let (wanted, given) = (types.len(), query.params.len());
    if wanted != given {
        return Err(DbError::driver(format!(
            "it takes {wanted} parameter(s), and `params` has {given}"
        )));
    }
    for (index, (examples, &ty)) in examples.iter().zip(&types).enumerate() {
        let misfit = |error| DbError::driver(format!("parameter {}: {error}", index + 1));
        examples.iter().try_for_each(|value| P::can_bind(value, ty)).map_err(misfit)?;
    }
    Ok(Statement {
        id: 0,
        sql: query.sql.as_str().into(),
        prepare: query.prepare,
        cost: query.cost,
        parameter_types: types.into(),
    })
}

async fn try_with<P: Probe>(
    probe: &mut P,
    statement: &Statement,
    values: &[Scalar],
    target: &Target,
    rights: Rights,
) -> DbResult<()> {
    match probe.execute_one(statement, values).await {
        Err(error) if CIRCUMSTANTIAL.iter().any(|it| error.code().starts_with(it)) => return Ok(()),
        outcome => outcome?,
    }
    let writes =
        |reason: &str| Err(DbError::server(READ_ONLY_TRANSACTION, &format!("it {reason}")));
    if rights == Rights::Read && !probe.is_read_only().await? {
        return writes(LEAVES_READ_ONLY);
    }
    if rights == Rights::Read && probe.has_written().await? {
        return writes("writes even in read-only mode");
    }
    match &target.session_name {
        Some(name) if !target.behind_pooler && !probe.has_name(name).await? => {
            Err(DbError::driver(format!(
                "it changes {}, by which poolbench finds and ends its own sessions",
                P::NAMED_BY
            )))
        }
        _ => Ok(()),
    }
}

/// Any other error is left for the run to count.
async fn try_for_writes(
    probe: &mut impl Probe,
    statement: &Statement,
    lists: impl Iterator<Item = Vec<Scalar>>,
    target: &Target,
) -> DbResult<()> {
    let ends = Instant::now() + TIME_FOR_FURTHER_VALUES;
    for values in lists.take_while(|_| Instant::now() < ends) {
        let tried =
            async |probe: &mut _| try_with(probe, statement, &values, target, Rights::Read).await;
        match rolled_back(probe, false, TIME_FOR_FURTHER_VALUE, tried).await {
            Err(error) if error.code() == READ_ONLY_TRANSACTION || error.ends_connection() => {
                return Err(error);
            }
            _ => {}
        }
    }
    Ok(())
}

fn first_of_each(examples: &[Vec<Scalar>]) -> Vec<Scalar> {
    examples.iter().filter_map(|values| values.first().cloned()).collect()
}

/// The parameters again for each further value of a `list`, with the others at their first.
fn further_values<'a>(
    query: &'a Query,
    request: &'a Request,
    examples: &'a [Vec<Scalar>],
) -> impl Iterator<Item = Vec<Scalar>> {
    let is_list = |param: &Param| match param {
        Param::Var(name) => matches!(request.vars[name], Param::List(_)),
        param => matches!(param, Param::List(_)),
    };
    let lists = (0..examples.len()).filter(move |&index| is_list(&query.params[index]));
    lists.flat_map(move |index| {
        examples[index][1..].iter().map(move |value| {
            let mut values = first_of_each(examples);
            values[index] = value.clone();
            values
        })
    })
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
