//! Decides which connections to leave when a server refuses writes.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The pauses between tries to find a primary. A replica may be just what the user wants.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Failover {
    /// How often a primary was found to have become read-only.
    primaries_lost: AtomicU64,
    /// How often a search has ended at a primary.
    primaries_found: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    had_primary: bool,
    prefers_primary: bool,
    is_searching: bool,
    /// When connections were last left, and the pause before any more are.
    last_try: Option<(Instant, Duration)>,
}

/// What a connection's server was when it was opened, with the count that will outdate it.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Primary { lost: u64 },
    Replica { found: u64 },
}

impl Failover {
    pub fn connected(&self, is_read_only: bool) -> Role {
        let mut state = self.state();
        if is_read_only {
            return Role::Replica { found: self.primaries_found.load(Relaxed) };
        }
        state.had_primary = true;
        if std::mem::take(&mut state.is_searching) {
            self.primaries_found.fetch_add(1, Relaxed);
        }
        Role::Primary { lost: self.primaries_lost.load(Relaxed) }
    }

    pub fn is_outdated(&self, role: Role) -> bool {
        match role {
            Role::Primary { lost } => lost != self.primaries_lost.load(Relaxed),
            Role::Replica { found } => found != self.primaries_found.load(Relaxed),
        }
    }

    /// Whether a new connection should look for a host that takes writes, before it takes any.
    pub fn prefers_primary(&self) -> bool {
        self.state().prefers_primary
    }

    /// A write was refused on this connection, through no doing of its borrower. Says whether to
    /// close it. A former primary's other connections go with it; a replica's go one at a time.
    pub fn should_leave(&self, role: Role) -> bool {
        let (mut state, now) = (self.state(), Instant::now());
        if self.is_outdated(role) {
            return true;
        }
        let pause = match state.last_try {
            Some((at, pause)) if now - at < pause => return false,
            Some((at, pause)) if now - at < LONGEST_PAUSE * 2 => (pause * 2).min(LONGEST_PAUSE),
            _ => FIRST_PAUSE,
        };
        state.last_try = Some((now, pause));
        (state.is_searching, state.prefers_primary) = (true, state.had_primary);
        if let Role::Primary { .. } = role {
            self.primaries_lost.fetch_add(1, Relaxed);
        }
        tracing::warn!("the server refuses writes, so new connections are tried");
        true
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
