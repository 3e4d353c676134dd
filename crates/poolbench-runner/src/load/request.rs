//! One timed request, from its start to its record.

use super::borrow::Held;
use super::context::{Context, StepResult};
use super::mix::Kind;
use super::perform::perform;
use super::trial_state::TrialState;
use crate::Pool;
use crate::record::{ClientState, Ended, Failed, Nanos};

/// Shows the request as under way, so that it is counted even if it never ends.
#[inline]
pub(super) fn begin(trial_state: &TrialState, client: &ClientState, kind: usize, started: Nanos) {
    client.begin(trial_state.window(), kind, started);
}

/// Runs and records a request that has begun.
pub(super) async fn serve<P: Pool>(
    pool: &'static P,
    kind: &'static Kind,
    started: Nanos,
    held: &mut Option<Held<P::Lease>>,
    context: &mut Context,
) {
    let trial_state = context.trial_state;
    let Context { rng, vars, rows, .. } = context;
    *rows = 0;
    vars.clear();
    vars.extend(kind.vars.iter().map(|var| var.draw(rng, &[])));
    let deadline = kind.deadline.map(|delay| started + delay.sample(rng).as_nanos() as u64);

    let outcome = tokio::select! {
        biased;
        outcome = perform(&kind.program, || pool.acquire(), held, context) => outcome,
        () = trial_state.sleep_until(deadline.unwrap_or_default()), if deadline.is_some() => {
            Err(Failed::Cancelled.into())
        }
    };
    // Work that never yields cannot be stopped, but its answer has come too late all the same.
    let is_late = deadline.is_some_and(|deadline| trial_state.clock.now() > deadline);
    let outcome = if is_late { outcome.and(Err(Failed::Cancelled.into())) } else { outcome };
    release(trial_state, held, &outcome);
    end(context, kind.index, started, outcome);
}

/// A client that keeps its connection gives it up after a failure, as an application would.
#[inline]
pub(super) fn release<L>(
    trial_state: &TrialState,
    held: &mut Option<Held<L>>,
    outcome: &StepResult,
) {
    if !trial_state.scenario.load.keep_connection || outcome.is_err() {
        *held = None;
    }
}

#[inline]
pub(super) fn end(context: &Context, kind: usize, started: Nanos, outcome: StepResult) {
    let Context { trial_state, client, rows, .. } = *context;
    let ended =
        Ended { kind, started, ended: trial_state.clock.now(), outcome: outcome.map(|()| rows) };
    trial_state.records.recorder().end(
        trial_state.window(),
        client,
        ended,
        !trial_state.two_passes,
    );
}
