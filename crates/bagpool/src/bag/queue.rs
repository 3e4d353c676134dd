//! The waiters, in the order in which they first asked.
//!
//! Waking a task on another thread drags its memory to another core, which costs more than all the
//! rest of a hand-off. So the queue is cut into lanes by thread, and a release serves its own lane
//! for as long as that overtakes nobody beyond their limit.

use std::collections::VecDeque;
use std::mem;
use std::task::Waker;

use crossbeam_utils::CachePadded;

use super::raw::{Address, Claim, Mailbox};
use super::time::Moment;

/// As many as fit in one cache line beside the lock. Further threads share them.
pub(super) const LANES: usize = 7;

/// Why a waiter was sent away with nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Refusal {
    TimedOut,
    /// It timed out, and the runtime that does the pool's work was not running.
    RuntimeIdle,
    QueueFull,
    CannotConnect,
    Closed,
}

pub(super) enum Message<T> {
    /// The slot is the waiter's.
    Grant(Claim<T>),
    /// The slot with this index is idle, and goes to whoever claims it first.
    Offer(usize),
    Refused(Refusal),
}

pub(super) struct Waiter<T> {
    pub at: Moment,
    /// When others must stop overtaking it.
    pub overdue_at: Moment,
    pub has_own_timer: bool,
    pub address: Address<Message<T>>,
    pub waker: Waker,
}

impl<T> Waiter<T> {
    /// Done under the lock, so that a waiter is always either queued or answered.
    fn answer(self, message: Message<T>) -> Waker {
        self.address.deliver(message);
        self.waker
    }
}

/// Who is served next.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    lane: usize,
    /// Somebody may be overtaken no longer.
    pub overdue: bool,
}

#[repr(C)]
pub(super) struct Queue<T> {
    /// When each lane's first waiter is overdue. Kept here so that no other lane need be read.
    overdue_at: [Moment; LANES],
    lanes: Box<[CachePadded<Lane<T>>; LANES]>,
}

type Lane<T> = VecDeque<Waiter<T>>;

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self { overdue_at: [Moment::NEVER; LANES], lanes: Box::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.overdue_at == [Moment::NEVER; LANES]
    }

    pub fn len(&self) -> usize {
        self.lanes.iter().map(|lane| lane.len()).sum()
    }

    pub fn oldest(&self) -> Option<Moment> {
        let firsts = self.lanes.iter().filter_map(|lane| lane.front());
        firsts.map(|waiter| waiter.at).min()
    }

    /// The oldest of those whom the queue's timer must time out.
    pub fn oldest_timed(&self) -> Option<Moment> {
        let firsts = self.lanes.iter().filter_map(|lane| lane.iter().find(|it| !it.has_own_timer));
        firsts.map(|waiter| waiter.at).min()
    }

    /// A waiter that comes back, overtaken or after a failed check, gets its old place.
    pub fn join(&mut self, lane: usize, waiter: Waiter<T>) {
        let at = waiter.at;
        self.edit(lane, |lane| {
            if lane.back().is_none_or(|last| last.at <= at) {
                lane.push_back(waiter);
            } else {
                lane.insert(arrived_by(lane, at), waiter);
            }
        });
    }

    pub fn leave(
        &mut self,
        lane: usize,
        at: Moment,
        mailbox: &Mailbox<Message<T>>,
    ) -> Option<Waiter<T>> {
        self.edit(lane, |lane| lane.remove(find(lane, at, mailbox)?))
    }

    pub fn swap_waker(
        &mut self,
        lane: usize,
        at: Moment,
        mailbox: &Mailbox<Message<T>>,
        waker: &mut Waker,
    ) {
        let lane = &mut self.lanes[lane];
        if let Some(place) = find(lane, at, mailbox) {
            mem::swap(&mut lane[place].waker, waker);
        }
    }

    /// Whom a release on the thread of lane `own` should serve; `None` if nobody waits.
    pub fn next_turn(&self, own: usize, now: impl FnOnce() -> Moment) -> Option<Turn> {
        let most_urgent = (0..LANES).min_by_key(|&lane| self.overdue_at[lane])?;
        let limit = self.overdue_at[most_urgent];
        let lane = match self.lanes[own].front() {
            Some(first) if first.at < limit => own,
            _ => most_urgent,
        };
        // In a long queue the last arrival settles it, with no clock to read under the lock.
        let last = self.lanes[lane].back()?.at;
        let overdue = last >= limit || now() >= limit;
        Some(Turn { lane, overdue })
    }

    pub fn answer(&mut self, turn: Turn, message: Message<T>) -> Option<Waker> {
        Some(self.edit(turn.lane, Lane::pop_front)?.answer(message))
    }

    /// Answers the oldest of those who arrived at `since` or later, or else the newest.
    pub fn answer_from(&mut self, since: Moment, message: Message<T>) -> Option<Waker> {
        let places = self.lanes.iter().enumerate().filter_map(|(number, lane)| {
            let place = lane.partition_point(|it| it.at < since).min(lane.len().checked_sub(1)?);
            Some((number, place, lane[place].at))
        });
        let (lane, place, _) =
            places.min_by_key(|&(.., at)| (at < since, at.since(since), since.since(at)))?;
        Some(self.edit(lane, |lane| lane.remove(place))?.answer(message))
    }

    /// Answers those who arrived by `cutoff`, and gives the arrival of each. A timeout spares those
    /// with a timer of their own.
    pub fn refuse(&mut self, cutoff: Moment, refusal: Refusal) -> Vec<(Moment, Waker)> {
        let mut refused = Vec::new();
        for lane in 0..LANES {
            self.edit(lane, |lane| {
                let mut spared = Vec::new();
                for waiter in lane.drain(..arrived_by(lane, cutoff)) {
                    if waiter.has_own_timer && refusal == Refusal::TimedOut {
                        spared.push(waiter);
                    } else {
                        refused.push((waiter.at, waiter.answer(Message::Refused(refusal))));
                    }
                }
                spared.into_iter().rev().for_each(|waiter| lane.push_front(waiter));
            });
        }
        refused
    }

    fn edit<R>(&mut self, lane: usize, change: impl FnOnce(&mut Lane<T>) -> R) -> R {
        let result = change(&mut self.lanes[lane]);
        let first = self.lanes[lane].front();
        self.overdue_at[lane] = first.map_or(Moment::NEVER, |first| first.overdue_at);
        result
    }
}

fn find<T>(lane: &Lane<T>, at: Moment, mailbox: &Mailbox<Message<T>>) -> Option<usize> {
    let first = lane.partition_point(|waiter| waiter.at < at);
    (first..arrived_by(lane, at)).find(|&place| lane[place].address.is_of(mailbox))
}

fn arrived_by<T>(lane: &Lane<T>, at: Moment) -> usize {
    lane.partition_point(|waiter| waiter.at <= at)
}
