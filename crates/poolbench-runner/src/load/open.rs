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
use super::executor::spawn_thread;
use super::mix::Kind;
use super::perform::Context;
use super::request;
use super::stage::{Phase, Stage};
use crate::Pool;
use crate::record::{ClientState, Nanos};

/// The free places in the backlog.
struct Places {
    free: Receiver<&'static ClientState>,
    returns: Sender<&'static ClientState>,
}

struct Arrival {
    place: &'static ClientState,
    kind: &'static Kind,
    planned: Nanos,
    rng: SmallRng,
}

pub(super) fn spawn<P: Pool>(stage: &'static Stage, pool: &'static P) -> io::Result<()> {
    let (returns, free) = crossbeam_channel::bounded(stage.records.clients.len());
    stage.records.clients.iter().for_each(|place| returns.send(&**place).expect("room for all"));
    let places: &'static Places = Box::leak(Box::new(Places { free, returns }));

    // A task that starts late shows that this machine cannot make the load, unless the
    // scenario's own CPU work held it up. A wait for a request thread is the pool's doing.
    let burns_cpu = stage.scenario.steps().any(|step| matches!(step, Step::Cpu(_)));
    let lag_until_start = P::STYLE == Style::Tasks && !burns_cpu;
    let note_lag =
        move |planned| stage.records.recorder().lag(stage.window(), planned, stage.clock.now());
    let serve = move |Arrival { place, kind, planned, rng }| async move {
        if lag_until_start {
            note_lag(planned);
        }
        let mut context = Context::new(stage, Some(place), rng);
        request::serve(pool, kind, planned, &mut None, &mut context).await;
        places.returns.send(place).expect("room for all");
    };

    let (queue, queued) = crossbeam_channel::unbounded();
    if P::STYLE == Style::Threads {
        for _ in 0..stage.scenario.load.request_threads {
            let queued = queued.clone();
            spawn_thread(move || {
                queued.iter().for_each(|next| stage.executor.block_on(serve(next)))
            })?;
        }
    }
    spawn_thread(move || {
        generate(stage, places, &|arrival| {
            if !lag_until_start {
                note_lag(arrival.planned);
            }
            match P::STYLE {
                Style::Tasks => stage.executor.spawn(serve(arrival)).expect("a task always spawns"),
                Style::Threads => queue.send(arrival).expect("the request threads never stop"),
            }
        });
    })
}

fn generate(stage: &'static Stage, places: &Places, start: &dyn Fn(Arrival)) {
    pollster::block_on(stage.until_begun());
    let (scenario, window) = (&stage.scenario, stage.window());
    let mut rng = stage.rng(0);
    let warmup = scenario.measure.warmup.0.as_secs_f64();
    for seconds in schedule(&scenario.load, warmup, stage.instance, stage.rng(1)) {
        let offset = (seconds * 1e9) as i64;
        let planned = window.opens.saturating_add_signed(offset);
        stage.generated_until.store(planned, Ordering::Release);
        stage.block_until(planned);
        if stage.phase() == Phase::Stop {
            break;
        }
        let Some(kind) = stage.mix.pick(offset, &mut rng) else { continue };
        let rng = SmallRng::from_rng(&mut rng);
        let place = places.free.try_recv();
        stage.records.recorder().arrival(window, planned, place.is_ok());
        if let Ok(place) = place {
            request::begin(stage, place, planned);
            start(Arrival { place, kind, planned, rng });
        }
    }
    stage.generated_until.store(Nanos::MAX, Ordering::Release);
    stage.active.fetch_sub(1, Ordering::Release);
}
