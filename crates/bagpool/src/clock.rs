//! The pool's clocks: an exact one for waits, and one that is cheap enough for the fast path.
//!
//! On Linux the cheap one is the kernel's own tick, a few milliseconds coarse. No thread or task of ours keeps
//! it going, so it costs nothing at rest and is right however busy the runtime is.

use std::ops::Add;
use std::time::Duration;

use tokio::time::Instant;

/// The exact clock.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Clock {
    Real,
    /// That of a current-thread runtime, which a test may pause and which runs only in `block_on`.
    Runtime,
}

impl Clock {
    #[inline]
    pub fn now(self) -> Instant {
        match self {
            Self::Real => std::time::Instant::now().into(),
            Self::Runtime => Instant::now(),
        }
    }

    /// tokio does not say, so this looks whether it stands still while the real one moves.
    pub fn is_paused(self) -> bool {
        let (before, real) = (self.now(), Self::Real.now());
        while Self::Real.now() == real {}
        self.now() == before
    }
}

/// A moment on the coarse clock, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tick(u64);

/// A length of time, converted once so that adding it to a [`Tick`] is one instruction.
#[derive(Clone, Copy)]
pub(crate) struct Ticks(u64);

/// The length of a limit that is switched off. Unlike [`Duration::MAX`], any clock can add it.
pub const FOREVER: Duration = Duration::from_hours(30 * 365 * 24);

impl Tick {
    #[cfg(target_os = "linux")]
    #[inline]
    pub fn now() -> Self {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::MonotonicCoarse);
        Self(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn now() -> Self {
        use std::{sync::LazyLock, time::Instant};
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        Self(START.elapsed().as_nanos() as u64)
    }

    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}

impl From<Duration> for Ticks {
    fn from(duration: Duration) -> Self {
        Self(duration.min(FOREVER).as_nanos() as u64)
    }
}

impl Add<Ticks> for Tick {
    type Output = Self;

    #[inline]
    fn add(self, span: Ticks) -> Self {
        Self(self.0 + span.0)
    }
}
