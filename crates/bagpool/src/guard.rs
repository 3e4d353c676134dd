//! The loan of a connection, and its return.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, thread};

use crate::bag::Claim;
use crate::clock::Tick;
use crate::entry::Entry;
use crate::manager::{Manager, Verdict};
use crate::metrics::CloseReason;
use crate::usage::Borrower;
use crate::{hand_off, health};

/// A borrowed connection, which goes back to the pool when this is dropped.
///
/// It is `Send + 'static`, and stays usable after the pool is closed or dropped. If it is dropped
/// by a panic the connection is closed, since nobody knows what state it was left in.
#[must_use = "dropping it returns the connection at once"]
pub struct Pooled<M: Manager>(Option<Claim<Entry<M>>>);

const PRESENT: &str = "a guard has its claim until it is consumed";

impl<M: Manager> Pooled<M> {
    #[inline]
    pub(crate) fn new(claim: Claim<Entry<M>>, borrower: Borrower, now: Tick) -> Self {
        claim.usage().begin_loan(borrower, now);
        Self(Some(claim))
    }

    /// Closes the connection instead of returning it.
    pub fn discard(mut this: Self) {
        this.end_loan().close(CloseReason::Discarded);
    }

    /// Takes the connection out of the pool for good. The pool may open another in its place.
    ///
    /// An async connection still needs the runtime that made it. With
    /// [`build_blocking`](crate::Builder::build_blocking) that is the pool's, so keep the pool.
    pub fn detach(mut this: Self) -> M::Connection {
        this.end_loan().detach()
    }

    fn end_loan(&mut self) -> Claim<Entry<M>> {
        let mut claim = self.0.take().expect(PRESENT);
        claim.usage().end_loan();
        claim.end_timed_loan();
        claim
    }
}

impl<M: Manager> Drop for Pooled<M> {
    #[inline]
    fn drop(&mut self) {
        let Some(claim) = self.0.take() else { return };
        claim.usage().end_loan();
        if claim.timed_loan.is_some() { give_back_timed(claim) } else { give_back(claim) }
    }
}

#[inline(always)]
fn give_back<M: Manager>(mut claim: Claim<Entry<M>>) {
    if thread::panicking() {
        return claim.close(CloseReason::Panic);
    }
    let now = Tick::now();
    claim.idle_since = now;
    claim.alive_at = now;
    claim.served = true;
    match claim.verdict(now) {
        Verdict::Clean => {
            claim.pool.bag.prefer(&claim);
            health::put_back_or_check(claim, now);
        }
        Verdict::NeedsReset => health::reset_in_background(claim),
        Verdict::Broken => claim.close_spent(now),
    }
}

#[cold]
fn give_back_timed<M: Manager>(mut claim: Claim<Entry<M>>) {
    let needs_help = claim.end_timed_loan();
    give_back(claim);
    if needs_help {
        hand_off::offer_to_other_workers();
    }
}

/// One compare-and-swap, unless somebody has marked the slot.
#[inline]
pub(crate) fn put_back<M: Manager>(claim: Claim<Entry<M>>) {
    #[inline(never)]
    fn through_queue<M: Manager>(claim: Claim<Entry<M>>) {
        Arc::clone(&claim.pool).bag.release(claim);
    }

    claim.release_unmarked().unwrap_or_else(through_queue);
}

impl<M: Manager> Deref for Pooled<M> {
    type Target = M::Connection;

    #[inline]
    fn deref(&self) -> &M::Connection {
        self.0.as_ref().expect(PRESENT).connection()
    }
}

impl<M: Manager> DerefMut for Pooled<M> {
    #[inline]
    fn deref_mut(&mut self) -> &mut M::Connection {
        self.0.as_mut().expect(PRESENT).connection_mut()
    }
}

impl<M: Manager<Connection: fmt::Debug>> fmt::Debug for Pooled<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pooled").field(&**self).finish()
    }
}
