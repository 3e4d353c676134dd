//! The sessions that poolbench needs on a real database, beside those of the pools.

use crate::Point;

/// The connection that watches a trial, and afterwards sees that its sessions are gone.
pub const WATCHING_SESSIONS: u32 = 1;

impl Point {
    /// An instance may need a session in order to end another.
    pub fn cancelling_sessions(&self) -> u32 {
        if self.scenario.cancels_requests() { self.scenario.load.instances } else { 0 }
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
