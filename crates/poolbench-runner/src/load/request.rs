//! One timed request, from its start to its record.

use super::borrow::Held;
use super::context::{Context, Outcome};
use super::mix::Kind;
use super::perform::perform;
use super::stage::Stage;
use crate::Pool;
use crate::record::{ClientState, Ended, Failed, Nanos};

/// Shows the request as under way, so that it is counted even if it never ends.
#[inline]
pub(super) fn begin(stage: &Stage, client: &ClientState, kind: usize, started: Nanos) {
    client.begin(stage.window(), kind, started);
}

/// Runs and records a request that has begun.
pub(super) async fn serve<P: Pool>(
    pool: &'static P,
    kind: &'static Kind,
    started: Nanos,
    held: &mut Option<Held<P::Lease>>,
    context: &mut Context,
) {
    let stage = context.stage;
    let Context { rng, vars, rows, .. } = context;
    *rows = 0;
    vars.clear();
    vars.extend(kind.vars.iter().map(|var| var.draw(rng, &[])));
    let deadline = kind.deadline.map(|delay| started + delay.sample(rng).as_nanos() as u64);

    let outcome = tokio::select! {
        biased;
        outcome = perform(&kind.program, || pool.acquire(), held, context) => outcome,
        () = stage.sleep_until(deadline.unwrap_or_default()), if deadline.is_some() => {
            Err(Failed::Cancelled.into())
        }
    };
    // Work that never yields cannot be stopped, but its answer has come too late all the same.
    let is_late = deadline.is_some_and(|deadline| stage.clock.now() > deadline);
    let outcome = if is_late { outcome.and(Err(Failed::Cancelled.into())) } else { outcome };
    release(stage, held, &outcome);
    end(context, kind.index, started, outcome);
}

/// A client that keeps its connection gives it up after a failure, as an application would.
#[inline]
pub(super) fn release<L>(stage: &Stage, held: &mut Option<Held<L>>, outcome: &Outcome) {
    if !stage.scenario.load.keep_connection || outcome.is_err() {
        *held = None;
    }
}

#[inline]
pub(super) fn end(context: &Context, kind: usize, started: Nanos, outcome: Outcome) {
    let Context { stage, client, rows, .. } = *context;
    let ended = Ended { kind, started, ended: stage.clock.now(), outcome: outcome.map(|()| rows) };
    stage.records.recorder().end(stage.window(), client, ended, !stage.two_passes);
}
