//! Runs the steps of one request.

use std::time::Duration;

use futures_util::future::BoxFuture;
use poolbench_backends::{DbError, DynSession, Session, TransactionBody};
use rand::RngExt;
use rustix::time::{ClockId, clock_gettime};

use super::borrow::{Held, borrow};
use super::context::{Context, StepResult};
use super::erased::Erased;
use super::fan_out::fan_out;
use super::program::{DetachedOp, Op, Program};
use crate::AcquireError;
use crate::record::Failed;

/// Borrows into `held`, unless that has a connection already, and leaves the return to the caller.
#[inline]
pub(super) async fn perform<L: Session, F: Future<Output = Result<L, AcquireError>>>(
    program: &'static Program,
    acquire: impl FnOnce() -> F,
    held: &mut Option<Held<L>>,
    context: &mut Context,
) -> StepResult {
    for step in &program.before {
        detached(step, context).await?;
    }
    let Some(ops) = &program.connected else { return Ok(()) };
    let held = match held {
        Some(held) => held,
        None => held.insert(borrow(acquire, context).await?),
    };
    run(ops, &mut held.lease, context).await
}

/// Runs a branch or a nested acquire, on a connection of its own.
fn nested<'a>(program: &'static Program, context: &'a mut Context) -> BoxFuture<'a, StepResult> {
    let pool = context.trial_state.pool;
    Box::pin(async move { perform(program, || pool.acquire_boxed(), &mut None, context).await })
}

#[inline]
async fn run(ops: &'static [Op], session: &mut impl Session, context: &mut Context) -> StepResult {
    for op in ops {
        match op {
            Op::Query { variants, params, repeat } => {
                for _ in 0..*repeat {
                    let Context { rng, vars, values, .. } = context;
                    let statement = match variants.as_slice() {
                        [only] => only,
                        several => &several[rng.random_range(..several.len())],
                    };
                    values.clear();
                    values.extend(params.iter().map(|param| param.draw(rng, vars)));
                    let rows = session.execute(statement, values).await;
                    context.rows += rows.map_err(Failed::Statement)?;
                }
            }
            Op::Yield => context.trial_state.executor.yield_now().await,
            Op::Discard => session.discard(),
            Op::Transaction(ops) => {
                let mut body = Body { ops, context, failed: None };
                let ended = session.transaction(&mut body).await;
                ended.map_err(|error| body.failed.unwrap_or(Failed::Statement(error).into()))?;
            }
            Op::Detached(step) => detached(step, context).await?,
        }
    }
    Ok(())
}

async fn detached(step: &'static DetachedOp, context: &mut Context) -> StepResult {
    let trial_state = context.trial_state;
    match step {
        DetachedOp::Sleep(delay) => trial_state.sleep(delay.sample(&mut context.rng)).await,
        DetachedOp::Cpu(delay) => burn(delay.sample(&mut context.rng)),
        DetachedOp::Barrier => _ = Box::pin(trial_state.barrier.wait()).await,
        DetachedOp::Acquire(program) => nested(program, context).await?,
        DetachedOp::FanOut { fan, branches, repeat } => {
            Box::pin(fan_out(*fan, branches, *repeat, nested, context)).await?;
        }
    }
    Ok(())
}

/// Counts the thread's own time, so that being descheduled gets no work done.
fn burn(work: Duration) {
    let used = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let until = used() + work;
    while used() < until {}
}

struct Body<'a> {
    ops: &'static [Op],
    context: &'a mut Context,
    /// The session knows only database errors, and a nested acquire can fail in other ways.
    failed: Option<Box<Failed>>,
}

impl TransactionBody for Body<'_> {
    fn run<'a>(
        &'a mut self,
        session: &'a mut dyn DynSession,
    ) -> BoxFuture<'a, Result<(), DbError>> {
        Box::pin(async move {
            run(self.ops, &mut Erased(session), self.context).await.map_err(|failed| {
                let error = match &*failed {
                    Failed::Statement(error) => error.clone(),
                    _ => DbError::Driver("a step in the transaction failed".into()),
                };
                self.failed = Some(failed);
                error
            })
        })
    }
}
