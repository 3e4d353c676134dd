//! Decides how many connects to start. It reads no clock and does no I/O.

use std::time::Duration;

use tokio::time::Instant;

/// A shortfall must last this long to earn more connects at once. A shorter spike is served sooner
/// by the connections that are already open.
const STEP: Duration = Duration::from_millis(50);
/// Each step multiplies the connects allowed at once by this.
const RAMP: usize = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(10);
/// The longest back-off while callers wait. They would feel all of it once the server is back.
const URGENT_BACKOFF: Duration = Duration::from_millis(100);
/// No connect is taken for hung sooner than this.
const LEAST_PATIENCE: Duration = Duration::from_millis(250);

pub(crate) struct Demand {
    pub callers: usize,
    /// The spare connections that the minimum lacks.
    pub spares: usize,
    /// How far the pool as a whole is below its minimum. That much is opened with no ramp.
    pub below_minimum: usize,
    pub room: usize,
}

pub(crate) struct Growth {
    max_backoff: Duration,
    short_since: Option<Instant>,
    /// How long a connect may take before another is started beside it.
    patience: Duration,
    backoff: Option<Backoff>,
    /// The back-off that the last success ended, should that connection die young.
    lifted: Option<Backoff>,
}

struct Backoff {
    failed_at: Instant,
    pause: Duration,
    /// The share of the pause to wait, which keeps a server's clients from retrying in step.
    jitter: f64,
}

impl Backoff {
    fn retry_at(&self, demand: &Demand) -> Instant {
        let pause = if demand.callers > 0 { self.pause.min(URGENT_BACKOFF) } else { self.pause };
        self.failed_at + pause.mul_f64(self.jitter)
    }
}

impl Growth {
    pub fn new(max_backoff: Duration) -> Self {
        Self {
            max_backoff,
            short_since: None,
            patience: LEAST_PATIENCE,
            backoff: None,
            lifted: None,
        }
    }

    /// How many connects to start, and when to ask again. `pending` gives the start of each connect
    /// under way, oldest first.
    pub fn plan(
        &mut self,
        now: Instant,
        demand: &Demand,
        pending: impl Iterator<Item = Instant>,
    ) -> (usize, Option<Instant>) {
        let shortfall = demand.callers + demand.spares;
        if shortfall == 0 || demand.room == 0 {
            self.short_since = None;
            return (0, None);
        }
        let lasted = now - *self.short_since.get_or_insert(now);
        let at_once = match self.backoff.as_ref().map(|backoff| backoff.retry_at(demand)) {
            Some(retry_at) if now < retry_at => return (0, Some(retry_at)),
            Some(_) => 1,
            None => {
                RAMP.saturating_pow(lasted.div_duration_f32(STEP) as u32).max(demand.below_minimum)
            }
        };
        let wanted = at_once.min(shortfall);
        // Only a caller is worth a second connect beside one that seems hung.
        let expected =
            if demand.callers > 0 { self.still_expected(now, pending) } else { pending.count() };
        let missing = wanted.saturating_sub(expected);
        (missing.min(demand.room), Some(now + STEP))
    }

    /// Leaves out the connects that seem hung. Patience doubles with each, so that a server which
    /// is merely slow draws few extra.
    fn still_expected(&self, now: Instant, pending: impl Iterator<Item = Instant>) -> usize {
        let mut patience = self.patience;
        let hung = |started: &Instant| {
            let hung = now - *started >= patience;
            patience = patience.saturating_mul(2);
            hung
        };
        pending.skip_while(hung).count()
    }

    pub fn succeeded(&mut self, took: Duration) {
        self.lifted = self.backoff.take().or(self.lifted.take());
        self.patience = LEAST_PATIENCE.max(took * 2);
    }

    /// Takes up the last back-off again, unless that was so long ago as to be another outage.
    pub fn died_young(&mut self, now: Instant) {
        if self.backoff.is_none() {
            let recent = |old: &Backoff| now - old.failed_at < old.pause + self.patience;
            self.backoff = self.lifted.take().filter(recent);
            self.failed(now, now);
        }
    }

    pub fn failed(&mut self, started: Instant, now: Instant) {
        let pause = match &self.backoff {
            // Connects that were under way together count as one failure.
            Some(backoff) if started < backoff.failed_at => return,
            Some(backoff) => backoff.pause * 2,
            None => FIRST_BACKOFF,
        };
        let pause = pause.min(self.max_backoff);
        self.backoff = Some(Backoff { failed_at: now, pause, jitter: 0.5 + fastrand::f64() / 2.0 });
    }
}
