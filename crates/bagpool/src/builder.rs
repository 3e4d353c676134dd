//! Sets up a pool and starts its keeper.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use tokio::runtime::{self, Handle, RuntimeFlavor};

use crate::clock::{Clock, FOREVER};
use crate::error::BuildError;
use crate::keeper::Keeper;
use crate::ledger::Size;
use crate::manager::Manager;
use crate::observer::Observer;
use crate::pool::Pool;
use crate::settings::{Settings, Validate, WaitOrder};
use crate::shared::Shared;

/// Sets up a [`Pool`]. Where a setting takes an `Option`, `None` switches it off.
#[must_use]
pub struct Builder<M> {
    manager: M,
    size: Size,
    settings: Settings,
    /// The builder never calls it.
    observer: AssertUnwindSafe<Option<Box<dyn Observer>>>,
}

impl<M: Manager> Builder<M> {
    pub(crate) fn new(manager: M) -> Self {
        let size = Size { max: 10, min_idle: 0 };
        let settings = Settings::default();
        Self { manager, size, settings, observer: AssertUnwindSafe(None) }
    }

    /// The most connections, counting those being opened or closed. Default: 10.
    pub fn max_size(mut self, max_size: usize) -> Self {
        self.size.max = max_size;
        self
    }

    /// How many connections to open at the start, and to keep spare within the maximum. Default: 0.
    pub fn min_idle(mut self, min_idle: usize) -> Self {
        self.size.min_idle = min_idle;
        self
    }

    /// The longest that a caller waits, validation included. Default: 30 s.
    pub fn acquire_timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self {
        self.settings.acquire_timeout = or_forever(timeout);
        self
    }

    /// The most callers that may wait for a connection to be returned. The next one fails at once.
    /// One more may wait for each connection that is not yet open. Default: no limit.
    pub fn max_waiting(mut self, callers: impl Into<Option<usize>>) -> Self {
        self.settings.max_waiting = callers.into();
        self
    }

    /// Which waiter is served next. Default: [`WaitOrder::Adaptive`].
    pub fn wait_order(mut self, order: WaitOrder) -> Self {
        self.settings.wait_order = order;
        self
    }

    /// The longest that one connect, reset or disconnect may take. Default: 10 s.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.settings.connect_timeout = or_forever(timeout);
        self
    }

    /// The longest pause between connects while they fail. It is at most 100 ms while callers
    /// wait. Default: 1 s.
    pub fn max_backoff(mut self, pause: Duration) -> Self {
        self.settings.max_backoff = or_forever(pause);
        self
    }

    /// When to validate a connection before lending it. Default: after 500 ms idle.
    pub fn validate(mut self, when: Validate) -> Self {
        self.settings.validate = when;
        self
    }

    /// How long a validation may take before the connection counts as dead.
    /// Default: a quarter of the acquire timeout, but from 250 ms to 5 s.
    pub fn validate_timeout(mut self, timeout: Duration) -> Self {
        self.settings.validate_timeout = Some(or_forever(timeout));
        self
    }

    /// Closes connections beyond `min_idle` that were not lent for this long. Default: 10 minutes.
    pub fn idle_timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self {
        self.settings.idle_timeout = or_forever(timeout);
        self
    }

    /// Validates each connection this often, in the background, whether it is used or not.
    /// Default: 2 minutes.
    pub fn keepalive(mut self, interval: impl Into<Option<Duration>>) -> Self {
        self.settings.keepalive = or_forever(interval);
        self
    }

    /// Retires each connection at a random 75% to 100% of this age, or when it is next returned
    /// after that. Default: 30 minutes.
    pub fn max_lifetime(mut self, lifetime: impl Into<Option<Duration>>) -> Self {
        self.settings.max_lifetime = or_forever(lifetime);
        self
    }

    /// Logs a warning, with the borrower's file and line, when a loan lasts this long.
    /// Default: 1 minute.
    pub fn leak_threshold(mut self, threshold: impl Into<Option<Duration>>) -> Self {
        self.settings.leak_threshold = or_forever(threshold);
        self
    }

    /// For how long a waiter may lose returned connections to callers that are already running.
    /// Zero serves strictly in order, under overload too. [`Duration::MAX`] allows any barging.
    /// Default: 100 µs for a task and 1 ms for a thread.
    pub fn overtaking_limit(mut self, limit: Duration) -> Self {
        self.settings.task_overtaking = limit;
        self.settings.thread_overtaking = limit;
        self
    }

    /// Whether a thread prefers the connection that it returned last and, within the overtaking
    /// limit, the tasks that queued on it. Default: it does.
    pub fn affinity(mut self, enabled: bool) -> Self {
        self.settings.affinity = enabled;
        self
    }

    /// The `pool` field of this pool's tracing events. Default: `bagpool`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.settings.name = name.into();
        self
    }

    /// Times every wait and loan, for histograms. Default: none, and nothing is timed.
    pub fn observer(mut self, observer: impl Observer) -> Self {
        *self.observer = Some(Box::new(observer));
        self
    }

    /// Builds a pool that connects and keeps time on the current tokio runtime, and closes when
    /// that shuts down. Warm-up starts in the background: see [`Pool::ready`].
    ///
    /// # Panics
    ///
    /// If the runtime was built without timers.
    pub fn build(self) -> Result<Pool<M>, BuildError> {
        self.check()?;
        let runtime = Handle::try_current().map_err(|_| BuildError::NoRuntime)?;
        // Panic here, for the caller to see, rather than in the background.
        drop(tokio::time::sleep(Duration::ZERO));
        let has_workers = runtime.runtime_flavor() != RuntimeFlavor::CurrentThread;
        let clock = if has_workers { Clock::Real } else { Clock::Runtime };
        let shared = self.share(runtime.clone(), clock);
        runtime.spawn(Keeper::new(&shared).run());
        Ok(Pool::new(shared))
    }

    /// Builds a pool with a background thread of its own, for a program that has no runtime or
    /// several, as tests do. Tasks can use it too. The thread ends when the pool and its last
    /// connection have closed.
    pub fn build_blocking(self) -> Result<Pool<M>, BuildError> {
        self.check()?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let shared = self.share(runtime.handle().clone(), Clock::Real);
        let keeper = Keeper::new(&shared);
        thread::Builder::new()
            .name("bagpool".into())
            .spawn(move || runtime.block_on(keeper.run()))?;
        Ok(Pool::new(shared))
    }

    fn share(mut self, runtime: Handle, clock: Clock) -> Arc<Shared<M>> {
        if self.settings.task_overtaking.is_zero() {
            self.settings.wait_order = WaitOrder::Arrival;
        }
        Shared::new(self.manager, self.size, self.settings, self.observer.0, runtime, clock)
    }

    fn check(&self) -> Result<(), BuildError> {
        let settings = &self.settings;
        let durations = [
            ("connect_timeout", settings.connect_timeout),
            ("max_backoff", settings.max_backoff),
            ("validate_timeout", settings.validate_timeout()),
            ("idle_timeout", settings.idle_timeout),
            ("keepalive", settings.keepalive),
            ("max_lifetime", settings.max_lifetime),
            ("leak_threshold", settings.leak_threshold),
        ];
        match durations.iter().find(|(_, duration)| duration.is_zero()) {
            Some((setting, _)) => Err(BuildError::Zero(setting)),
            None => self.size.check(),
        }
    }
}

fn or_forever(duration: impl Into<Option<Duration>>) -> Duration {
    duration.into().map_or(FOREVER, |d| d.min(FOREVER))
}
