//! What the clients write down, and how it becomes a measurement.

mod client;
mod recorder;
mod series;
#[cfg(test)]
mod tests;
mod window;

use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam_utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};
use poolbench_spec::{Measurement, Scenario, Service};

pub(crate) use client::ClientState;
pub(crate) use recorder::{Ended, Failed, Recorder};
pub(crate) use window::{Clock, Nanos, Window};

/// More threads than this share recorders, so that memory does not grow with their number.
const MOST_RECORDERS: usize = 64;

/// A recorder for each thread, and a little state for each client. Each has its own cache line,
/// and the recorders' locks are there for the harvest, which must work when clients are stuck.
pub(crate) struct Records {
    recorders: Box<[CachePadded<Mutex<Recorder>>]>,
    pub clients: Box<[CachePadded<ClientState>]>,
}

impl Records {
    pub fn new(scenario: &Scenario, clients: usize) -> Self {
        Self {
            recorders: (0..MOST_RECORDERS)
                .map(|_| Mutex::new(Recorder::new(scenario)).into())
                .collect(),
            clients: (0..clients).map(|_| CachePadded::default()).collect(),
        }
    }

    #[inline]
    pub fn recorder(&self) -> MutexGuard<'_, Recorder> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local! {
            static INDEX: usize = THREADS.fetch_add(1, Ordering::Relaxed) % MOST_RECORDERS;
        }
        self.recorders[INDEX.with(|index| *index)].lock()
    }

    /// When a request last ended, in any way.
    pub fn last_end(&self) -> Nanos {
        self.recorders.iter().map(|recorder| recorder.lock().last_end).max().unwrap_or(0)
    }

    /// Merges the recorders. Requests still under way are recorded as far as they have come.
    pub fn harvest(
        &self,
        scenario: &Scenario,
        window: Window,
        now: impl FnOnce() -> Nanos,
    ) -> Measurement {
        // A request ends under its recorder's lock, so with all of them held none counts twice.
        let recorders: Vec<_> = self.recorders.iter().map(|recorder| recorder.lock()).collect();
        let mut all = Recorder::new(scenario);
        recorders.iter().for_each(|recorder| all.merge(recorder));
        let now = now();
        self.clients.iter().for_each(|client| all.abandon(client, window, now));

        let sum =
            |count: fn(&ClientState) -> u64| self.clients.iter().map(|client| count(client)).sum();
        let edge_correction = all.edge_correction;
        let mut measurement = all.finish(window, sum(|client| client.begun.get()));
        measurement.counts.completed = sum(|client| client.completed.get());
        measurement.completed_overall = sum(|client| client.completed_overall.get());
        if scenario.counts_without_clock() {
            measurement.counts.requests += measurement.counts.completed;
            measurement.completed_overall += measurement.counts.completed;
        }
        let is_steady = !scenario.has_timeline() && !scenario.counts_without_clock();
        measurement.work =
            is_steady.then(|| (measurement.counts.completed as f64 + edge_correction).max(0.0));
        measurement.service = (!scenario.load.is_open()).then(|| self.service());
        measurement
    }

    fn service(&self) -> Service {
        let completions = || self.clients.iter().map(|client| client.completed.get());
        Service {
            clients: self.clients.len() as u32,
            sum_of_squares: completions().map(|count| (count as f64).powi(2)).sum(),
            least: completions().min().unwrap_or(0),
        }
    }
}
