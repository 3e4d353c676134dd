//! The waiters, in the order in which they first asked.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::mailbox::Mailbox;
use super::slot::Claim;

/// When a caller began to wait, and for how long from then others may overtake it.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub at: Instant,
    pub overtaking_limit: Duration,
}

impl Arrival {
    pub fn now(overtaking_limit: Duration) -> Self {
        Self { at: Instant::now(), overtaking_limit }
    }

    pub(super) fn is_overdue(self, now: Instant) -> bool {
        now.duration_since(self.at) >= self.overtaking_limit
    }
}

/// Why a waiter was sent away with nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Refusal {
    TimedOut,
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
    pub arrival: Arrival,
    pub mailbox: Arc<Mailbox<Message<T>>>,
}

pub(super) struct Queue<T>(VecDeque<Waiter<T>>);

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn oldest(&self) -> Option<Instant> {
        self.0.front().map(|waiter| waiter.arrival.at)
    }

    /// A waiter that comes back, overtaken or after a failed check, gets its old place.
    pub fn join(&mut self, waiter: Waiter<T>) {
        let at = waiter.arrival.at;
        if self.0.back().is_none_or(|last| last.arrival.at <= at) {
            self.0.push_back(waiter);
        } else {
            self.0.insert(self.arrived_by(at), waiter);
        }
    }

    pub fn leave(&mut self, waiter: &Waiter<T>) {
        let at = waiter.arrival.at;
        let first = self.0.partition_point(|other| other.arrival.at < at);
        let place = (first..self.arrived_by(at))
            .find(|&place| Arc::ptr_eq(&self.0[place].mailbox, &waiter.mailbox));
        if let Some(place) = place {
            self.0.remove(place);
        }
    }

    /// Whether the first waiter may no longer be overtaken; `None` if nobody waits.
    pub fn first_is_overdue(&self) -> Option<bool> {
        let (first, last) = (self.0.front()?.arrival, self.0.back()?.arrival);
        // In a long queue the last arrival settles it, with no clock to read under the lock.
        Some(first.is_overdue(last.at) || first.is_overdue(Instant::now()))
    }

    pub fn pop(&mut self) -> Option<Waiter<T>> {
        self.0.pop_front()
    }

    /// Removes those who arrived by `cutoff`, or everybody.
    pub fn drain(&mut self, cutoff: Option<Instant>) -> Vec<Waiter<T>> {
        let count = cutoff.map_or(self.len(), |cutoff| self.arrived_by(cutoff));
        self.0.drain(..count).collect()
    }

    fn arrived_by(&self, at: Instant) -> usize {
        self.0.partition_point(|waiter| waiter.arrival.at <= at)
    }
}
