//! Decides whether waiters are served in arrival order or newest first. It reads no clock.
//!
//! | State | Serves | Until |
//! |---|---|---|
//! | Calm | the oldest | the oldest give up |
//! | Overloaded | the newest | the queue drains, nobody gives up any more, or a trial is due |
//! | Recovering | the oldest | the first sign of overload, or time has passed and it is calm |
//!
//! The trials are for a fixed set of clients. Served newest first, a few of them keep all the
//! connections and the rest keep giving up, even if arrival order would serve everybody in time.

use std::mem;
use std::time::Duration;

use super::cut_short::{LoanTimes, RecentLoans, TIMER_ERROR};
use super::time::Moment;

/// A caller who left sooner than this was only looking.
const LEAST_PATIENCE: Duration = Duration::from_millis(1);
/// How many waiters must be served to outweigh one who gave up.
const GIVE_UP_WEIGHT: u32 = 8;
/// It takes three who give up close together.
const OVERLOAD_WEIGHT: u32 = 2 * GIVE_UP_WEIGHT + 1;
/// The rate of service is measured over this long, to tell whether a trial could succeed.
const RATE_PERIOD: Duration = Duration::from_millis(250);
/// What an overload taught is trusted for this many times the callers' patience.
const MEMORY: u32 = 16;
/// With each failed trial, up to this many, the next comes later and is given up less readily.
const MOST_DOUBLINGS: u32 = 3;

/// The queue at the moment of a release.
pub(super) struct Backlog {
    pub waiting: usize,
    pub oldest: Moment,
}

/// Whom a release serves.
pub(super) enum Next {
    Oldest,
    /// The oldest of those who arrived at this time or later, or else the newest.
    OldestSince(Moment),
}

const NEWEST: Next = Next::OldestSince(Moment::NEVER);

/// How long callers wait before they give up.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub time: Duration,
    /// The caller's own deadline, unlike the pool's timeout, may go on running during the loan.
    pub covers_hold: bool,
}

pub(super) struct Overload {
    state: State,
    episode: Episode,
    last_give_up: Moment,
    recent_loans: Box<RecentLoans>,
}

enum State {
    Calm {
        give_ups: u32,
    },
    Overloaded {
        until: Moment,
        /// Until somebody gives up, it is only suspected.
        confirmed: bool,
        next_trial: Moment,
        /// When the count began, and how many were served since.
        served: Option<(Moment, usize)>,
    },
    Recovering {
        since: Moment,
        /// In a trial, the length of queue that ends it.
        trial_limit: Option<usize>,
    },
}

/// What has been learnt since the pool was last calm.
struct Episode {
    began: Moment,
    patience: Patience,
    mean_hold: Duration,
    failed_trials: u32,
}

impl Episode {
    fn new(began: Moment, patience: Patience) -> Self {
        Self { began, patience, mean_hold: Duration::ZERO, failed_trials: 0 }
    }

    /// The longest wait that leaves a caller time for its work.
    fn useful_wait(&self) -> Duration {
        let Patience { time, covers_hold } = self.patience;
        time.saturating_sub(if covers_hold { self.mean_hold } else { Duration::ZERO })
    }

    /// The longest wait at which arrival order is kept. That the deadline covers the loan is a
    /// guess, which must not rule that order out for ever.
    fn bearable_wait(&self, now: Moment) -> Duration {
        let is_recent = now.since(self.began) < self.patience.time * MEMORY;
        if is_recent { self.useful_wait() } else { self.patience.time }
    }
}

impl Overload {
    pub fn new() -> Self {
        let patience = Patience { time: Duration::ZERO, covers_hold: false };
        Self {
            state: State::Calm { give_ups: 0 },
            episode: Episode::new(Moment::NEVER, patience),
            last_give_up: Moment::NEVER,
            recent_loans: Box::default(),
        }
    }

    /// Whether a release need not call `next`.
    pub fn is_quiet(&self) -> bool {
        matches!(self.state, State::Calm { give_ups: 0 })
    }

    /// A caller who arrived `at` has left the queue, in which the oldest had arrived at `oldest`.
    pub fn note_give_up(&mut self, now: Moment, at: Moment, oldest: Moment, covers_hold: bool) {
        let patience = Patience { time: now.since(at), covers_hold };
        // One who is less patient than those ahead says nothing about them.
        if patience.time < LEAST_PATIENCE.max(now.since(oldest) * 3 / 4) {
            return;
        }
        self.expire(now);
        let is_alone = now.since(mem::replace(&mut self.last_give_up, now)) > patience.time * 2;
        match &mut self.state {
            State::Calm { give_ups } => {
                *give_ups = GIVE_UP_WEIGHT + if is_alone { 0 } else { *give_ups };
                if *give_ups >= OVERLOAD_WEIGHT {
                    self.episode = Episode::new(now, patience);
                    self.begin(now, patience.time, true);
                }
            }
            State::Overloaded { until, confirmed, .. } => {
                (*until, *confirmed) = (now.plus(patience.time), true);
                self.episode.patience = patience;
            }
            // It was left behind before the trial.
            State::Recovering { since, trial_limit: Some(_) } if at < *since => {}
            State::Recovering { .. } => {
                self.episode.patience = patience;
                self.begin(now, patience.time, true);
            }
        }
    }

    /// Deadlines can all fall during the loans, so that nobody leaves the queue and yet nobody
    /// finishes. If it looks so, the oldest are passed over just long enough to see them leave.
    pub fn note_return(&mut self, now: Moment, wait: Duration, hold: Duration) {
        if !self.recent_loans.seem_cut_short(now, LoanTimes { wait, hold }) {
            return;
        }
        self.expire(now);
        match self.state {
            State::Overloaded { .. } => return,
            State::Recovering { .. } => {}
            State::Calm { .. } => {
                self.episode = Episode::new(now, Patience { time: wait + hold, covers_hold: true });
            }
        }
        self.begin(now, hold * 3 / 2 + TIMER_ERROR, false);
    }

    /// Asked at each release. `connections` counts them, which takes a scan.
    pub fn next(
        &mut self,
        now: Moment,
        backlog: &Backlog,
        connections: impl FnOnce() -> usize,
    ) -> Next {
        self.expire(now);
        match &mut self.state {
            State::Calm { give_ups } => *give_ups = give_ups.saturating_sub(1),
            State::Overloaded { .. } if backlog.waiting == 0 => self.end(now),
            State::Overloaded { served, .. } => {
                let (from, count) = served.get_or_insert((now, 0));
                *count += 1;
                let (period, count) = (now.since(*from), *count);
                if period >= RATE_PERIOD {
                    *served = Some((now, 0));
                    self.consider_trial(now, period.div_f64(count as f64), backlog, connections());
                }
            }
            State::Recovering { since, trial_limit } => {
                let patience = self.episode.patience.time;
                let too_long = self.episode.bearable_wait(now).max(patience / 2);
                let is_late = backlog.oldest >= *since && now.since(backlog.oldest) >= too_long;
                if is_late || trial_limit.is_some_and(|limit| backlog.waiting > limit) {
                    self.begin(now, patience, true);
                }
            }
        }
        match self.state {
            State::Overloaded { .. } => NEWEST,
            // Those who were left behind for too long would only waste a connection.
            State::Recovering { since, trial_limit: Some(_) }
                if now.since(since) < self.episode.patience.time =>
            {
                Next::OldestSince(now.minus(self.episode.useful_wait()).min(since))
            }
            _ => Next::Oldest,
        }
    }

    fn consider_trial(
        &mut self,
        now: Moment,
        between_releases: Duration,
        backlog: &Backlog,
        connections: usize,
    ) {
        let episode = &mut self.episode;
        episode.mean_hold = between_releases.mul_f64(connections as f64);
        let wait_in_order = between_releases.mul_f64(backlog.waiting as f64);
        let is_due =
            matches!(self.state, State::Overloaded { next_trial, .. } if now >= next_trial);
        // A trial in vain costs little, and one that is missed starves clients.
        if is_due && wait_in_order < episode.bearable_wait(now) * 9 / 8 {
            // Under overload the queue now grows. That of a fixed set of clients does not.
            let growth = (backlog.waiting << episode.failed_trials) / 4;
            let trial_limit = Some(backlog.waiting + growth.max(2));
            self.state = State::Recovering { since: now, trial_limit };
        }
    }

    fn begin(&mut self, now: Moment, lasts: Duration, confirmed: bool) {
        let mut pause = Duration::ZERO;
        if let State::Recovering { since, trial_limit: Some(_) } = self.state {
            let failed = (self.episode.failed_trials + 1).min(MOST_DOUBLINGS);
            self.episode.failed_trials = failed;
            let took = now.since(since).min(self.episode.patience.time * 4);
            pause = RATE_PERIOD.max(took * 4) * (1 << failed);
        }
        let (until, next_trial) = (now.plus(lasts), now.plus(pause));
        self.state = State::Overloaded { until, confirmed, next_trial, served: None };
    }

    fn end(&mut self, now: Moment) {
        self.state = match self.state {
            State::Overloaded { confirmed: true, .. } => {
                State::Recovering { since: now, trial_limit: None }
            }
            _ => State::Calm { give_ups: 0 },
        };
    }

    fn expire(&mut self, now: Moment) {
        if let State::Overloaded { until, .. } = self.state
            && now >= until
        {
            self.end(until);
        }
        if let State::Recovering { since, .. } = self.state
            && now.since(since) >= self.episode.patience.time * MEMORY
        {
            self.end(now);
        }
    }

    /// Overloaded until the queue drains.
    #[cfg(all(test, bagpool_loom))]
    pub fn force(&mut self, now: Moment) {
        let patience = Patience { time: Duration::from_hours(1), covers_hold: false };
        self.episode = Episode::new(now, patience);
        let (until, next_trial) = (Moment::NEVER, Moment::NEVER);
        self.state = State::Overloaded { until, confirmed: true, next_trial, served: None };
    }
}
