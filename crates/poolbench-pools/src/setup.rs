//! What adapters share when they apply settings and report them.

use std::time::{Duration, Instant};

use poolbench_runner::{AcquireError, Settings};
use poolbench_spec::{NativeKind, PoolSettings, Span};
use tokio::time::error::Elapsed;

pub trait Builder: Sized {
    /// Applies a setting if it was given, and otherwise leaves the builder as shipped.
    fn given<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<T> Builder for T {}

pub fn choice(choices: &[&str]) -> NativeKind {
    NativeKind::Choice(choices.iter().map(|&choice| choice.into()).collect())
}

/// The type of a native setting that says which idle connection is lent next.
pub fn idle_order_kind() -> NativeKind {
    choice(&["fifo", "lifo"])
}

pub fn idle_order<T>(settings: &mut Settings, key: &str, fifo: T, lifo: T) -> Option<T> {
    settings.native::<String>(key).map(|order| if order == "lifo" { lifo } else { fifo })
}

/// The pool's own switch for pinging on every borrow wins over `validate`.
pub fn pings_always(settings: &mut Settings, native_key: &str) -> Option<bool> {
    let common = settings.validate_always();
    settings.native(native_key).or(common)
}

/// For a pool that ships with no size.
pub fn required_size(settings: &mut Settings) -> usize {
    let size = settings.max_size().unwrap_or(PoolSettings::EQUAL_MAX_SIZE);
    settings.note("max_size", size);
    size as usize
}

/// Lets an async block carry `#[inline(always)]`, which only an argument may. On an `async fn` the
/// attribute does not reach the body, and the adapter's own call would slow a fast pool by a tenth.
#[inline(always)]
pub fn inlined<F: Future>(future: F) -> F {
    future
}

/// For [`with_timeout`].
pub fn outer_timeout(settings: &mut Settings) -> Option<Duration> {
    let timeout = settings.acquire_timeout();
    note_duration(settings, "acquire_timeout", timeout);
    timeout
}

/// Awaits `$get` under the runtime's timeout, as the manuals of pools with none of their own show.
/// It is a macro because a future that is passed to a function is copied, at a cost that shows.
macro_rules! with_timeout {
    ($timeout:expr, $get:expr) => {
        match $timeout {
            None => $get.await,
            Some(timeout) => match tokio::time::timeout(timeout, $get).await {
                Ok(got) => got,
                Err(elapsed) => return Err($crate::setup::timed_out(elapsed)),
            },
        }
    };
}
pub(crate) use with_timeout;

#[cold]
pub fn timed_out(elapsed: Elapsed) -> AcquireError {
    AcquireError::Timeout(elapsed.to_string())
}

/// Waits for as long as a pool is opening its minimum. Pools' own ways to wait give up at the
/// acquire timeout, which a large pool outlasts, or borrow a connection and so open one more.
pub fn wait_for_fill(minimum: usize, idle: impl Fn() -> usize) {
    /// What stops the fill will show again in the window, where it is counted.
    const STALLED: Duration = Duration::from_secs(3);
    let (mut most, mut grew) = (idle(), Instant::now());
    while most < minimum && grew.elapsed() < STALLED {
        std::thread::sleep(Duration::from_millis(1));
        if idle() > most {
            (most, grew) = (idle(), Instant::now());
        }
    }
}

pub fn note_duration(settings: &mut Settings, key: &str, duration: Option<Duration>) {
    settings.note(key, duration.map_or("never".into(), |duration| Span(duration).to_string()));
}

/// The common settings, as a built pool tells them.
pub struct Effective {
    pub max_size: u32,
    pub min_idle: u32,
    pub acquire_timeout: Duration,
    pub pings_always: bool,
    pub idle_timeout: Option<Duration>,
    pub max_lifetime: Option<Duration>,
}

impl Effective {
    pub fn note(self, settings: &mut Settings) {
        settings.note("max_size", self.max_size);
        settings.note("min_idle", self.min_idle);
        note_duration(settings, "acquire_timeout", Some(self.acquire_timeout));
        settings.note("validate", if self.pings_always { "always" } else { "never" });
        note_duration(settings, "idle_timeout", self.idle_timeout);
        note_duration(settings, "max_lifetime", self.max_lifetime);
    }
}
