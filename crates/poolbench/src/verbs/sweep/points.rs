//! A scenario's point, turned into the points of a sweep.

use std::time::Duration;

use poolbench_analysis::{SingleClientBaseline, least_times};
use poolbench_spec::{Delay, Limits, MAX_CLIENTS, Point, Scenario, Span, Sweep, SweepPhase};

/// With a queue at every size, the largest does not gain from being the only one without.
const SPARE_CLIENTS: f64 = 1.25;
/// A window at a goal's rate holds this many requests, or its p99 would be its maximum.
const REQUESTS_FOR_P99: f64 = 200.0;
const LONGEST_WINDOW: Duration = Duration::from_secs(20);
/// For requests that are slower than the mean, and servers that slow down when crowded.
const COOLDOWN_MARGIN: f64 = 4.0;
const SHORTEST_COOLDOWN: Duration = Duration::from_millis(50);
const SCOUTING_ROUNDS: u32 = 2;
/// Most sizes are far from the knee, and need no more.
const FIRST_ROUNDS: u32 = 3;
/// A real server's speed changes far more from one trial to the next than within one. So if the
/// rounds are open, many short trials tell more than a few long ones.
const SHORT_WINDOW: Duration = Duration::from_millis(200);
/// The kernel takes this long to spread a few busy processes over the cores. Until then a small
/// pool can run at a third of its speed, which a short window would take for its own.
const SETTLING_TIME: Span = Span::millis(300);

/// Makes it a closed loop in a steady state, and names what that took out of it.
pub(super) fn steady(scenario: &mut Scenario) -> Vec<&'static str> {
    let Scenario { load, requests, .. } = scenario;
    let changes_mix = requests.iter().any(|request| request.from.or(request.until).is_some());
    let (is_open, thinks) = (load.is_open(), !load.think.is_zero());
    let dropped = [
        ("arrival rates", is_open),
        ("think time", thinks),
        ("`load.requests`", load.requests.take().is_some()),
        ("`load.keep_connection`", std::mem::take(&mut load.keep_connection)),
        ("changes of mix", changes_mix),
        ("deadlines", scenario.has_deadlines()),
        ("faults", !scenario.faults.is_empty()),
        ("limits", scenario.limits != Limits::default()),
    ];
    let load = &mut scenario.load;
    // A scenario with think time needs many clients; without it, far fewer fill the pool.
    load.clients = load.clients.filter(|_| !thinks);
    (load.rate, load.deadline, load.think) = (None, None, Delay::ZERO);
    (load.phases, load.bursts) = Default::default();
    for request in &mut scenario.requests {
        (request.from, request.until, request.deadline) = (None, None, None);
    }
    (scenario.faults, scenario.limits) = Default::default();
    scenario.measure.step = None;
    dropped.into_iter().filter(|(_, had)| *had).map(|(what, _)| what).collect()
}

/// One client on one connection.
pub(super) fn single_client(base: &Point) -> Point {
    let mut point = sized(base, 1);
    let scenario = &mut point.scenario;
    (scenario.load.clients, scenario.load.instances, scenario.measure.rounds) = (Some(1), 1, 1);
    // Fine steps, for a runner that only samples the connections in use at the end of each.
    scenario.measure.step = Some(Span(scenario.duration() / 1000).max(Span::millis(1)));
    (point.phase, point.adjustable.rounds) = (Some(SweepPhase::SingleClient), false);
    point
}

/// Every pool at this size, and full from the start.
pub(super) fn sized(base: &Point, size: u32) -> Point {
    let mut point = base.clone();
    let entrants = point.entrants.iter_mut().map(|entrant| &mut entrant.settings);
    for settings in entrants.chain([&mut point.scenario.pool]) {
        (settings.max_size, settings.min_idle) = (Some(size), Some(size));
    }
    point.params.insert(Sweep::SIZE_PARAM.into(), size.into());
    point
}

/// Makes points whose load and windows suit how long a request takes.
pub(super) struct Points<'a> {
    pub base: &'a Point,
    pub instances: u32,
    pub baseline: SingleClientBaseline,
    pub is_quick: bool,
    /// In place of the base's.
    pub saturated_window: Option<Span>,
}

impl Points<'_> {
    /// All with the same clients, so that their latencies can be compared.
    pub fn saturated(&self, sizes: impl IntoIterator<Item = u32> + Clone) -> Vec<Point> {
        let SingleClientBaseline { request_ns, holding_ns } = self.baseline;
        let largest = f64::from(sizes.clone().into_iter().max().unwrap_or(1) * self.instances);
        // A client that spends part of its request without a connection fills only part of one.
        let filling = largest * (request_ns / holding_ns).max(1.0) * SPARE_CLIENTS;
        let clients = (filling.round() as u32).max(self.base.scenario.load.clients.unwrap_or(0));
        let clients = clients.next_multiple_of(self.instances).min(MAX_CLIENTS);
        let whole_queue =
            Span(Duration::from_nanos((2.0 * f64::from(clients) * holding_ns) as u64));
        let window =
            if self.base.adjustable.rounds { SHORT_WINDOW } else { self.base.scenario.duration() };
        let point = |size| {
            let mut point = self.at(size, window);
            (point.scenario.load.clients, point.phase) =
                (Some(clients), Some(SweepPhase::Saturated));
            let (cooldown, measure) = (self.cooldown(size, clients), &mut point.scenario.measure);
            if std::mem::take(&mut point.adjustable.cooldown) {
                measure.cooldown = cooldown;
            } else if self.is_quick {
                measure.cooldown = cooldown.min(measure.cooldown);
            }
            measure.duration = self.saturated_window.or(measure.duration);
            for timeout in point.entrants.iter_mut().flat_map(|it| &mut it.settings.acquire_timeout)
            {
                *timeout = whole_queue.max(*timeout);
            }
            point
        };
        sizes.into_iter().map(point).collect()
    }

    /// Only throughput is judged, so it is no use to wait for the clients that a pool starves. This
    /// lets the requests end that have done any work in the window.
    fn cooldown(&self, size: u32, clients: u32) -> Span {
        let SingleClientBaseline { request_ns, holding_ns } = self.baseline;
        let (size, clients) = (f64::from(size * self.instances), f64::from(clients));
        let may_work_before_it_queues = request_ns > SPARE_CLIENTS * holding_ns;
        let ahead = if may_work_before_it_queues { clients } else { size.max(clients / size) };
        let slowest =
            Duration::from_nanos((COOLDOWN_MARGIN * (ahead * holding_ns + request_ns)) as u64);
        Span::millis(slowest.clamp(SHORTEST_COOLDOWN, LONGEST_WINDOW).as_millis() as u64)
    }

    /// Fewer and shorter trials, which only choose the sizes.
    pub fn scouting(&self, sizes: impl IntoIterator<Item = u32> + Clone, batch: u64) -> Vec<Point> {
        let mut points = self.saturated(sizes);
        for Point { scenario, phase, adjustable, .. } in &mut points {
            // With open rounds, the window is short already.
            if !adjustable.rounds {
                let half = (scenario.duration() / 2).max(Duration::from_millis(1));
                scenario.measure.duration = Some(Span(half));
            }
            let rounds = if self.is_quick { 1 } else { SCOUTING_ROUNDS };
            scenario.measure.rounds = scenario.measure.rounds.min(rounds);
            (*phase, adjustable.rounds) = (Some(SweepPhase::Scouting(batch)), false);
        }
        points
    }

    pub fn at_rate(&self, size: u32, rate: f64) -> Point {
        let window = Duration::from_secs_f64(REQUESTS_FOR_P99 / rate);
        // A queue takes time to build up, and short windows would flatter a size that is nearly full.
        let mut point = self.at(size, window.max(self.base.scenario.duration()));
        (point.scenario.load.clients, point.scenario.load.rate) = (None, Some(rate));
        point.params.insert(Sweep::RATE_PARAM.into(), rate.into());
        point.phase = Some(SweepPhase::AtRate);
        point
    }

    /// A window that the user did not choose lasts for at least `window`.
    fn at(&self, size: u32, window: Duration) -> Point {
        // On `sim`, one pool stands for all the instances' pools.
        let mut point = sized(self.base, size * self.instances / self.base.scenario.load.instances);
        let scenario = &mut point.scenario;
        if point.adjustable.rounds {
            scenario.measure.rounds = scenario.measure.rounds.min(FIRST_ROUNDS);
        }
        let SingleClientBaseline { request_ns, holding_ns } = self.baseline;
        let most_per_second = f64::from(size * self.instances) * 1e9 / holding_ns;
        let (warmup, needed) = least_times(request_ns / 1e9, most_per_second);
        let whole_millis = |seconds: f64| Span::millis((seconds * 1e3) as u64);
        if scenario.measure.duration.is_none() {
            scenario.measure.duration =
                Some(whole_millis(needed.max(window.min(LONGEST_WINDOW).as_secs_f64())));
        }
        if point.adjustable.warmup {
            let settling = if scenario.backend.kind.is_real() { SETTLING_TIME } else { Span::ZERO };
            scenario.measure.warmup =
                scenario.measure.warmup.max(settling).max(whole_millis(warmup));
        }
        point
    }
}
