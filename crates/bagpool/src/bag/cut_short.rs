//! Sees from their times that loans are being ended by their borrowers' deadlines.
//!
//! Such loans all end at the same time after their borrowers arrived. So do those of a fixed set of
//! clients with like requests, which is why one of two further signs is needed.

use std::collections::VecDeque;
use std::time::Duration;

use super::time::Moment;

/// Callers' timers are this exact.
pub(super) const TIMER_ERROR: Duration = Duration::from_millis(3);
/// Enough that chance hardly ever gives that pattern.
const LATEST: usize = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct LoanTimes {
    pub wait: Duration,
    pub hold: Duration,
}

impl LoanTimes {
    pub fn total(&self) -> Duration {
        self.wait + self.hold
    }
}

/// The loans since the queue formed.
#[derive(Default)]
pub(super) struct RecentLoans {
    latest: VecDeque<LoanTimes>,
    sum_of_earlier: LoanTimes,
    earlier: u64,
    last_return: Option<Moment>,
}

impl RecentLoans {
    /// Adds a loan. Once it says yes, it starts afresh.
    pub fn seem_cut_short(&mut self, now: Moment, loan: LoanTimes) -> bool {
        if self.last_return.is_some_and(|last| now.since(last) > loan.total()) {
            *self = Self::default();
        }
        self.last_return = Some(now);
        self.latest.push_back(loan);
        let is_full = self.latest.len() > LATEST;
        let Some(oldest) = self.latest.pop_front_if(|_| is_full) else { return false };
        self.sum_of_earlier.wait += oldest.wait;
        self.sum_of_earlier.hold += oldest.hold;
        self.earlier += 1;
        let (_, spread) = self.range(LoanTimes::total);
        let seem_so = self.holds_make_up_for_waits(spread)
            || (spread <= TIMER_ERROR && self.holds_shrank_as_waits_grew());
        if seem_so {
            *self = Self::default();
        }
        seem_so
    }

    /// A hold does not normally depend on the wait before it, so that their total varies at least
    /// as much as the wait. This shows when arrivals are random.
    fn holds_make_up_for_waits(&self, spread_of_totals: Duration) -> bool {
        let (shortest, spread) = self.range(|loan| loan.wait);
        // A stall adds one amount to some waits and to the other loans' holds, with none between.
        let middle = shortest + spread / 4..shortest + spread * 3 / 4;
        spread >= TIMER_ERROR.max(spread_of_totals * 4)
            && self.latest.iter().filter(|loan| middle.contains(&loan.wait)).count() >= 2
    }

    /// Shorter holds normally make the waits shorter too. This shows when arrivals are even.
    fn holds_shrank_as_waits_grew(&self) -> bool {
        let times_mean = |sum: Duration, factor: f64| sum.mul_f64(factor / self.earlier as f64);
        let long_wait = times_mean(self.sum_of_earlier.wait, 1.2);
        let short_hold = times_mean(self.sum_of_earlier.hold, 0.9);
        self.latest.iter().all(|loan| loan.wait > long_wait && loan.hold < short_hold)
    }

    /// The least of the latest, and how far above it the greatest is.
    fn range(&self, time: fn(&LoanTimes) -> Duration) -> (Duration, Duration) {
        let times = || self.latest.iter().map(time);
        let least = times().min().unwrap_or_default();
        (least, times().max().unwrap_or_default() - least)
    }
}
