//! What all the clients of a trial share.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use crossbeam_utils::CachePadded;
use poolbench_backends::delay;
use poolbench_spec::{Scenario, Style, TrialRequest};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use tokio::sync::{Barrier, SetOnce};

use super::erased::AnyPool;
use super::executor::{Executor, or_cores};
use super::mix::Mix;
use super::workers::Workers;
use crate::record::{Clock, Nanos, Records, Window};

/// The conductor's signal to the clients. It is a plain flag, since a pool that hogs the
/// runtime could keep a timer from firing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// Requests are made with no clock, and not counted.
    WarmUp,
    /// Requests are made with no clock, and counted.
    Count,
    /// Requests are timed, and their times say whether they are in the window.
    Timed,
    Stop,
}

pub(crate) struct TrialState {
    pub scenario: Scenario,
    pub clock: Clock,
    pub records: Records,
    /// Whether there is a pass with no clock before the timed one.
    pub two_passes: bool,
    /// Clients, or an open loop's generator, that have not yet stopped.
    pub active: CachePadded<AtomicUsize>,
    /// An open loop has dealt with every arrival planned before this.
    pub generated_until: CachePadded<AtomicU64>,
    pub(super) executor: &'static Executor,
    pub(super) pool: &'static dyn AnyPool,
    pub(super) mix: Mix,
    pub(super) workers: Workers,
    pub(super) barrier: Barrier,
    pub(super) instance: u32,
    /// Whether clients must take turns. With a worker to spare nothing waits for one, and a yield
    /// would only wake that worker, at a cost that shows beside a fast pool.
    pub(super) yields: bool,
    seed: u64,
    phase: AtomicU8,
    begun: SetOnce<()>,
    window: OnceLock<Window>,
}

impl TrialState {
    pub fn new(
        request: &TrialRequest,
        executor: &'static Executor,
        pool: &'static dyn AnyPool,
    ) -> io::Result<Self> {
        let scenario = request.scenario.clone();
        let load = &scenario.load;
        let places = load.closed_clients().unwrap_or(load.backlog);
        let clients = load.share_of(request.instance, places) as usize;
        Ok(Self {
            clock: Clock::new(),
            records: Records::new(&scenario, clients),
            two_passes: scenario.counts_without_clock(),
            active: AtomicUsize::new(if load.is_open() { 1 } else { clients }).into(),
            generated_until: AtomicU64::new(if load.is_open() { 0 } else { Nanos::MAX }).into(),
            executor,
            pool,
            mix: Mix::new(request),
            workers: Workers::start(load, executor)?,
            barrier: Barrier::new(clients),
            instance: request.instance,
            yields: executor.style() == Style::Tasks && clients >= or_cores(load.threads),
            seed: request.seed,
            phase: AtomicU8::new(Phase::WarmUp as u8),
            begun: SetOnce::new(),
            window: OnceLock::new(),
            scenario,
        })
    }

    /// Lets the clients go.
    pub fn begin(&self) {
        self.begun.set(()).expect("a trial begins once");
    }

    pub(super) async fn until_begun(&self) {
        self.begun.wait().await;
    }

    pub fn enter(&self, phase: Phase) {
        self.phase.store(phase as u8, Ordering::Release);
    }

    /// Enters the timed phase.
    pub fn time(&self, window: Window) {
        self.window.set(window).expect("a trial has one timed pass");
        self.enter(Phase::Timed);
    }

    #[inline]
    pub(super) fn phase(&self) -> Phase {
        match self.phase.load(Ordering::Acquire) {
            0 => Phase::WarmUp,
            1 => Phase::Count,
            2 => Phase::Timed,
            _ => Phase::Stop,
        }
    }

    #[inline]
    pub fn window(&self) -> Window {
        *self.window.get().expect("the window is set before the timed phase")
    }

    /// How many values were taken from the busiest sequence, with room for requests under way.
    pub fn sequence_used(&self) -> u64 {
        let under_way = self.records.clients.len() as u64 * u64::from(self.scenario.load.instances);
        self.mix.sequence_used().map_or(0, |taken| taken + under_way)
    }

    /// Every pool of a round gets the same seed, and so the same requests.
    pub(super) fn rng(&self, client: usize) -> SmallRng {
        SmallRng::seed_from_u64(self.seed ^ (u64::from(self.instance) << 32 | client as u64))
    }

    pub(super) async fn sleep(&self, duration: Duration) {
        if !duration.is_zero() {
            delay::sleep_until(self.executor.style(), std::time::Instant::now() + duration).await;
        }
    }

    pub(super) async fn sleep_until(&self, time: Nanos) {
        // The timer's clock may run a little ahead of ours.
        while self.clock.now() < time {
            delay::sleep_until(self.executor.style(), self.clock.instant(time)).await;
        }
    }

    /// Sleeps on a thread that is no client.
    pub fn block_until(&self, time: Nanos) {
        while self.clock.now() < time {
            delay::block_until(self.clock.instant(time));
        }
    }
}
