//! A trial's clock, and the part of its time that is measured.

use std::time::{Duration, Instant};

/// Nanoseconds since the trial's clock was made.
pub(crate) type Nanos = u64;

/// Reads the processor's counter, which costs less than half of `Instant::now`.
pub(crate) struct Clock {
    source: quanta::Clock,
    origin: u64,
}

impl Clock {
    pub fn new() -> Self {
        let source = quanta::Clock::new();
        Self { origin: source.raw(), source }
    }

    #[inline]
    pub fn now(&self) -> Nanos {
        self.source.delta_as_nanos(self.origin, self.source.raw())
    }

    /// Converted afresh each time, so that drift between the two clocks never adds up.
    pub fn instant(&self, time: Nanos) -> Instant {
        Instant::now() + Duration::from_nanos(time.saturating_sub(self.now()))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub opens: Nanos,
    pub closes: Nanos,
}

impl Window {
    #[inline]
    pub fn contains(self, time: Nanos) -> bool {
        (self.opens..self.closes).contains(&time)
    }

    /// What to add to the count of successes in the window for work that crosses one of its edges.
    /// Without it, slow requests that end together would count all or not at all.
    #[inline]
    pub fn edge_correction(self, from: Nanos, ended: Nanos) -> f64 {
        let crosses = |edge: Nanos| from < edge && edge <= ended;
        if !crosses(self.opens) && !crosses(self.closes) {
            return 0.0;
        }
        let inside = (ended.min(self.closes) - from.max(self.opens)) as f64 / (ended - from) as f64;
        inside - f64::from(self.contains(ended))
    }

    /// Whether a wait belongs in the histograms.
    ///
    /// Those that start in the window are an unbiased sample, however late they end. Those from
    /// the warm-up join them if they fail in the window or outlast it, so that none can hide.
    #[inline]
    pub fn samples(self, started: Nanos, ended: Nanos, failed: bool) -> bool {
        let must_end_after = if failed { self.opens } else { self.closes };
        started < self.closes && (started >= self.opens || ended >= must_end_after)
    }
}
