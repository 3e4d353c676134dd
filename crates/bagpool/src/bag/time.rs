//! The queue's own measure of time: half the size of an `Instant`, and quicker to compare.

use std::time::Duration;

use tokio::time::Instant;

use crate::clock::FOREVER;

/// When a caller began to wait, and for how long from then others may overtake it.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub at: Instant,
    pub overtaking_limit: Duration,
}

impl Arrival {
    pub fn now(overtaking_limit: Duration) -> Self {
        Self { at: Instant::now(), overtaking_limit }
    }
}

/// Nanoseconds since an [`Epoch`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(u64);

impl Moment {
    pub const NEVER: Self = Self(u64::MAX);

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0 + duration.min(FOREVER).as_nanos() as u64)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Epoch(pub Instant);

impl Epoch {
    pub fn moment(self, instant: Instant) -> Moment {
        Moment(0).plus(instant - self.0)
    }

    pub fn instant(self, moment: Moment) -> Instant {
        self.0 + Duration::from_nanos(moment.0)
    }
}
