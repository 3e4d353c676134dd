//! HikariCP tracks a connection's open statements so as to close those that a borrower forgets.
//! Its `FastList` searches from the end, since statements tend to close in reverse, and leaves out
//! the range check.

use std::hint::black_box;
use std::ops::DerefMut;

use criterion::{BenchmarkId, Criterion};

use crate::null;

type Open = Vec<u64>;

fn from_front(open: &[u64], statement: u64) -> Option<usize> {
    open.iter().position(|&other| other == statement)
}

/// An iterator needs no range check.
fn from_end(open: &[u64], statement: u64) -> Option<usize> {
    open.iter().rposition(|&other| other == statement)
}

/// The length is hidden from the optimiser, which would otherwise prove the checks away.
fn from_end_with_range_check(open: &[u64], statement: u64) -> Option<usize> {
    (0..black_box(open.len())).rev().find(|&place| open[place] == statement)
}

/// Opens `count` statements and closes them in reverse.
fn open_and_close(open: &mut Open, count: u64, find: impl Fn(&[u64], u64) -> Option<usize>) {
    open.extend(0..count);
    for statement in (0..count).rev() {
        let place = find(open, black_box(statement));
        open.remove(place.expect("it is open"));
    }
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("close tracked statements");
    let open = &mut Open::new();
    for count in [1, 8, 64] {
        let id = |name| BenchmarkId::new(name, count);
        group.bench_function(id("from the front"), |b| {
            b.iter(|| open_and_close(open, count, from_front))
        });
        group.bench_function(id("from the end"), |b| {
            b.iter(|| open_and_close(open, count, from_end))
        });
        group.bench_function(id("from the end, range checked"), |b| {
            b.iter(|| open_and_close(open, count, from_end_with_range_check));
        });
    }
    group.finish();

    let mut group = criterion.benchmark_group("statement cycle");
    group.bench_function("bare connection", |b| {
        b.iter(|| open_and_close(black_box(&mut *open), 1, from_end))
    });
    let mut guard = null::bag::<Open>().get_blocking().unwrap();
    group.bench_function("through the guard", |b| {
        b.iter(|| open_and_close(black_box(&mut guard).deref_mut(), 1, from_end));
    });
    group.finish();
}
