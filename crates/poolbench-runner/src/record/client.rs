//! What can be seen of a client from outside, even when it is stuck.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::{Nanos, Window};

/// A client of a closed loop, or a place in the backlog of an open one.
#[derive(Default)]
pub(crate) struct ClientState {
    /// Requests started before the window closed.
    pub begun: Tally,
    /// Successes in the window.
    pub completed: Tally,
    pub completed_overall: Tally,
    pub request_since: Since,
    /// The index of that request's kind.
    pub kind: AtomicUsize,
    pub waiting_since: Since,
    /// How long this request has waited for connections, in the waits that have ended.
    pub waited: Tally,
    /// Whether it is in a request whose start no clock saw.
    pub in_unclocked_request: AtomicBool,
}

impl ClientState {
    #[inline]
    pub fn begin(&self, window: Window, kind: usize, started: Nanos) {
        self.kind.store(kind, Relaxed);
        self.request_since.set(started);
        self.waited.set(0);
        if started < window.closes {
            self.begun.add_one();
        }
    }

    /// The start of its request and of its wait for a connection, or the latest they can be.
    pub fn under_way(&self, window: Window) -> (Option<Nanos>, Option<Nanos>) {
        let unclocked = self.in_unclocked_request.load(Relaxed).then_some(window.opens);
        (self.request_since.get().or(unclocked), self.waiting_since.get().or(unclocked))
    }
}

/// A count with one writer, which therefore needs no locked instruction.
#[derive(Default)]
pub(crate) struct Tally(AtomicU64);

impl Tally {
    #[inline]
    pub fn add_one(&self) {
        self.set(self.get() + 1);
    }

    #[inline]
    pub fn set(&self, count: u64) {
        self.0.store(count, Relaxed);
    }

    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// When something that is still going on began.
#[derive(Default)]
pub(crate) struct Since(AtomicU64);

impl Since {
    #[inline]
    pub fn set(&self, time: Nanos) {
        self.0.store(time + 1, Relaxed);
    }

    #[inline]
    pub fn clear(&self) {
        self.0.store(0, Relaxed);
    }

    #[inline]
    pub fn get(&self) -> Option<Nanos> {
        self.0.load(Relaxed).checked_sub(1)
    }
}
