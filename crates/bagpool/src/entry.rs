//! A connection as the pool keeps it.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_utils::CachePadded;
use tokio::time::{Instant, timeout};

use crate::bag::Claim;
use crate::clock::Tick;
use crate::error::ConnectFailure;
use crate::hand_off::HandOffs;
use crate::ledger::Seat;
use crate::manager::{Manager, Verdict};
use crate::metrics::CloseReason;
use crate::observer::TimedLoan;
use crate::shared::Shared;

/// Lifetimes are spread from this share of the maximum up to all of it, so that connections which
/// were opened together do not expire together.
const SHORTEST_LIFETIME: f64 = 0.75;

/// A connection that dies unused and younger than this counts as a failed connect.
const INFANCY: Duration = Duration::from_secs(1);

const PRESENT: &str = "an entry has its connection until it is dropped";

/// Keeps the pool alive through a count that is one connection's own. Cloning the pool's `Arc` on
/// each hand-off would make every core fight for one cache line.
pub(crate) type Anchor<M> = Arc<CachePadded<Arc<Shared<M>>>>;

/// Dropping it, by whatever path, closes the connection in the background.
pub(crate) struct Entry<M: Manager> {
    /// When it was opened or last returned.
    pub idle_since: Tick,
    /// When it was opened, or last returned or validated.
    pub alive_at: Tick,
    /// Whether a borrower has ever returned it.
    pub served: bool,
    /// A return proves nothing about a connection, so only a validation puts this off.
    pub keepalive_at: Tick,
    /// When it last passed a validation that its caller had left.
    pub unclaimed_check: Option<Instant>,
    pub timed_loan: Option<TimedLoan>,
    pub hand_offs: HandOffs,
    expires_at: Tick,
    pub pool: Anchor<M>,
    seated: Option<(M::Connection, Seat<M>)>,
}

impl<M: Manager> Entry<M> {
    pub fn new(connection: M::Connection, mut seat: Seat<M>) -> Self {
        seat.mark_connected();
        let now = Tick::now();
        let share = SHORTEST_LIFETIME + fastrand::f64() * (1.0 - SHORTEST_LIFETIME);
        Self {
            idle_since: now,
            alive_at: now,
            served: false,
            keepalive_at: now + seat.shared.settings.keepalive.into(),
            unclaimed_check: None,
            timed_loan: None,
            hand_offs: HandOffs::default(),
            expires_at: now + seat.shared.settings.max_lifetime.mul_f64(share).into(),
            pool: Arc::new(Arc::clone(&seat.shared).into()),
            seated: Some((connection, seat)),
        }
    }

    #[inline]
    pub fn connection(&self) -> &M::Connection {
        &self.seated.as_ref().expect(PRESENT).0
    }

    #[inline]
    pub fn connection_mut(&mut self) -> &mut M::Connection {
        &mut self.seated.as_mut().expect(PRESENT).0
    }

    pub fn generation(&self) -> u64 {
        self.seated.as_ref().expect(PRESENT).1.generation
    }

    /// The manager's verdict, unless the connection is too old for that to matter.
    #[inline]
    pub fn verdict(&self, now: Tick) -> Verdict {
        if now >= self.expires_at {
            return Verdict::Broken;
        }
        self.pool.manager.verdict(self.connection())
    }

    /// Whether it may be lent without validation.
    #[inline]
    pub fn is_fresh(&self, now: Tick) -> bool {
        now < self.alive_at + self.pool.validate_after
    }

    /// The same for a caller who arrived at `since`. A validation that ended after that is as good
    /// as the caller's own, for the one loan that follows it.
    pub fn is_fresh_for(&mut self, since: Instant, now: Tick) -> bool {
        let checked = self.unclaimed_check.take();
        self.is_fresh(now) || checked.is_some_and(|at| at >= since)
    }

    pub fn note_alive(&mut self, now: Tick) {
        self.alive_at = now;
        self.keepalive_at = now + self.pool.settings.keepalive.into();
    }

    /// What is counted if it is dropped from now on.
    pub fn set_close_reason(&mut self, reason: CloseReason) {
        self.seated.as_mut().expect(PRESENT).1.close_reason = reason;
    }

    /// A server that accepts connections and then fails them must get a back-off like any other.
    pub fn note_death(&self, cause: ConnectFailure<M::Error>, now: Tick) {
        if !self.served && now.since(self.idle_since) < INFANCY && now < self.expires_at {
            let mut ledger = self.pool.ledger();
            ledger.record_failure(cause, false);
            ledger.died_young = true;
        }
    }

    /// Takes the connection out and frees its seat. The entry must be dropped next.
    pub fn detach(&mut self) -> M::Connection {
        self.set_close_reason(CloseReason::Detached);
        self.seated.take().expect(PRESENT).0
    }
}

impl<M: Manager> Claim<Entry<M>> {
    #[cold]
    pub fn close(mut self, reason: CloseReason) {
        self.set_close_reason(reason);
    }

    /// After a verdict of `Broken`.
    #[cold]
    pub fn close_spent(self, now: Tick) {
        let is_old = now >= self.expires_at;
        self.close(if is_old { CloseReason::Lifetime } else { CloseReason::Broken });
    }
}

impl<M: Manager> Drop for Entry<M> {
    fn drop(&mut self) {
        let Some((connection, seat)) = self.seated.take() else {
            return;
        };
        self.pool.runtime.spawn(async move {
            let Shared { manager, settings, .. } = &*seat.shared;
            let in_time = timeout(settings.connect_timeout, manager.disconnect(connection));
            let timed_out = in_time.await.is_err();
            tracing::debug!(pool = settings.name, timed_out, "closed a connection");
            drop(seat);
        });
    }
}
