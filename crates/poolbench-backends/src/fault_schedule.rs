//! What the faults of a scenario mean, for sim and the proxy alike. It reads no clock.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use poolbench_spec::{Fault, FaultKind, Scenario};
use tokio::sync::SetOnce;

use crate::DbError;

pub(crate) struct FaultSchedule {
    /// In the order of their starts.
    faults: Vec<Fault>,
    max_connections: Option<u32>,
    window: SetOnce<Instant>,
    seats: Mutex<Seats>,
}

#[derive(Default)]
struct Seats {
    /// When each connection was opened, and a number to tell equal times apart.
    taken: BTreeSet<(Instant, u64)>,
    given: u64,
}

/// Why a connect is turned away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    NotListening,
    TooMany,
    WrongPassword,
}

impl Refusal {
    /// In PostgreSQL's words.
    pub(crate) fn error(self) -> DbError {
        match self {
            Self::NotListening => DbError::Refused("the server is not listening".into()),
            Self::TooMany => DbError::server("53300", "sorry, too many clients already"),
            Self::WrongPassword => DbError::server("28P01", "password authentication failed"),
        }
    }
}

/// How a fault ends a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Reset,
    Silenced,
}

impl FaultSchedule {
    pub(crate) fn new(scenario: &Scenario) -> Arc<Self> {
        let mut faults = scenario.faults.clone();
        faults.sort_by_key(|fault| fault.at);
        let max_connections = scenario.backend.max_connections;
        Arc::new(Self { faults, max_connections, window: SetOnce::new(), seats: Mutex::default() })
    }

    pub(crate) fn open_window(&self, at: Instant) {
        self.window.set(at).ok();
    }

    pub(crate) async fn window_is_known(&self) {
        self.window.wait().await;
    }

    pub(crate) fn fails_statements(&self) -> bool {
        self.faults.iter().any(|fault| fault.kind.fails_statements())
    }

    /// The first `refuse` that has not ended by `now`.
    pub(crate) fn next_refuse(&self, now: Instant) -> Option<Range<Instant>> {
        self.periods()
            .find(|(fault, period)| fault.kind == FaultKind::Refuse && now < period.end)
            .map(|(_, period)| period)
    }

    /// Empty until the window's start is known.
    fn periods(&self) -> impl Iterator<Item = (&Fault, Range<Instant>)> {
        self.window.get().into_iter().flat_map(|&window| {
            self.faults.iter().map(move |fault| (fault, window + fault.at.0..window + fault.ends()))
        })
    }

    fn active(&self, kind: FaultKind, at: Instant) -> impl Iterator<Item = (&Fault, Instant)> {
        self.periods()
            .filter(move |(fault, period)| fault.kind == kind && period.contains(&at))
            .map(|(fault, period)| (fault, period.end))
    }

    /// When traffic that is ready `at` is delivered.
    pub(crate) fn after_stalls(&self, at: Instant) -> Instant {
        self.periods()
            .filter(|(fault, _)| fault.kind == FaultKind::Stall)
            .fold(at, |at, (_, stall)| if stall.contains(&at) { stall.end } else { at })
    }

    /// When the server turns to a connect that was made `at`.
    pub(crate) fn after_slow_connects(&self, at: Instant) -> Instant {
        self.active(FaultKind::SlowConnect, at)
            .map(|(fault, ends)| fault.delay.map_or(ends, |delay| at + delay.0))
            .fold(at, Instant::max)
    }

    fn fate(&self, opened: Instant) -> Option<(Instant, Fate)> {
        self.periods().find_map(|(fault, period)| {
            let fate = match fault.kind {
                FaultKind::Reset => Fate::Reset,
                FaultKind::Blackhole => Fate::Silenced,
                _ => return None,
            };
            (opened < period.end).then_some((period.start.max(opened), fate))
        })
    }

    /// Gives a connect that was made `at` one of the server's connections, or turns it away.
    pub(crate) fn admit(self: &Arc<Self>, at: Instant) -> Result<Seat, Refusal> {
        if self.active(FaultKind::Refuse, at).next().is_some() {
            return Err(Refusal::NotListening);
        }
        if self.active(FaultKind::WrongPassword, at).next().is_some() {
            return Err(Refusal::WrongPassword);
        }
        let limits = self.active(FaultKind::Limit, at).map(|(fault, _)| fault.max_connections);
        let limit = limits.chain([self.max_connections]).flatten().min();
        let mut seats = self.seats.lock();
        if let Some(limit) = limit.map(|limit| limit as usize)
            && seats.taken.len() >= limit
        {
            // A reset frees the server's side, even if the client keeps its own.
            seats.taken.retain(|&(opened, _)| !self.is_reset(opened, at));
            if seats.taken.len() >= limit {
                return Err(Refusal::TooMany);
            }
        }
        seats.given += 1;
        let key = (at, seats.given);
        seats.taken.insert(key);
        Ok(Seat { schedule: self.clone(), key })
    }

    fn is_reset(&self, opened: Instant, by: Instant) -> bool {
        self.fate(opened).is_some_and(|(at, fate)| fate == Fate::Reset && at <= by)
    }
}

/// One of the server's connections, given back on drop.
pub(crate) struct Seat {
    schedule: Arc<FaultSchedule>,
    key: (Instant, u64),
}

impl Seat {
    /// The first fault that ends this connection, and when.
    pub(crate) fn fate(&self) -> Option<(Instant, Fate)> {
        self.schedule.fate(self.key.0)
    }

    pub(crate) fn is_read_only(&self, at: Instant) -> bool {
        self.schedule.periods().any(|(fault, period)| {
            fault.kind == FaultKind::ReadOnly && self.key.0 < period.end && period.start <= at
        })
    }

    pub(crate) fn schema_changed(&self, within: Range<Instant>) -> bool {
        self.schedule.periods().any(|(fault, period)| {
            fault.kind == FaultKind::SchemaChange && within.contains(&period.start)
        })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.schedule.seats.lock().taken.remove(&self.key);
    }
}
