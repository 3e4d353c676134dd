//! Makes a loop of borrows that never has to wait let other tasks run.
//!
//! A tokio resource spends a unit of its task's budget on each use, and the task yields after 128.
//! That would take several times as long as the fast path, so most loans spend nothing.

use std::task::Context;

use tokio::task::coop;

use crate::clock::{Clock, Tick};
use crate::usage::Usage;

/// For a loop that does much work for each loan.
const UNITS_FOR_NEW_TICK: u32 = 4;

pub(crate) struct Yielding {
    /// A loan whose number has none of these bits spends a unit.
    mask: u64,
}

impl Yielding {
    /// A yield costs most on a runtime with workers, and is needed most on one without.
    pub fn new(clock: Clock) -> Self {
        Self { mask: if clock == Clock::Runtime { 7 } else { 127 } }
    }

    /// If so, the task has been scheduled again.
    #[inline(always)]
    pub fn is_due(&self, usage: &Usage, now: Tick, context: &mut Context<'_>) -> bool {
        let is_new_tick = usage.last_lent_at() != now;
        (is_new_tick || usage.loans() & self.mask == 0)
            && !spend(if is_new_tick { UNITS_FOR_NEW_TICK } else { 1 }, context)
    }
}

#[inline(never)]
fn spend(units: u32, context: &mut Context<'_>) -> bool {
    (0..units).all(|_| coop::poll_proceed(context).map(|unit| unit.made_progress()).is_ready())
}
