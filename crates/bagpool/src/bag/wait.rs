//! The waiter's side of the bag.

use std::future::poll_fn;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::mailbox::Mailbox;
use super::queue::{Message, Waiter};
use super::{Arrival, Bag, Claim, Refusal, Slot};

type Outcome<T> = Result<Claim<T>, Refusal>;

impl<T> Bag<T> {
    /// Waits for a slot. Calls `alarm` if the timer does not cover this arrival: see `watch`.
    pub async fn wait(&self, arrival: Arrival, alarm: impl Fn()) -> Outcome<T> {
        loop {
            let ticket = match self.join(arrival, &alarm) {
                Continue(ticket) => ticket,
                Break(outcome) => return outcome,
            };
            let message = ticket.message().await;
            if let Message::Refused(refusal) = message {
                return Err(refusal);
            }
            if let Some(claim) = self.recover(message) {
                return Ok(claim);
            }
        }
    }

    fn join(&self, arrival: Arrival, alarm: impl Fn()) -> ControlFlow<Outcome<T>, Ticket<'_, T>> {
        let mailbox = Arc::new(Mailbox::new());
        let waiter = Waiter { arrival, mailbox: Arc::clone(&mailbox) };
        let mut lobby = self.lobby.lock();
        if lobby.closed {
            return Break(Err(Refusal::Closed));
        }
        if !self.crowded.load(Relaxed) {
            if let Some(claim) = self.slots().find_map(Slot::claim_or_want) {
                return Break(Ok(claim));
            }
            self.crowded.store(true, Relaxed);
        }
        lobby.queue.join(waiter);
        if lobby.watched_from.is_none_or(|from| arrival.at < from) {
            lobby.watched_from = Some(arrival.at);
            drop(lobby);
            alarm();
        }
        Continue(Ticket { bag: self, waiter: Waiter { arrival, mailbox }, answered: false })
    }
}

/// A place in the queue. Dropped early, it passes on whatever it was given.
struct Ticket<'a, T> {
    bag: &'a Bag<T>,
    waiter: Waiter<T>,
    answered: bool,
}

impl<T> Ticket<'_, T> {
    async fn message(mut self) -> Message<T> {
        let message = poll_fn(|context| self.waiter.mailbox.poll(context)).await;
        self.answered = true;
        message
    }
}

impl<T> Drop for Ticket<'_, T> {
    fn drop(&mut self) {
        if self.answered {
            return;
        }
        self.bag.lobby.lock().queue.leave(&self.waiter);
        let unread = self.waiter.mailbox.close();
        if let Some(claim) = unread.and_then(|message| self.bag.recover(message)) {
            self.bag.release(claim);
        }
    }
}
