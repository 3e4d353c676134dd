//! Results that call for every kind of chart.

use std::collections::BTreeMap;
use std::fs;

use poolbench_spec::{Answer, Failure, Measurement, RunResult, Series, Span, Stage, Status};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use tempfile::TempDir;

use crate::fixture::{self, Turn, ok, served, times};
use crate::shown::report;

pub const MANY_POOLS: &str = r#"pools = [
    "bag", "bag-blocking", "deadpool", "bb8", "r2d2", "sqlx", "mobc", "asyncband", "hikari",
    "druid", "tomcat", "bag-no-affinity", "a-pool-with-a-name-that-goes-on-and-on", "c3p0", "none",
]"#;
pub const FEW_POOLS: &str = r#"pools = ["bag", "deadpool", "bb8", "r2d2", "sqlx"]"#;

pub const OUTAGE: &str = r#"
    description = "The database goes away, and comes back"
    bag_tuned = true
    request = [{ steps = [{ query = "SELECT 1" }] }]
    fault = [
        { kind = "reset", at = "300ms" },
        { kind = "refuse", at = "300ms", lasts = "200ms" },
    ]
    measure.duration = "1s"
"#;
pub const SCALING: &str = r#"matrix."load.clients" = [1, 2, 4, 8, 64, 1000]"#;

/// Each pool is slower than the one before, and the twelfth hangs.
pub fn run(name: &str, pools: &str, scenario: &str) -> RunResult {
    let mut rng = StdRng::seed_from_u64(1);
    fixture::named(name, &format!("{pools}\n{scenario}"), |turn| {
        match turn.point.entrants.iter().position(|it| it.name == turn.pool).unwrap() {
            11 => Answer::failed(Status::Hung, "no answer in 10 s"),
            place => ok(trial(&turn, place as f64, &mut rng)),
        }
    })
}

fn trial(turn: &Turn, place: f64, rng: &mut StdRng) -> Measurement {
    let scenario = &turn.point.scenario;
    let clients = f64::from(scenario.load.closed_clients().unwrap());
    let rate =
        90_000.0 * clients / (clients + 4.0) * 0.8_f64.powf(place) * rng.random_range(0.9..1.1);
    let (median_ns, sigma) = (clients / rate * 1e9, 0.2 + place % 4.0 * 0.3);
    let latencies =
        (0..2500).map(|_| median_ns * (sigma * rng.sample::<f64, _>(StandardNormal)).exp());
    let latencies: Vec<u64> = latencies.map(|nanos| nanos as u64).collect();
    let down = if scenario.faults.is_empty() { 0..0 } else { 30..50 + 4 * place as usize };
    let mut steps = |usual: f64, in_fault: f64| -> Vec<u64> {
        let level = |step| if down.contains(&step) { in_fault } else { usual };
        (0..100).map(|step| (level(step) * rng.random_range(0.92..1.08)) as u64).collect()
    };
    let series = Series {
        step: Span::millis(10),
        completed: steps(rate / 100.0, 0.0),
        failed: steps(0.0, 100.0),
        latency_sum_us: steps(rate / 100.0 * median_ns / 1e3, 0.0),
        latency_max_us: steps(median_ns / 200.0, 200_000.0),
        open: steps(16.0, 0.0),
        in_use: steps(12.0, 0.0),
        waiting: steps(3.0, clients),
    };
    let mut trial = Measurement {
        acquire: times(latencies.iter().map(|nanos| nanos / 3)),
        latency: times(latencies),
        cpu_ns: Some(400_000_000),
        ..served(rate as u64, 0)
    };
    trial.backend.round_trips = Some(rate as u64 * (1 + place as u64 % 2));
    let count = series.failed.iter().sum();
    (trial.counts.timeouts, trial.series) = (count, Some(series));
    trial.counts.requests += count;
    let (code, message) = ("timeout".into(), "no connection came free in time".into());
    trial.failures.extend((count > 0).then_some(Failure {
        stage: Stage::Acquire,
        code,
        message,
        count,
    }));
    trial
}

/// Every file of a result's report, by name.
pub fn files(result: &RunResult) -> BTreeMap<String, String> {
    let dir = TempDir::new().unwrap();
    report(result).write(dir.path()).unwrap();
    let files = fs::read_dir(&dir).unwrap().map(Result::unwrap);
    files
        .map(|file| {
            (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())
        })
        .collect()
}
