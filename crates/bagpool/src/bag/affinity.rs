//! Remembers, for each thread and pool, the slot that was returned last.
//!
//! A hint is an index, never a pointer, so a stale one costs a miss and nothing else. That also
//! lets pools share a cell once there are more pools than cells.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const CELLS: usize = 64;

#[cfg(not(bagpool_loom))]
thread_local! {
    static HINTS: [Cell<usize>; CELLS] = const { [const { Cell::new(0) }; CELLS] };
}

#[cfg(bagpool_loom)]
loom::thread_local! {
    static HINTS: [Cell<usize>; CELLS] = [const { Cell::new(0) }; CELLS];
}

/// Threads are numbered in the order in which they first meet a queue.
#[cfg(not(bagpool_loom))]
pub(super) fn thread_number() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        static NUMBER: usize = THREADS.fetch_add(1, Relaxed);
    }
    NUMBER.with(|number| *number)
}

/// A model must number its threads alike in each run, and loom shows their numbers only as text.
#[cfg(bagpool_loom)]
pub(super) fn thread_number() -> usize {
    format!("{:?}", loom::thread::current().id()).bytes().map(usize::from).sum()
}

#[derive(Clone, Copy)]
pub(super) struct Affinity {
    cell: usize,
}

impl Affinity {
    pub fn new() -> Self {
        static POOLS: AtomicUsize = AtomicUsize::new(0);
        Self { cell: POOLS.fetch_add(1, Relaxed) }
    }

    #[inline]
    pub fn hint(self) -> usize {
        HINTS.with(|hints| hints[self.cell % CELLS].get())
    }

    #[inline]
    pub fn remember(self, slot: usize) {
        HINTS.with(|hints| hints[self.cell % CELLS].set(slot));
    }
}
