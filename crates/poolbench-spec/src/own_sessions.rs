//! The sessions that poolbench needs on a real database, beside those of the pools.

use crate::{Expiry, Point, Step};

/// The connection that watches a trial, and afterwards sees that its sessions are gone.
pub const WATCHING_SESSIONS: u32 = 1;

impl Point {
    /// An instance may need a session in order to end another.
    pub fn cancelling_sessions(&self) -> u32 {
        if self.scenario.cancels_requests() { self.scenario.load.instances } else { 0 }
    }

    /// Whether a pool closes connections that are in order, as its settings or a step ask.
    pub fn retires_connections(&self) -> bool {
        let is_soon = |expiry| matches!(expiry, Some(Expiry::After(span)) if span.0 < self.scenario.load_time());
        let mut settings = self.entrants.iter().map(|entrant| &entrant.settings);
        settings.any(|it| is_soon(it.max_lifetime) || is_soon(it.idle_timeout))
            || self.scenario.steps().any(|step| *step == Step::Discard)
    }

    /// Whether only the proxy can tell when the server has ended a session. sqlx may retire a
    /// connection in the middle of a statement, which it has no way to cancel.
    pub fn proxy_limits_sessions(&self) -> bool {
        let scenario = &self.scenario;
        scenario.backend.kind.is_real()
            && (!scenario.faults.is_empty()
                || scenario.cancels_requests() && self.retires_connections())
    }

    pub fn needs_proxy(&self) -> bool {
        self.scenario.needs_proxy() || self.proxy_limits_sessions()
    }

    /// What a limit on the database's sessions leaves for the pools.
    pub fn room_for_pools(&self, sessions: u32) -> u32 {
        let is_real = self.scenario.backend.kind.is_real();
        sessions.saturating_sub(if is_real {
            WATCHING_SESSIONS + self.cancelling_sessions()
        } else {
            0
        })
    }
}
