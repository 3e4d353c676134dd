//! Made-up results, whose right summaries are known. The report's tests use them too.

use poolbench_spec::{
    Answer, BackendKind, BackendSettings, Counts, Environment, Header, Latencies, Measurement,
    Overrides, Point, PoolInfo, RequestStats, RunKind, RunResult, Service, Source, Status, Sweep,
    SweepPhase, Trial,
};

/// A trial that is about to be made up.
pub struct Turn<'a> {
    pub point: &'a Point,
    pub pool: &'a str,
    pub round: usize,
}

/// Runs `scenario`, which must list its pools, with `answer` in place of each trial.
pub fn result(scenario: &str, answer: impl FnMut(Turn) -> Answer) -> RunResult {
    named("test", scenario, answer)
}

pub fn named(name: &str, scenario: &str, mut answer: impl FnMut(Turn) -> Answer) -> RunResult {
    let source = Source::parse(name, "test.toml", scenario).unwrap();
    let names = source.document()["pools"].as_array().unwrap();
    let pools: Vec<PoolInfo> = names.iter().map(|name| pool(name.as_str().unwrap())).collect();
    let points = source.plan(&Overrides::default(), &pools).unwrap();
    let mut trials = Vec::new();
    for (index, point) in points.iter().enumerate() {
        for round in 0..point.scenario.measure.rounds {
            trials.extend(point.entrants.iter().map(|entrant| Trial {
                point: index,
                pool: entrant.name.clone(),
                round,
                seed: 0,
                answer: answer(Turn { point, pool: &entrant.name, round: round as usize }),
                proxied_round_trips_per_request: None,
                watched: None,
                timing: None,
            }));
        }
    }
    RunResult { partial: false, points, trials, ..RunResult::new(header(pools)) }
}

fn pool(name: &str) -> PoolInfo {
    let info = serde_json::json!({
        "name": name, "description": "", "style": "tasks", "version": "1.2.3",
        "source": "crates.io", "backends": BackendKind::ALL,
    });
    serde_json::from_value(info).unwrap()
}

fn header(pools: Vec<PoolInfo>) -> Header {
    Header {
        command: "poolbench run test.toml --seed 1".into(),
        started: "2026-01-01T00:00:00Z".into(),
        seed: 1,
        kind: RunKind::Run,
        environment: Environment {
            poolbench: "0.1.0".into(),
            rustc: "rustc 1.95.0".into(),
            opt_level: "3".into(),
            debug_assertions: false,
            os: "Linux".into(),
            arch: "x86_64".into(),
            cpu: "a made-up processor".into(),
            cores: 2,
            memory_bytes: 8_000_000_000,
        },
        pools,
    }
}

pub fn times(nanos: impl IntoIterator<Item = u64>) -> Latencies {
    let mut times = Latencies::default();
    nanos.into_iter().for_each(|nanos| times.record(nanos));
    times
}

/// One second with this many successes, each of which took `latency_ns`.
pub fn served(completed: u64, latency_ns: u64) -> Measurement {
    Measurement {
        window_ns: 1_000_000_000,
        counts: Counts { requests: completed, completed, ..Counts::default() },
        acquire: times([latency_ns / 2]),
        latency: times([latency_ns]),
        by_request: vec![RequestStats { completed, ..RequestStats::default() }],
        ..Measurement::default()
    }
}

pub fn ok(measurement: Measurement) -> Answer {
    Answer { reason: None, measurement: Some(measurement), ..Answer::failed(Status::Ok, "") }
}

/// A closed loop of these pools, with their rates in each round.
pub fn rates(pools: &[(&str, &[u64])]) -> RunResult {
    let names: Vec<&str> = pools.iter().map(|(name, _)| *name).collect();
    let scenario = format!("pools = {names:?}\nmeasure.rounds = {}", pools[0].1.len());
    result(&scenario, |turn| {
        let index = turn.point.entrants.iter().position(|it| it.name == turn.pool).unwrap();
        ok(served(pools[index].1[turn.round], 1_000_000))
    })
}

/// One second in which twelve clients had these successes, and one of them waited this long.
pub fn shared_by_12(completed: u64, least: u64, longest_wait_ns: u64) -> Measurement {
    let with_longest = |usual: u64| times([usual; 200].into_iter().chain([longest_wait_ns]));
    Measurement {
        acquire: with_longest(5_000),
        latency: with_longest(700_000),
        service: Some(Service { clients: 12, sum_of_squares: 0.0, least }),
        ..served(completed, 0)
    }
}

/// `trial`, with this many further requests that were cancelled at a deadline of one second.
pub fn with_cancelled(mut trial: Measurement, cancelled: u64) -> Measurement {
    (trial.counts.cancelled, trial.counts.requests) =
        (cancelled, trial.counts.requests + cancelled);
    trial.success_latency = Some(trial.latency.clone());
    (0..trial.latency.count()).for_each(|_| trial.latency.record(1_000_000_000));
    trial
}

/// An ok trial of a pool that ran with these settings.
pub fn set_up(measurement: Measurement, settings: &[(&str, &str)]) -> Answer {
    let settings = settings.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    Answer { settings, ..ok(measurement) }
}

/// The last batch of a sweep of `bag`, with `answer` for each size.
pub fn swept(sizes: &[u32], keys: &str, mut answer: impl FnMut(u32, Turn) -> Answer) -> RunResult {
    let scenario = format!("pools = ['bag']\nmatrix.'pool.max_size' = {sizes:?}\n{keys}");
    let mut made =
        result(&scenario, |turn| answer(turn.point.scenario.pool.max_size.unwrap(), turn));
    made.header.kind = RunKind::Sweep(Sweep::default());
    for point in &mut made.points {
        let is_open = point.scenario.load.is_open();
        point.phase = Some(if is_open { SweepPhase::AtRate } else { SweepPhase::Saturated });
    }
    made
}

/// The bounds of a closed network, with crowding: a model whose answers are plain arithmetic.
pub fn bounds(backend: &BackendSettings, connections: u32, _statements: u64, _seed: u64) -> f64 {
    let [cpu, io, trip] =
        [backend.cpu, backend.io, backend.round_trip_delay()].map(|it| it.mean().as_secs_f64());
    let (busy, cores) = (f64::from(connections), f64::from(backend.cores));
    let crowded = cpu * (1.0 + backend.crowding * (busy - cores).max(0.0) / cores);
    (busy / (cpu + io + trip)).min(cores / crowded).min(f64::from(backend.disks.max(1)) / io)
}
