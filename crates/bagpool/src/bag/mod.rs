//! The bag: who gets which slot. It knows nothing of connections, managers or timers.
//!
//! A borrower tries the slot that its thread returned last, then scans the rest, then queues. The
//! first to queue marks every slot as wanted, which sends each release here. A release then:
//!
//! - **grants** the slot to the first waiter, if that one has waited out its overtaking limit;
//! - otherwise makes the slot idle and **offers** it: the waiter is woken, but a thread that is
//!   already running may get there first. The loser marks the slot again and goes back to its place.
//!
//! Waiters queue in lanes by thread, and "first" allows for that: see [`queue`]. Under
//! [`overload`] every release is a grant to the newest waiter.
//!
//! Granting alone is fair, but parks every running thread behind one that is not yet scheduled.
//! Offering alone is fast, but can starve a waiter for ever.
//!
//! No wake-up is lost because of one invariant: *while anybody is queued, every occupied slot is
//! either marked as wanted, or on offer to a waiter who will claim it or mark it*, even if that
//! waiter is cancelled. Marks come off only under the lock.

mod affinity;
mod cut_short;
#[cfg(all(test, bagpool_loom))]
mod models;
mod overload;
mod queue;
mod raw;
mod time;
mod wait;

use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;
use std::time::Duration;

use crossbeam_utils::CachePadded;
use tokio::time::Instant;

use crate::clock::Clock;
use crate::shield::shielded;
use affinity::Affinity;
use overload::{Backlog, Next, Overload};
pub(crate) use queue::Refusal;
use queue::{LANES, Message, Queue};
pub(crate) use raw::Claim;
use raw::{AtomicBool, Mutex, Slot, Slots};
pub(crate) use time::Arrival;
use time::{Epoch, Moment};

pub(crate) struct Bag<T> {
    slots: Slots<T>,
    affinity: Option<Affinity>,
    epoch: Epoch,
    /// Every slot is wanted or on offer. Written only under the lock; outside it, a hint.
    crowded: CachePadded<AtomicBool>,
    lobby: CachePadded<Mutex<Lobby<T>>>,
}

// In this order, all that a hand-off writes shares the lock's cache line.
#[repr(C)]
struct Lobby<T> {
    queue: Queue<T>,
    /// The timer already covers everybody who arrived at this time or later.
    watched_from: Moment,
    closed: bool,
    /// While lending is suspended, released slots collect here.
    withheld: Option<Vec<Claim<T>>>,
    /// `None` keeps to arrival order.
    overload: Option<Overload>,
}

/// The queue as its timer sees it.
pub(crate) struct Watch {
    pub waiting: usize,
    /// The arrival whose deadline is the next to watch for.
    pub from: Option<Instant>,
}

impl<T> Bag<T> {
    pub fn new(expected_size: usize, affinity: bool, adapts_order: bool, clock: Clock) -> Self {
        let lobby = Lobby {
            queue: Queue::new(),
            watched_from: Moment::NEVER,
            closed: false,
            withheld: None,
            overload: adapts_order.then(Overload::new),
        };
        Self {
            slots: Slots::new(expected_size),
            affinity: affinity.then(Affinity::new),
            epoch: Epoch::new(clock),
            crowded: AtomicBool::new(false).into(),
            lobby: Mutex::new(lobby).into(),
        }
    }

    /// Adds a value, which nobody else can claim until it is released. Slots before index `from`
    /// are passed over.
    pub fn insert(&self, value: T, from: usize) -> Claim<T> {
        self.slots.insert(value, from)
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot<T>> {
        self.slots.iter()
    }

    pub fn count(&self, which: impl Fn(&Slot<T>) -> bool) -> usize {
        self.slots().filter(|slot| which(slot)).count()
    }

    /// Claims an idle slot, with no lock.
    #[inline]
    pub fn claim(&self) -> Option<Claim<T>> {
        let favourite = self.affinity.and_then(|a| self.slots.get(a.hint()));
        favourite.and_then(Slot::claim).or_else(|| self.steal())
    }

    /// Always starts at the first slot, so that the last ones fall idle and the pool can shrink.
    #[inline(never)]
    fn steal(&self) -> Option<Claim<T>> {
        if self.crowded.load(Relaxed) {
            return None;
        }
        self.slots().find_map(Slot::claim)
    }

    /// Makes this slot the first that the current thread tries.
    #[inline]
    pub fn prefer(&self, claim: &Claim<T>) {
        if let Some(affinity) = self.affinity {
            affinity.remember(claim.index());
        }
    }

    /// Passes the slot to a waiter, or makes it idle, or drops it if it is condemned.
    pub fn release(&self, claim: Claim<T>) {
        let placed = self.place(claim, &mut self.lobby.lock());
        match placed {
            Ok(Some(waiter)) => wake(waiter),
            Ok(None) => {}
            Err(condemned) => drop(condemned),
        }
    }

    /// Leaves the waking and the dropping until the lock is free.
    fn place(&self, claim: Claim<T>, lobby: &mut Lobby<T>) -> Result<Option<Waker>, Claim<T>> {
        if claim.is_condemned() {
            return Err(claim);
        }
        if let Some(withheld) = &mut lobby.withheld {
            withheld.push(claim);
            return Ok(None);
        }
        let queue = &mut lobby.queue;
        if let Some(overload) = lobby.overload.as_mut().filter(|overload| !overload.is_quiet())
            && let Next::OldestSince(since) = self.next_under_overload(overload, queue)
        {
            return Ok(queue.answer_from(since, Message::Grant(claim)));
        }
        let turn = queue.next_turn(self.lane(), || self.epoch.now());
        if let Some(turn) = turn.filter(|turn| turn.overdue) {
            return Ok(queue.answer(turn, Message::Grant(claim)));
        }
        let offer = Message::Offer(claim.index());
        claim.release_wanted()?;
        let waker = turn.and_then(|turn| queue.answer(turn, offer));
        if queue.is_empty() && self.crowded.load(Relaxed) {
            self.crowded.store(false, Relaxed);
        }
        Ok(waker)
    }

    #[cold]
    fn next_under_overload(&self, overload: &mut Overload, queue: &Queue<T>) -> Next {
        let now = self.epoch.now();
        let backlog = Backlog { waiting: queue.len(), oldest: queue.oldest().unwrap_or(now) };
        let next = overload.next(now, &backlog, || self.count(Slot::is_live));
        // There would be nobody to grant the slot to.
        if backlog.waiting == 0 { Next::Oldest } else { next }
    }

    /// Tells of a loan that has ended, and that was waited for.
    pub fn note_return(&self, wait: Duration, hold: Duration) {
        if let Some(overload) = &mut self.lobby.lock().overload {
            overload.note_return(self.epoch.now(), wait, hold);
        }
    }

    fn lane(&self) -> usize {
        self.affinity.map_or(0, |_| affinity::thread_number() % LANES)
    }

    /// Does what a message's reader owes to the other waiters.
    fn recover(&self, message: Message<T>) -> Option<Claim<T>> {
        match message {
            Message::Grant(claim) => Some(claim),
            Message::Offer(index) => self.slots.get(index)?.claim_or_want(),
            Message::Refused(_) => None,
        }
    }

    pub fn waiting(&self) -> usize {
        self.lobby.lock().queue.len()
    }

    /// Takes over the deadlines of all who are queued and all who arrive after them. With an empty
    /// queue it watches from `or_from`; given none, the next waiter raises the alarm.
    pub fn watch(&self, or_from: Option<Instant>) -> Watch {
        let mut lobby = self.lobby.lock();
        let oldest = lobby.queue.oldest_timed();
        let from = oldest.map(|at| self.epoch.instant(at)).or(or_from);
        lobby.watched_from = self.moment_or_never(from);
        Watch { waiting: lobby.queue.len(), from }
    }

    /// Sends away the waiters who arrived by `cutoff`, or all of them.
    pub fn refuse(&self, cutoff: Option<Instant>, refusal: Refusal) {
        let cutoff = self.moment_or_never(cutoff);
        let mut lobby = self.lobby.lock();
        let oldest = lobby.queue.oldest().filter(|_| refusal == Refusal::TimedOut);
        let refused = lobby.queue.refuse(cutoff, refusal);
        if let Some((overload, oldest)) = lobby.overload.as_mut().zip(oldest) {
            let now = self.epoch.now();
            refused.iter().for_each(|&(at, _)| overload.note_give_up(now, at, oldest, false));
        }
        drop(lobby);
        refused.into_iter().for_each(|(_, waiter)| wake(waiter));
    }

    fn moment_or_never(&self, instant: Option<Instant>) -> Moment {
        instant.map_or(Moment::NEVER, |at| self.epoch.moment(at))
    }

    /// Condemns all but `keep` slots, idle ones first. Returns those that are the caller's to drop.
    /// It must not race with `insert`.
    #[must_use]
    pub fn condemn_beyond(&self, keep: usize) -> Vec<Claim<T>> {
        let mut live: Vec<_> = self.slots().filter(|slot| slot.is_live()).collect();
        live.sort_by_cached_key(|slot| slot.is_idle());
        let surplus = live.into_iter().skip(keep);
        let mut condemned: Vec<_> = surplus.filter_map(Slot::condemn).collect();
        if let Some(withheld) = &mut self.lobby.lock().withheld {
            condemned.extend(withheld.extract_if(.., |claim| claim.is_condemned()));
        }
        condemned
    }

    /// Refuses every waiter, now and later.
    pub fn close(&self) {
        self.lobby.lock().closed = true;
        self.refuse(None, Refusal::Closed);
    }

    pub fn suspend(&self) {
        let mut lobby = self.lobby.lock();
        let idle = self.slots().filter_map(Slot::claim_or_want);
        lobby.withheld.get_or_insert_default().extend(idle);
        self.crowded.store(true, Relaxed);
    }

    pub fn resume(&self) {
        let withheld = self.lobby.lock().withheld.take();
        for claim in withheld.into_iter().flatten() {
            self.release(claim);
        }
    }

    pub fn is_suspended(&self) -> bool {
        self.lobby.lock().withheld.is_some()
    }
}

/// A waker's panic must reach neither the other waiters nor whoever happens to wake it.
fn wake(waiter: Waker) {
    shielded(|| waiter.wake());
}
