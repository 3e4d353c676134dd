//! The open loop: requests start on a schedule, however long earlier ones take.
//!
//! The generator has a thread of its own, so that no pool can hold it up.

use std::io;
use std::sync::atomic::Ordering;

use crossbeam_channel::{Receiver, Sender};
use poolbench_spec::{Step, Style};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::arrivals::schedule;
use super::context::Context;
use super::executor::{Work, spawn_thread};
use super::mix::Kind;
use super::request;
use super::trial_state::{Phase, TrialState};
use crate::Pool;
use crate::record::{ClientState, Nanos};

/// What the generator and the requests share.
struct Backlog {
    trial_state: &'static TrialState,
    free_places: Receiver<&'static ClientState>,
    returns: Sender<&'static ClientState>,
    /// A task that starts late shows that this machine cannot make the load, unless the
    /// scenario's own CPU work held it up. A wait for a request thread is the pool's doing.
    lags_until_start: bool,
}

impl Backlog {
    fn note_lag(&self, planned: Nanos) {
        let trial_state = self.trial_state;
        trial_state.records.recorder().lag(trial_state.window(), planned, trial_state.clock.now());
    }
}

pub(crate) struct Arrival {
    backlog: &'static Backlog,
    place: &'static ClientState,
    kind: &'static Kind,
    planned: Nanos,
    /// Whether its start says how late the generator is. A burst cannot all start at once.
    shows_lag: bool,
    rng: SmallRng,
}

pub(super) async fn serve<P: Pool>(pool: &'static P, arrival: Arrival) {
    let Arrival { backlog, place, kind, planned, shows_lag, rng } = arrival;
    if shows_lag && backlog.lags_until_start {
        backlog.note_lag(planned);
    }
    let mut context = Context::new(backlog.trial_state, place, rng);
    request::serve(pool, kind, planned, &mut None, &mut context).await;
    backlog.returns.send(place).expect("room for every place");
}

pub(super) fn spawn(
    trial_state: &'static TrialState,
    serve: impl Fn(Arrival) -> Work + Send + 'static,
) -> io::Result<()> {
    let style = trial_state.executor.style();
    let (returns, free_places) = crossbeam_channel::bounded(trial_state.records.clients.len());
    trial_state
        .records
        .clients
        .iter()
        .for_each(|place| returns.send(&**place).expect("room for every place"));
    let burns_cpu = trial_state.scenario.steps().any(|step| matches!(step, Step::Cpu(_)));
    let lags_until_start = style == Style::Tasks && !burns_cpu;
    let backlog =
        &*Box::leak(Box::new(Backlog { trial_state, free_places, returns, lags_until_start }));

    let (queue, queued) = crossbeam_channel::unbounded();
    if style == Style::Threads {
        trial_state
            .executor
            .spawn_workers(trial_state.scenario.load.request_threads as usize, &queued)?;
    }
    spawn_thread(move || {
        generate(backlog, |arrival| match style {
            Style::Tasks => {
                trial_state.executor.spawn(serve(arrival)).expect("a task always spawns")
            }
            Style::Threads => queue.send(serve(arrival)).expect("the request threads never stop"),
        });
    })
}

fn generate(backlog: &'static Backlog, start: impl Fn(Arrival)) {
    let trial_state = backlog.trial_state;
    pollster::block_on(trial_state.until_begun());
    let (scenario, window) = (&trial_state.scenario, trial_state.window());
    let mut rng = trial_state.rng(0);
    let warmup = scenario.measure.warmup.0.as_secs_f64();
    let mut previous = f64::NAN;
    for seconds in schedule(&scenario.load, warmup, trial_state.instance, trial_state.rng(1)) {
        let shows_lag = std::mem::replace(&mut previous, seconds) != seconds;
        let offset = (seconds * 1e9) as i64;
        let planned = window.opens.saturating_add_signed(offset);
        trial_state.generated_until.store(planned, Ordering::Release);
        trial_state.block_until(planned);
        if trial_state.phase() == Phase::Stop {
            break;
        }
        let Some(kind) = trial_state.mix.pick(offset, &mut rng) else { continue };
        let rng = SmallRng::from_rng(&mut rng);
        let place = backlog.free_places.try_recv();
        trial_state.records.recorder().arrival(window, planned, place.is_ok());
        if let Ok(place) = place {
            request::begin(trial_state, place, kind.index, planned);
            if shows_lag && !backlog.lags_until_start {
                backlog.note_lag(planned);
            }
            start(Arrival { backlog, place, kind, planned, shows_lag, rng });
        }
    }
    trial_state.generated_until.store(Nanos::MAX, Ordering::Release);
    trial_state.active.fetch_sub(1, Ordering::Release);
}
