//! A trial's own process: it builds one pool, loads it, and answers.

mod conduct;
mod process;
mod verdict;

use futures_util::future::{LocalBoxFuture, try_join_all};
use poolbench_backends::{Database, DbError, Meter, Null};
use poolbench_spec::{
    Answer, MAX_CLIENT_THREADS, NOT_BUILT, PoolSettings, Status, Style, TrialRequest,
};

pub use process::serve_trial;
pub(crate) use verdict::patience;

use self::conduct::Conductor;
use self::process::Parent;
use crate::load::{self, Executor, Loops, LoopsOf, TrialState};
use crate::{BuildError, Pool, Settings};

/// Runs a trial of one pool on one type of backend.
pub(crate) type Entry = fn(&TrialRequest, &Parent) -> Result<Answer, BuildError>;

pub(crate) fn on_null<P: Pool<Backend = Null>>(
    request: &TrialRequest,
    parent: &Parent,
) -> Result<Answer, BuildError> {
    let cache = request.entrant.settings.statement_cache;
    let backend = Null::new(cache.unwrap_or(PoolSettings::EQUAL_STATEMENT_CACHE));
    let executor = leak(Executor::new(P::STYLE, &request.scenario)?);
    run(
        request,
        parent,
        executor,
        Box::pin(build::<P, true>(backend.clone(), request)),
        backend.meter(),
        &|_| {},
    )
}

pub(crate) fn on_database<P: Pool<Backend = Database>>(
    request: &TrialRequest,
    parent: &Parent,
) -> Result<Answer, BuildError> {
    let executor = leak(Executor::new(P::STYLE, &request.scenario)?);
    let backend = database(request, executor)?;
    let build = Box::pin(build::<P, false>(backend.clone(), request));
    run(request, parent, executor, build, backend.meter(), &|at| backend.open_window(at))
}

fn database(request: &TrialRequest, executor: &Executor) -> Result<Database, DbError> {
    executor.block_on(async { Database::new(request, executor.style()) })
}

type Built = Result<(&'static dyn Loops, Settings), BuildError>;

async fn build<P: Pool, const NULL: bool>(backend: P::Backend, request: &TrialRequest) -> Built {
    let mut settings = Settings::new(&request.entrant);
    let pool = P::build(backend, &mut settings).await?;
    Ok((leak(LoopsOf::<P, NULL>(pool)), settings))
}

fn run(
    request: &TrialRequest,
    parent: &Parent,
    executor: &'static Executor,
    build: LocalBoxFuture<Built>,
    meter: &Meter,
    open_window: &dyn Fn(std::time::Instant),
) -> Result<Answer, BuildError> {
    if let Some(reason) = beyond(executor.style(), request) {
        return Ok(Answer::failed(Status::Unsupported, reason));
    }
    let built = executor.block_on(build);
    let (loops, settings) = built.map_err(|error| format!("{NOT_BUILT}: {error}"))?;
    let pool = loops.pool();
    let (settings, unsupported_settings) = settings.finish();

    let open = || pool.own_open_connections().unwrap_or_else(|| meter.open());
    // What has no maximum size keeps no connections, and so cannot be filled.
    let keeps_connections = !unsupported_settings.iter().any(|key| key == "max_size");
    let minimum = request.entrant.settings.min_idle.unwrap_or(0);
    if keeps_connections && open() < minimum.into() {
        // A failure here will happen again in the window, where it is counted.
        executor.block_on(async {
            drop(try_join_all((0..minimum).map(|_| pool.acquire_boxed())).await)
        });
        if open() < minimum.into() && times_out_before_connecting(request) {
            let reason = "it connects within a borrow, and cannot be filled: pool.acquire_timeout \
                          is no longer than a connect";
            return Ok(Answer::failed(Status::Unsupported, reason));
        }
    }

    let started = TrialState::new(request, executor, pool).map(leak).and_then(|trial_state| {
        load::spawn(loops, trial_state)?;
        Ok(trial_state)
    });
    let trial_state =
        started.map_err(|error| format!("the clients could not be started: {error}"))?;
    parent.wait_for_go();
    let own_driver = pool.own_open_connections().is_some();
    let conductor =
        Conductor { trial_state, meter, open: &open, own_driver, patience: patience(request) };
    let (measurement, stuck) = conductor.conduct(open_window);
    let (status, reason) = verdict::judge(&measurement, stuck);
    Ok(Answer { status, reason, settings, unsupported_settings, measurement: Some(measurement) })
}

fn times_out_before_connecting(request: &TrialRequest) -> bool {
    let connect = request.scenario.backend.connect_delay().mean();
    request.entrant.settings.acquire_timeout.is_some_and(|timeout| timeout.0 <= connect)
}

/// Why clients of this style cannot run the scenario.
fn beyond(style: Style, request: &TrialRequest) -> Option<String> {
    let load = &request.scenario.load;
    let clients = load.closed_clients().unwrap_or(0).div_ceil(load.instances);
    match style {
        Style::Threads if request.scenario.has_deadlines() => {
            Some("a blocked thread cannot be cancelled at a deadline".into())
        }
        Style::Threads if clients > MAX_CLIENT_THREADS => Some(format!(
            "each client of a blocking pool is a thread, and the limit is {MAX_CLIENT_THREADS}"
        )),
        _ => None,
    }
}

/// The process ends with the trial, and stuck clients may hold on to anything until then.
fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
