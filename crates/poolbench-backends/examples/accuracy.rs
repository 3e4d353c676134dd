//! Measures how well this machine keeps simulated time. Run it with nothing else running:
//! `cargo run -p poolbench-backends --example accuracy`.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use poolbench_backends::sim::virtual_time;
use poolbench_backends::{Backend, Database, Null, Session, Statement, delay, now};
use poolbench_spec::{Delay, Entrant, PROTOCOL, Prepare, Scenario, Span, Style, TrialRequest};
use tokio::runtime::Runtime;

const STYLES: [Style; 2] = [Style::Tasks, Style::Threads];
const STATEMENTS_A_POINT: u32 = 10_000;

fn main() {
    let runtime = Runtime::new().expect("a runtime");
    println!("null: {:.1} ns a statement", null_statement_ns());
    for style in STYLES {
        for micros in [100, 200, 1_000, 3_000, 10_000] {
            let wanted = Duration::from_micros(micros);
            let taken = at_once(&runtime, style, vec![mean_sleep(style, wanted)])[0];
            println!("{style:?}: a delay of {wanted:?} ends {:?} late", taken - wanted);
        }
    }
    for round_trip in [Span::micros(200), Span::millis(5)] {
        // Each point mostly sleeps, so they can run side by side.
        thread::scope(|scope| {
            for connections in [1, 2, 4, 9, 16, 24, 32] {
                let runtime = &runtime;
                for style in STYLES {
                    scope.spawn(move || compare(runtime, style, round_trip, connections));
                }
            }
        });
    }
}

fn at_once<F>(runtime: &Runtime, style: Style, jobs: Vec<F>) -> Vec<Duration>
where
    F: Future<Output = Duration> + Send + 'static,
{
    let spawn = |job| match style {
        Style::Tasks => runtime.spawn(job),
        Style::Threads => runtime.spawn_blocking(|| now(job)),
    };
    let jobs: Vec<_> = jobs.into_iter().map(spawn).collect();
    jobs.into_iter().map(|job| runtime.block_on(job).expect("no panic")).collect()
}

fn query() -> Statement {
    let (cost, parameter_types) = Default::default();
    Statement { id: 0, sql: "SELECT 1".into(), prepare: Prepare::Cached, cost, parameter_types }
}

fn null_statement_ns() -> f64 {
    const TIMES: u32 = 50_000_000;
    let (mut connection, query) = (now(Null::new(100).connect()).expect("null connects"), query());
    let start = Instant::now();
    for _ in 0..TIMES {
        black_box(now(black_box(&mut connection).execute(black_box(&query), &[])).is_ok());
    }
    start.elapsed().as_nanos() as f64 / f64::from(TIMES)
}

async fn mean_sleep(style: Style, delay: Duration) -> Duration {
    let times = Duration::from_millis(500).div_duration_f64(delay) as u32;
    let start = Instant::now();
    for _ in 0..times {
        delay::sleep_until(style, Instant::now() + delay).await;
    }
    start.elapsed() / times
}

fn sim(scenario: &Scenario, style: Style, seed: u64) -> Database {
    let (name, pool, settings, native) = Default::default();
    let request = TrialRequest {
        protocol: PROTOCOL,
        entrant: Entrant { name, pool, settings, native },
        scenario: scenario.clone(),
        seed,
        target: None,
        instance: 0,
        sequence_offset: 0,
    };
    Database::new(&request, style).expect("sim needs no target")
}

async fn mean_statement(database: Database, times: u32) -> Duration {
    let (mut connection, query) = (database.connect().await.expect("no faults"), query());
    let start = Instant::now();
    for _ in 0..times {
        connection.execute(&query, &[]).await.expect("no faults");
    }
    start.elapsed() / times
}

fn compare(runtime: &Runtime, style: Style, round_trip: Span, connections: u32) {
    let mut scenario = Scenario::default();
    scenario.backend.round_trip = Some(Delay::Fixed(round_trip));
    // A slow point is shared between several servers, or it would take over a minute.
    let servers = 8_u32.div_ceil(connections);
    let times = STATEMENTS_A_POINT.div_ceil(servers * connections);
    let clients = (0..servers).flat_map(|server| {
        let database = sim(&scenario, style, (connections * 8 + server).into());
        (0..connections).map(move |_| mean_statement(database.clone(), times))
    });
    let latencies = at_once(runtime, style, clients.collect());
    let latency = latencies.iter().sum::<Duration>() / (servers * connections);
    let measured = f64::from(connections) / latency.as_secs_f64();
    let expected = virtual_time::closed_loop(&scenario.backend, connections, 200_000, 1).per_second;
    let error = 100.0 * (measured / expected - 1.0);
    println!(
        "{style:?}: {connections} connections, {round_trip} away: {measured:.0} a second, \
         {error:+.1}% from virtual time"
    );
}
