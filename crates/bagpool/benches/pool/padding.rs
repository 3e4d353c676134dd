//! Two threads each claim and release a slot of their own, which may share a cache line.

use std::sync::Barrier;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread;
use std::time::{Duration, Instant};

use criterion::Criterion;
use crossbeam_utils::CachePadded;

/// The time that the slower thread took.
fn race(slots: [&AtomicBool; 2], cycles: u64) -> Duration {
    let both_running = Barrier::new(slots.len());
    let run = |taken: &AtomicBool| {
        both_running.wait();
        let start = Instant::now();
        for _ in 0..cycles {
            taken.compare_exchange(false, true, Acquire, Relaxed).expect("its own slot");
            taken.compare_exchange(true, false, Release, Relaxed).expect("its own slot");
        }
        start.elapsed()
    };
    thread::scope(|scope| {
        let other = scope.spawn(|| run(slots[0]));
        run(slots[1]).max(other.join().unwrap())
    })
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("slots");
    let packed = CachePadded::<[AtomicBool; 2]>::default();
    group.bench_function("in one cache line", |b| b.iter_custom(|n| race(packed.each_ref(), n)));
    let padded = <[CachePadded<AtomicBool>; 2]>::default();
    group.bench_function("padded", |b| b.iter_custom(|n| race([&padded[0], &padded[1]], n)));
    group.finish();
}
