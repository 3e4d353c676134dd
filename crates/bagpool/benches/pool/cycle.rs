//! One client acquires and returns. The bag keeps its default checks; the others validate nothing.
//! sqlx pools only its own `Database`, so it is in `poolbench run cycle` alone.

use std::hint::black_box;
use std::time::Instant;

use asyncband::pool::bounded::{self, PoolConfig};
use criterion::{Bencher, Criterion};
use tokio::runtime::{Builder, Runtime};

use crate::null::{self, POOL_SIZE};

type Null = null::Null<u64>;

/// Some pools return a connection in a spawned task, which must get its turn.
const CYCLES_PER_YIELD: u64 = 256;

fn cycle<G>(bencher: &mut Bencher, runtime: &Runtime, get: impl AsyncFn() -> G) {
    bencher.iter_custom(|cycles| {
        runtime.block_on(async {
            let start = Instant::now();
            for cycle in 1..=cycles {
                black_box(&get().await);
                if cycle % CYCLES_PER_YIELD == 0 {
                    tokio::task::yield_now().await;
                }
            }
            start.elapsed()
        })
    });
}

pub fn bench(criterion: &mut Criterion) {
    let runtime = &Builder::new_current_thread().enable_time().build().unwrap();
    let _context = runtime.enter();
    let mut group = criterion.benchmark_group("acquire and return");

    let pool = null::bag::<u64>();
    group.bench_function("bag", |b| cycle(b, runtime, async || pool.get().await.unwrap()));
    group.bench_function("bag-blocking", |b| b.iter(|| pool.get_blocking().unwrap()));

    let pool = deadpool::managed::Pool::<Null>::builder(Null::default());
    let pool = pool.max_size(POOL_SIZE).build().unwrap();
    group.bench_function("deadpool", |b| cycle(b, runtime, async || pool.get().await.unwrap()));

    let pool = bb8::Pool::builder().max_size(POOL_SIZE as u32).test_on_check_out(false);
    let pool = pool.build_unchecked(Null::default());
    group.bench_function("bb8", |b| cycle(b, runtime, async || pool.get().await.unwrap()));

    let pool = r2d2::Pool::builder().max_size(POOL_SIZE as u32).test_on_check_out(false);
    let pool = pool.build(Null::default()).unwrap();
    group.bench_function("r2d2", |b| b.iter(|| pool.get().unwrap()));

    let pool = mobc::Pool::builder().max_open(POOL_SIZE as u64).max_idle(POOL_SIZE as u64);
    let pool = pool.test_on_check_out(false).build(Null::default());
    group.bench_function("mobc", |b| cycle(b, runtime, async || pool.get().await.unwrap()));

    let pool = bounded::Pool::new(PoolConfig::new(POOL_SIZE), Null::default());
    group.bench_function("asyncband", |b| cycle(b, runtime, async || pool.get().await.unwrap()));
    group.finish();
}
