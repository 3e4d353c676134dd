//! The simulated database against exact queueing theory.

use std::time::Instant;

use futures_util::FutureExt;
use poolbench_backends::sim::virtual_time::closed_loop;
use poolbench_backends::{Connection, Session};
use poolbench_spec::{BackendSettings, Delay, Prepare, Span, Style};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::rig::{Rig, SETUP_ONLY, in_both_styles, ms, plain, scenario, statement};

/// The throughput of a closed product-form network, by convolution. It equals that of mean-value
/// analysis, which is unstable in floating point for stations with several servers.
fn exact(settings: &BackendSettings, connections: u32) -> f64 {
    let stations = [
        (settings.cpu, settings.cores),
        (settings.io, settings.disks),
        (settings.round_trip_delay(), connections),
    ];
    let mut constants = vec![0.0; connections as usize + 1];
    constants[0] = 1.0;
    for (delay, servers) in stations {
        let demand_ms = delay.mean().as_secs_f64() * 1e3;
        let mut weights = vec![1.0];
        for present in 1..=connections {
            weights
                .push(weights[present as usize - 1] * demand_ms / f64::from(present.min(servers)));
        }
        let convolved =
            |total| (0..=total).map(|here| weights[here] * constants[total - here]).sum();
        constants = (0..constants.len()).map(convolved).collect();
    }
    1e3 * constants[connections as usize - 1] / constants[connections as usize]
}

fn settings(keys: &str) -> BackendSettings {
    scenario(None, &format!("backend = {{ {keys} }}")).backend
}

#[track_caller]
fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured / expected - 1.0).abs() <= tolerance, "{measured} is not {expected}");
}

#[test]
fn the_default_model_gives_its_known_throughputs() {
    for (round_trip, known) in [
        ("200us", [385, 751, 1410, 1890, 1980, 1997, 1999]),
        ("5ms", [135, 269, 535, 1160, 1757, 1963, 1994]),
    ] {
        let settings = settings(&format!("round_trip = '{round_trip}'"));
        for (connections, known) in [1, 2, 4, 9, 16, 24, 32].into_iter().zip(known) {
            assert_near(exact(&settings, connections), known.into(), 0.003);
            assert_near(
                closed_loop(&settings, connections, 100_000, 1).per_second,
                known.into(),
                0.01,
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn virtual_time_agrees_with_theory(
        (cores, disks, connections) in (1..32u32, 1..6u32, 1..80u32),
        (cpu, io, round_trip) in (50..5000u64, 0..3000u64, 0..20_000u64),
        seed: u64,
    ) {
        let settings = BackendSettings {
            cores,
            disks,
            cpu: Delay::Exponential(Span::micros(cpu)),
            io: Delay::Exponential(Span::micros(io)),
            round_trip: Some(Delay::Fixed(Span::micros(round_trip))),
            ..BackendSettings::default()
        };
        let measured = closed_loop(&settings, connections, 200_000, seed).per_second;
        assert_near(measured, exact(&settings, connections), 0.01);
    }
}

#[test]
fn crowding_slows_only_a_server_with_more_statements_than_cores() {
    let settings = settings("cores = 4, cpu = '1ms', io = '0s', round_trip = '0s', crowding = 0.5");
    assert_near(closed_loop(&settings, 4, 10_000, 1).per_second, 4000.0, 0.001);
    // Each statement takes 1 + 0.5 × (12 − 4) ÷ 4 = 2 times as long.
    let crowded = closed_loop(&settings, 12, 10_000, 1);
    assert_near(crowded.per_second, 2000.0, 0.001);
    assert_near(crowded.mean_latency.as_secs_f64(), 0.006, 0.001);
}

#[test]
fn a_statement_pays_for_parsing_and_its_own_cost() {
    in_both_styles(None, "backend = { parse = '30ms', cpu = '1h', io = '1h' }", async |rig| {
        let mut connection = rig.connect().await;
        for prepare in [Prepare::Plain, Prepare::Cached] {
            let mut query = statement(0, "SELECT 1", prepare);
            query.cost.cpu = Some(Delay::Fixed(Span::millis(10)));
            query.cost.io = Some(Delay::Fixed(Span::millis(20)));
            let start = Instant::now();
            connection.execute(&query, &[]).await.unwrap();
            assert!(start.elapsed() >= ms(60));
        }
        // None of these uses a core or a disk, or the test would take hours.
        connection.execute(&plain("BEGIN"), &[]).await.unwrap();
        connection.ping().await.unwrap();
        connection.reset().await.unwrap();
    });
}

#[test]
fn a_cancelled_statement_still_occupies_the_server_and_its_connection() {
    for keys in ["cpu = '100ms', io = '0s'", "cpu = '1ms', io = '100ms'"] {
        let text = format!("backend = {{ cores = 1, {keys} }}");
        Rig::new(None, &text, SETUP_ONLY, Style::Tasks).run(async |rig| {
            let (mut first, mut second) = (rig.connect().await, rig.connect().await);
            let (query, least) = (plain("SELECT 1"), ms(100));

            let start = Instant::now();
            first.execute(&query, &[]).now_or_never();
            first.ping().await.unwrap();
            assert!(start.elapsed() >= least);

            let start = Instant::now();
            first.execute(&query, &[]).now_or_never();
            drop(first);
            second.execute(&query, &[]).await.unwrap();
            assert!(start.elapsed() >= 2 * least);
        });
    }
}
