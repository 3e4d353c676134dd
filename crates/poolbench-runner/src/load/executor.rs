//! The difference between clients that are tasks and clients that are threads.

use std::io;
use std::num::NonZero;
use std::thread;

use crossbeam_channel::Receiver;
use futures_util::future::BoxFuture;
use poolbench_spec::{Scenario, Style};
use tokio::runtime::Runtime;

/// Small enough for ten thousand threads, and ample for a driver with TLS.
const STACK_BYTES: usize = 1 << 20;

pub(crate) type Work = BoxFuture<'static, ()>;

pub(crate) enum Executor {
    Tasks(Runtime),
    Threads,
}

impl Executor {
    pub fn new(style: Style, scenario: &Scenario) -> io::Result<Self> {
        if style == Style::Threads {
            return Ok(Self::Threads);
        }
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder.worker_threads(or_cores(scenario.load.threads)).enable_time();
        // With I/O enabled a yield makes a system call, which would dwarf a fast pool.
        if !scenario.counts_without_clock() {
            builder.enable_io();
        }
        builder.build().map(Self::Tasks)
    }

    pub fn style(&self) -> Style {
        match self {
            Self::Tasks(_) => Style::Tasks,
            Self::Threads => Style::Threads,
        }
    }

    /// Runs a client or a branch: as a task, or on a new thread.
    pub fn spawn(&self, work: Work) -> io::Result<()> {
        match self {
            Self::Tasks(runtime) => {
                runtime.spawn(work);
                Ok(())
            }
            Self::Threads => spawn_thread(|| pollster::block_on(work)),
        }
    }

    /// Starts a fixed set of threads, which each run one piece of `queued` work at a time.
    pub fn spawn_workers(&'static self, count: usize, queued: &Receiver<Work>) -> io::Result<()> {
        (0..count).try_for_each(|_| {
            let queued = queued.clone();
            spawn_thread(move || queued.iter().for_each(|work| self.block_on(work)))
        })
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        match self {
            Self::Tasks(runtime) => runtime.block_on(work),
            Self::Threads => pollster::block_on(work),
        }
    }

    #[inline]
    pub async fn yield_now(&self) {
        match self {
            Self::Tasks(_) => tokio::task::yield_now().await,
            Self::Threads => thread::yield_now(),
        }
    }
}

pub(super) fn spawn_thread(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(drop)
}

pub(super) fn or_cores(threads: Option<u32>) -> usize {
    let cores = || thread::available_parallelism().map_or(1, NonZero::get);
    threads.map_or_else(cores, |threads| threads as usize)
}
