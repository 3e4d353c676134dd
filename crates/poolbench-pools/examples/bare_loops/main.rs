//! What the harness costs each pool: one client of `poolbench run cycle`, against a bare loop with
//! the same settings and connection type. sqlx pools only its own `Database`, and has no bare loop.
//!
//! `cargo build --release && cargo run --release --example bare_loops -- target/release/poolbench`

mod manager;

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use asyncband::pool::bounded::{self, PoolConfig};
use tokio::time::timeout;

use self::manager::Bare;

const POOLS: [&str; 8] = [
    "bag",
    "deadpool",
    "deadpool-no-timeout",
    "asyncband",
    "asyncband-no-timeout",
    "bb8",
    "r2d2",
    "mobc",
];
const ROUNDS: usize = 9;
const SIZE: u32 = 32;
const TIMEOUT: Duration = Duration::from_secs(5);
const WINDOW: Duration = Duration::from_millis(200);

/// Cycles a second. As a macro, it adds no future of its own around the pool's.
macro_rules! cycles_per_second {
    ($get:expr) => {{
        let mut filling = Vec::new();
        for _ in 0..SIZE {
            filling.push($get);
        }
        drop(filling);
        let (start, mut cycles) = (Instant::now(), 0_u32);
        while start.elapsed() < WINDOW {
            for _ in 0..1_000 {
                black_box(&$get);
            }
            cycles += 1_000;
        }
        f64::from(cycles) / start.elapsed().as_secs_f64()
    }};
}

type AnyError = Box<dyn Error + Send + Sync>;

async fn bare_loop(name: &str) -> Result<f64, AnyError> {
    let deadpool =
        deadpool::managed::Pool::<Bare>::builder(Bare::new()).max_size(SIZE as usize).build()?;
    let asyncband = bounded::Pool::new(PoolConfig::new(SIZE as usize), Bare::new());
    Ok(match name {
        "bag" => {
            let pool = bagpool::Pool::builder(Bare::new()).max_size(SIZE as usize).build()?;
            cycles_per_second!(pool.get().await?)
        }
        "deadpool" => cycles_per_second!(timeout(TIMEOUT, deadpool.get()).await??),
        "deadpool-no-timeout" => cycles_per_second!(deadpool.get().await?),
        "asyncband" => cycles_per_second!(timeout(TIMEOUT, asyncband.get()).await??),
        "asyncband-no-timeout" => cycles_per_second!(asyncband.get().await?),
        "bb8" => {
            let builder =
                bb8::Pool::builder().max_size(SIZE).min_idle(SIZE).test_on_check_out(false);
            let pool = builder.idle_timeout(None).max_lifetime(None).build(Bare::new()).await?;
            cycles_per_second!(pool.get().await?)
        }
        "r2d2" => {
            let builder = r2d2::Pool::builder().max_size(SIZE).test_on_check_out(false);
            let pool = builder.idle_timeout(None).max_lifetime(None).build(Bare::new())?;
            cycles_per_second!(pool.get()?)
        }
        _ => {
            let builder = mobc::Pool::builder().max_open(SIZE.into()).max_idle(SIZE.into());
            let pool = builder.test_on_check_out(false).build(Bare::new());
            cycles_per_second!(pool.get().await?)
        }
    })
}

fn in_harness(program: &str, name: &str) -> Result<f64, AnyError> {
    let out = tempfile::tempdir()?;
    let mut command = Command::new(program);
    command.args(["run", "cycle", "--json", "--pools", name, "--out"]).arg(out.path());
    command.args([
        "--set",
        "load.clients=1",
        "--set",
        "measure.rounds=1",
        "--set",
        "measure.warmup=20ms",
    ]);
    let output =
        command.arg(format!("--set=measure.duration={}ms", WINDOW.as_millis())).output()?;
    let summary: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    summary["rows"][0]["per_second"]["value"].as_f64().ok_or_else(|| summary.to_string().into())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> Result<(), AnyError> {
    let program = std::env::args().nth(1).ok_or("give the path of poolbench")?;
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_time().build()?;
    println!("{:22}{:>12}{:>12}{:>8}", "Millions a second", "Bare loop", "Harness", "Ratio");
    for name in POOLS {
        let mut pairs = Vec::new();
        for _ in 0..ROUNDS {
            let bare = runtime.block_on(runtime.spawn(bare_loop(name)))??;
            pairs.push((bare / 1e6, in_harness(&program, name)? / 1e6));
        }
        let of = |figure: fn(&(f64, f64)) -> f64| median(pairs.iter().map(figure).collect());
        let (bare, harness, ratio) = (of(|it| it.0), of(|it| it.1), of(|it| it.1 / it.0));
        println!("{name:22}{bare:12.2}{harness:12.2}{ratio:8.2}");
    }
    Ok(())
}
