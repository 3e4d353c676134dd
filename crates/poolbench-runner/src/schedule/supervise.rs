//! One trial from the parent's side: its request, its proxy and its watchdog.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use poolbench_backends::Proxy;
use poolbench_spec::{
    Answer, Entrant, PROTOCOL, Scenario, Span, Status, Target, TrialRequest, Watched,
};

use super::fleet::{Fleet, Halt};
use super::watch::Watcher;
use super::{Bench, Job, RunError};
use crate::trial::patience;

/// Enough to start a JVM and warm it up, or to log in to another machine.
const TIME_TO_START: Duration = Duration::from_secs(30);
/// A launcher such as a cluster's scheduler may have to queue, or to fetch an image.
const TIME_TO_LAUNCH: Duration = Duration::from_secs(300);
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);
/// The values that a trial with no answer may have taken from a sequence.
const SEQUENCE_GAP: u64 = 1_000_000;
const COUNTING_WINDOW: Span = Span::millis(400);

pub(super) struct Supervisor<'a> {
    pub bench: &'a Bench,
    pub job: &'a Job,
    pub entrant: &'a Entrant,
    pub seed: u64,
}

impl Supervisor<'_> {
    pub fn measure(&self) -> Result<(Answer, Option<Watched>), RunError> {
        let scenario = &self.job.point.scenario;
        let (pool, kind) = (self.bench.runners.info(&self.entrant.pool), scenario.backend.kind);
        if !pool.backends.contains(&kind) {
            let reason = format!("{} does not run on the {kind} backend", pool.name);
            return Ok((Answer::failed(Status::Unsupported, reason), None));
        }
        let proxy = scenario.needs_proxy().then(|| self.proxy(scenario)).transpose()?;
        let (watcher, mut watched) = (Watcher::of(self.job), None);
        let answer = self.run(scenario, proxy.as_ref(), |fleet, opens| {
            watched = watcher.as_ref().map(|watcher| watcher.watch(fleet, opens)).transpose()?;
            Ok(())
        })?;
        Ok((answer, watched))
    }

    /// The backend cannot see the round trips of a pool with its own driver. The proxy can, but
    /// it would slow the timed trials, so it counts them in a short one of its own.
    pub fn count_round_trips(&self, timed: &Answer) -> Result<Option<f64>, RunError> {
        let mut scenario = self.job.point.scenario.clone();
        let counted =
            timed.measurement.as_ref().is_some_and(|found| found.backend.round_trips.is_some());
        let countable = self.job.target.is_some()
            && !scenario.has_timeline()
            && !self.bench.runners.launches_elsewhere();
        if counted || !countable {
            return Ok(None);
        }
        scenario.measure.duration = Some(COUNTING_WINDOW.min(Span(scenario.duration())));
        let proxy = self.proxy(&scenario)?;
        let mut per_second = 0.0;
        let answer = self.run(&scenario, Some(&proxy), |fleet, opens| {
            fleet.sleep_until(opens)?;
            let (before, since) = (proxy.round_trips(), Instant::now());
            fleet.sleep_until(opens + scenario.duration())?;
            per_second = (proxy.round_trips() - before) as f64 / since.elapsed().as_secs_f64();
            Ok(())
        })?;
        let measurement = answer.measurement.filter(|_| answer.status == Status::Ok);
        let completed = measurement.map(|found| found.counts.completed).filter(|&count| count > 0);
        Ok(completed.map(|count| per_second * scenario.duration().as_secs_f64() / count as f64))
    }

    fn proxy(&self, scenario: &Scenario) -> Result<Proxy, RunError> {
        let what = "the fault proxy".into();
        Proxy::start(scenario, self.seed).map_err(|cause| RunError::Start { what, cause })
    }

    /// `meanwhile` is given the moment at which the window opens.
    fn run(
        &self,
        scenario: &Scenario,
        proxy: Option<&Proxy>,
        meanwhile: impl FnOnce(&Fleet, Instant) -> Result<(), RunError>,
    ) -> Result<Answer, RunError> {
        let request = self.request(scenario, proxy);
        let (to_start, to_answer) = self.time_limits(&request);
        let mut fleet = Fleet::launch(&self.bench.runners, request, &self.bench.interrupted)?;
        let ended = fleet.start(to_start).and_then(|()| {
            let opens = Instant::now() + scenario.measure.warmup.0;
            proxy.inspect(|proxy| proxy.open_window(opens));
            meanwhile(&fleet, opens)?;
            fleet.answer(to_answer)
        });
        let mut answer = match ended {
            Ok(answer) => answer,
            Err(Halt::Answered(answer)) => *answer,
            Err(Halt::Failed(error)) => return Err(error),
        };
        let used = answer.measurement.as_ref().map_or(SEQUENCE_GAP, |found| found.sequence_used);
        self.bench.sequence_offset.fetch_add(used, Ordering::Relaxed);
        // A reason can quote what another program wrote as it died.
        if let Some(url) = &scenario.backend.url {
            answer.reason = answer.reason.map(|reason| url.scrub(&reason));
        }
        Ok(answer)
    }

    fn request(&self, scenario: &Scenario, proxy: Option<&Proxy>) -> TrialRequest {
        let mut scenario = scenario.clone();
        scenario.measure.step = Some(Span(scenario.series_step()));
        scenario.measure.duration = (!scenario.ends_when_done()).then(|| Span(scenario.duration()));
        let through_proxy = |target| Target { proxy_port: proxy.map(Proxy::port), ..target };
        TrialRequest {
            protocol: PROTOCOL,
            entrant: self.entrant.clone(),
            scenario,
            seed: self.seed,
            target: self.job.target.clone().map(through_proxy),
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
