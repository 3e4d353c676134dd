//! The closed loop: each client makes a request, thinks, and makes the next.

use std::sync::atomic::Ordering;

use poolbench_spec::MAX_REQUEST_KINDS;
use rand::RngExt;

use super::borrow::Held;
use super::context::{Context, StepResult};
use super::perform::perform;
use super::request;
use super::trial_state::{Phase, TrialState};
use crate::Pool;
use crate::record::{ClientState, Failed};

/// Some pools spend tokio's cooperative budget and some never yield, so all yield this often.
const REQUESTS_PER_YIELD: u64 = 256;

pub(super) async fn client<P: Pool, const NULL: bool>(
    pool: &'static P,
    trial_state: &'static TrialState,
    index: usize,
) {
    let client = &*trial_state.records.clients[index];
    let mut context = Context::new(trial_state, client, trial_state.rng(index));
    let mut held = None;
    trial_state.until_begun().await;
    if NULL && trial_state.two_passes {
        if trial_state.mix.is_bare_cycle() && !trial_state.scenario.load.keep_connection {
            unclocked::<P, true>(pool, client, &mut held, &mut context).await;
        } else {
            unclocked::<P, false>(pool, client, &mut held, &mut context).await;
        }
    }
    timed(pool, client, &mut held, &mut context).await;
    drop(held);
    trial_state.active.fetch_sub(1, Ordering::Release);
}

/// Warms up and counts, with no clock, allocation or shared write in the loop. If `BARE`, the
/// only request is acquire and return, and nothing else is compiled in.
async fn unclocked<P: Pool, const BARE: bool>(
    pool: &'static P,
    client: &'static ClientState,
    held: &mut Option<Held<P::Lease>>,
    context: &mut Context,
) {
    let trial_state = context.trial_state;
    let mut borrows = true;
    let mut by_kind = [0_u64; MAX_REQUEST_KINDS];
    context.timed = false;
    'pass: while matches!(trial_state.phase(), Phase::WarmUp | Phase::Count) {
        client.in_unclocked_request.store(true, Ordering::Relaxed);
        for _ in 0..REQUESTS_PER_YIELD {
            let (kind, outcome) = if BARE {
                (0, pool.acquire().await.map(drop).map_err(|error| Failed::Acquire(error).into()))
            } else {
                let kind = trial_state.mix.pick(0, &mut context.rng).expect("an unchanging mix");
                borrows = held.is_none();
                let outcome = perform(&kind.program, || pool.acquire(), held, context).await;
                request::release(trial_state, held, &outcome);
                (kind.index, outcome)
            };
            match (trial_state.phase(), outcome) {
                (Phase::Count, Ok(())) => {
                    client.completed.add_one();
                    by_kind[kind] += u64::from(!BARE);
                }
                (Phase::Count, Err(failed)) => {
                    trial_state.records.recorder().fail_unclocked(kind, *failed)
                }
                (Phase::WarmUp, _) => {}
                (Phase::Timed | Phase::Stop, outcome) => {
                    end_unclocked(client, kind, borrows, outcome, context);
                    break 'pass;
                }
            }
        }
        client.in_unclocked_request.store(false, Ordering::Relaxed);
        if trial_state.yields {
            trial_state.executor.yield_now().await;
        }
    }
    context.timed = true;
    if BARE {
        by_kind[0] = client.completed.get();
    }
    trial_state.records.recorder().attribute(&by_kind);
}

/// The last request of the first pass has waited at least since the second began. Without this
/// record, a client that starves through the whole second pass would leave no trace.
#[cold]
fn end_unclocked(
    client: &ClientState,
    kind: usize,
    borrowed: bool,
    outcome: StepResult,
    context: &Context,
) {
    let trial_state = context.trial_state;
    let window = trial_state.window();
    if borrowed {
        trial_state.records.recorder().wait(
            window,
            window.opens,
            trial_state.clock.now(),
            outcome.is_ok(),
        );
    }
    client.in_unclocked_request.store(false, Ordering::Relaxed);
    request::begin(trial_state, client, kind, window.opens);
    request::end(context, kind, window.opens, outcome);
}

async fn timed<P: Pool>(
    pool: &'static P,
    client: &'static ClientState,
    held: &mut Option<Held<P::Lease>>,
    context: &mut Context,
) {
    let trial_state = context.trial_state;
    let (load, opens) = (&trial_state.scenario.load, trial_state.window().opens);
    let thinks = !load.think.is_zero();
    if load.requests.is_some() {
        trial_state.sleep_until(opens).await;
    } else if thinks {
        // Otherwise clients that think for a fixed time would arrive in waves.
        trial_state.sleep(load.think.sample(&mut context.rng).mul_f64(context.rng.random())).await;
    }

    let mut made = 0;
    while trial_state.phase() == Phase::Timed {
        let started = trial_state.clock.now();
        let offset = started.wrapping_sub(opens) as i64;
        let Some(kind) = trial_state.mix.pick(offset, &mut context.rng) else {
            let Some(joins) = trial_state.mix.next_to_join(offset) else { return };
            trial_state.sleep_until(opens + joins).await;
            continue;
        };
        request::begin(trial_state, client, kind.index, started);
        request::serve(pool, kind, started, held, context).await;
        made += 1;
        if load.requests == Some(made) {
            return;
        }
        if thinks {
            trial_state.sleep(load.think.sample(&mut context.rng)).await;
        }
        if trial_state.yields && made % REQUESTS_PER_YIELD == 0 {
            trial_state.executor.yield_now().await;
        }
    }
}
