//! One trial from the parent's side: its request, its proxy, its watchdog and its clean-up.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use poolbench_backends::Proxy;
use poolbench_backends::cleanup::{self, CleanupError};
use poolbench_backends::postgres::Monitor;
use poolbench_spec::{
    Activity, Answer, BackendKind, DatabaseUrl, Entrant, PROTOCOL, Scenario, Span, Status, Target,
    Timing, TrialRequest, Watched, mask_passwords,
};

use super::fleet::{Fleet, Halt};
use super::{Bench, Job, RunError, watch};
use crate::trial::patience;

/// Enough to start a JVM and warm it up, or to log in to another machine.
const TIME_TO_START: Duration = Duration::from_secs(30);
/// A launcher such as a cluster's scheduler may have to queue, or to fetch an image.
const TIME_TO_LAUNCH: Duration = Duration::from_secs(300);
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);
/// The values that a trial with no answer may have taken from a sequence.
const SEQUENCE_GAP: u64 = 1_000_000;
const COUNTING_WINDOW: Span = Span::millis(400);
const SHORTEST_SAMPLING: Duration = Duration::from_millis(200);
const LONGEST_SAMPLING: Duration = Duration::from_secs(5);
/// After a request this long, a statement may still be running when the trial ends.
const SLOW_REQUEST: Duration = Duration::from_millis(200);

/// One start of a trial's processes.
pub(super) struct Pass {
    pub answer: Answer,
    /// Whether its sessions were seen to be gone from a real database.
    pub cleanup: Result<(), CleanupError>,
}

pub(super) struct Supervisor<'a> {
    pub bench: &'a Bench,
    pub job: &'a Job,
    pub entrant: &'a Entrant,
    pub seed: u64,
    pub timing: Timing,
}

impl Supervisor<'_> {
    pub fn measure(&self) -> Result<(Pass, Option<Watched>), RunError> {
        let scenario = &self.scenario();
        let (pool, kind) = (self.bench.runners.info(&self.entrant.pool), scenario.backend.kind);
        if !pool.backends.contains(&kind) {
            let reason = format!("{} does not run on the {kind} backend", pool.name);
            let answer = Answer::failed(Status::Unsupported, reason);
            return Ok((Pass { answer, cleanup: Ok(()) }, None));
        }
        let proxy = self.job.point.needs_proxy().then(|| self.proxy(scenario)).transpose()?;
        let request = self.request(scenario, proxy.as_ref());
        let mut watched = None;
        let mut pass = self.run(request, proxy.as_ref(), |fleet, opens| {
            if self.job.point.phase.is_some() {
                let parent_cores = watch::parent_cores(fleet, opens, scenario.duration())?;
                watched = Some(Watched { parent_cores, activity: None });
            }
            Ok(())
        })?;
        if proxy.is_some_and(|proxy| proxy.held_back_a_connect()) {
            pass.answer.status = Status::Invalid;
            pass.answer.reason = Some(
                "statements went on running after their connections were closed, and new \
                 connections had to wait, to keep to the number that was announced. Lower \
                 backend.statement_timeout"
                    .into(),
            );
        }
        Ok((pass, watched))
    }

    /// The backend cannot see the round trips of a pool with its own driver. The proxy can, but
    /// it would slow the timed trials, so it counts them in a short one of its own.
    pub fn count_round_trips(&self, timed: &Answer) -> Result<Option<f64>, RunError> {
        let mut scenario = self.scenario();
        let counted =
            timed.measurement.as_ref().is_some_and(|found| found.backend.round_trips.is_some());
        let countable = self.job.database.is_some()
            && !scenario.has_timeline()
            && !self.bench.runners.launches_elsewhere();
        if counted || !countable {
            return Ok(None);
        }
        scenario.measure.duration = Some(COUNTING_WINDOW.min(Span(scenario.duration())));
        scenario.measure.cooldown = Span::ZERO;
        let proxy = self.proxy(&scenario)?;
        let mut per_second = 0.0;
        let request = self.request(&scenario, Some(&proxy));
        let Pass { answer, cleanup } = self.run(request, Some(&proxy), |fleet, opens| {
            fleet.sleep_until(opens)?;
            let (before, since) = (proxy.round_trips(), Instant::now());
            fleet.sleep_until(opens + scenario.duration())?;
            per_second = (proxy.round_trips() - before) as f64 / since.elapsed().as_secs_f64();
            Ok(())
        })?;
        cleanup?;
        let measurement = answer.measurement.filter(|_| answer.status == Status::Ok);
        let completed = measurement.map(|found| found.counts.completed).filter(|&count| count > 0);
        Ok(completed.map(|count| per_second * scenario.duration().as_secs_f64() / count as f64))
    }

    /// Each sample costs the server a millisecond and moves its processes between cores, so a
    /// short trial that is not timed is sampled.
    pub fn sample_server(&self) -> Result<Option<Activity>, RunError> {
        let mut scenario = self.scenario();
        let is_postgres = scenario.backend.kind == BackendKind::Postgres;
        let Some(every) = self.job.sample_every.filter(|_| is_postgres) else { return Ok(None) };
        let window = scenario.duration().clamp(SHORTEST_SAMPLING, LONGEST_SAMPLING);
        (scenario.measure.duration, scenario.measure.cooldown) = (Some(Span(window)), Span::ZERO);
        let proxy = self.job.point.needs_proxy().then(|| self.proxy(&scenario)).transpose()?;
        let request = self.request(&scenario, proxy.as_ref());
        let Some(monitor) = request.target.as_ref().and_then(Monitor::connect) else {
            return Ok(None);
        };
        let mut activity = None;
        let sampled = &mut activity;
        // The monitor's session ends with the closure, and leaves its place to the clean-up's.
        let pass = self.run(request, proxy.as_ref(), move |fleet, opens| {
            *sampled = watch::activity(fleet, &monitor, (opens, window), every)?;
            Ok(())
        })?;
        pass.cleanup?;
        Ok(activity)
    }

    fn scenario(&self) -> Scenario {
        let mut scenario = self.job.point.scenario.clone();
        self.timing.apply(&mut scenario);
        scenario
    }

    fn proxy(&self, scenario: &Scenario) -> Result<Proxy, RunError> {
        let database =
            self.job.database.as_ref().filter(|_| self.job.point.proxy_limits_sessions());
        Proxy::start(scenario, self.seed, database.map(|database| database.max_sessions))
            .map_err(|cause| RunError::Start { what: "the fault proxy".into(), cause })
    }

    /// `meanwhile` is given the moment at which the window opens.
    fn run(
        &self,
        request: TrialRequest,
        proxy: Option<&Proxy>,
        meanwhile: impl FnOnce(&Fleet, Instant) -> Result<(), RunError>,
    ) -> Result<Pass, RunError> {
        let (to_start, to_answer) = self.time_limits(&request);
        let (warmup, target) = (request.scenario.measure.warmup.0, request.target.clone());
        let fleet = Fleet::launch(&self.bench.runners, request, &self.bench.interrupted);
        // The processes end with the fleet, before their sessions are looked for.
        let ended = fleet.map_err(Halt::from).and_then(|mut fleet| {
            fleet.start(to_start)?;
            let opens = Instant::now() + warmup;
            proxy.inspect(|proxy| proxy.open_window(opens));
            meanwhile(&fleet, opens)?;
            fleet.answer(to_answer)
        });
        let answer = match ended {
            Ok(answer) => Ok(answer),
            Err(Halt::Answered(answer)) => Ok(*answer),
            Err(Halt::Failed(error)) => Err(error),
        };
        let cleanup = target.as_ref().map_or(Ok(()), |it| clean_up(it, answer.as_ref().ok()));
        let mut answer = match (answer, &cleanup) {
            (Err(_), Err(error @ CleanupError::SessionsLeft { .. })) => Err(error.clone().into()),
            (answer, _) => answer,
        }?;
        let used = answer.measurement.as_ref().map_or(SEQUENCE_GAP, |found| found.sequence_used);
        self.bench.sequence_offset.fetch_add(used, Ordering::Relaxed);
        if let Some(url) = target.and_then(|target| target.url.expose().parse().ok()) {
            scrub(&mut answer, &url);
        }
        Ok(Pass { answer, cleanup })
    }

    fn request(&self, scenario: &Scenario, proxy: Option<&Proxy>) -> TrialRequest {
        let database = self.job.database.as_ref();
        let mut scenario = match database.and_then(|database| database.scratch_schema.as_ref()) {
            Some(schema) => scenario.clone().in_scratch_schema(schema),
            None => scenario.clone(),
        };
        // They concern no single trial, and a runner refuses keys that it does not know.
        (scenario.measure.precision, scenario.measure.budget) = (None, None);
        scenario.measure.step = Some(Span(scenario.series_step()));
        scenario.measure.duration = (!scenario.ends_when_done()).then(|| Span(scenario.duration()));
        let limits_itself = scenario.cancels_requests() && !self.job.point.proxy_limits_sessions();
        let mut target = database.map(|database| Target {
            proxy_port: proxy.map(Proxy::port),
            max_sessions: limits_itself.then(|| database.max_sessions / scenario.load.instances),
            ..cleanup::with_new_session_name(&database.target)
        });
        target.iter_mut().for_each(|target| cleanup::mark_queries(&mut scenario, target));
        TrialRequest {
            protocol: PROTOCOL,
            entrant: self.entrant.clone(),
            scenario,
            seed: self.seed,
            target,
            instance: 0,
            sequence_offset: self.bench.sequence_offset.load(Ordering::Relaxed),
        }
    }

    fn time_limits(&self, request: &TrialRequest) -> (Duration, Duration) {
        let scenario = &request.scenario;
        let launch =
            if self.bench.runners.launches_elsewhere() { TIME_TO_LAUNCH } else { TIME_TO_START };
        // Some pools make their connections one after another.
        let fill =
            scenario.backend.connect_delay().mean() * self.entrant.settings.min_idle.unwrap_or(0);
        let after_window = scenario.measure.cooldown.0 + patience(request) + TIME_TO_ANSWER;
        (launch + fill + patience(request), scenario.load_time() + after_window)
    }
}

fn clean_up(target: &Target, answer: Option<&Answer>) -> Result<(), CleanupError> {
    let longest = answer.and_then(|answer| answer.measurement.as_ref()?.latency.max_ns());
    let may_be_running = longest.is_none_or(|nanos| Duration::from_nanos(nanos) >= SLOW_REQUEST);
    // A server that looks for lost clients makes room by itself, so that we take none of its spare.
    if let Some(interval) = target.client_check_interval.filter(|_| may_be_running) {
        std::thread::sleep(interval.0);
    }
    cleanup::end_sessions(target)
}

/// An answer is another program's words, and a reason can quote what that wrote as it died.
fn scrub(answer: &mut Answer, url: &DatabaseUrl) {
    answer.reason = answer.reason.as_deref().map(|reason| url.scrub(reason));
    let failures = answer.measurement.iter_mut().flat_map(|found| &mut found.failures);
    // A short password could be any word in these, such as the user's name or a size.
    for text in failures.map(|failure| &mut failure.message).chain(answer.settings.values_mut()) {
        *text = mask_passwords(text);
    }
}
