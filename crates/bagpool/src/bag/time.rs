//! The queue's own measure of time: half the size of an `Instant`, and quicker to compare.

use std::time::Duration;

use tokio::time::Instant;

use crate::clock::{Clock, FOREVER};

/// When a caller began to wait, and for how long from then others may overtake it.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub at: Instant,
    pub overtaking_limit: Duration,
    /// The queue's timer leaves it alone.
    pub has_own_timer: bool,
}

/// Nanoseconds since an [`Epoch`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(u64);

impl Moment {
    pub const NEVER: Self = Self(u64::MAX);

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0 + duration.min(FOREVER).as_nanos() as u64)
    }

    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(duration.as_nanos() as u64))
    }

    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Epoch {
    pub start: Instant,
    clock: Clock,
}

impl Epoch {
    pub fn new(clock: Clock) -> Self {
        Self { start: clock.now(), clock }
    }

    pub fn now(self) -> Moment {
        self.moment(self.clock.now())
    }

    pub fn moment(self, instant: Instant) -> Moment {
        Moment(0).plus(instant - self.start)
    }

    pub fn instant(self, moment: Moment) -> Instant {
        self.start + Duration::from_nanos(moment.0)
    }
}
