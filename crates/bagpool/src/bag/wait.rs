//! The waiter's side of the bag.

use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};

use pin_project_lite::pin_project;

use super::queue::{Message, Waiter};
use super::raw::Mailbox;
use super::{Arrival, Bag, Claim, Moment, Refusal, Slot};

type WaitResult<T> = Result<Claim<T>, Refusal>;

impl<T> Bag<T> {
    /// Waits for a slot, unless `most_waiting` do already. Calls `alarm` if the timer does not cover
    /// this arrival: see `watch`.
    pub fn wait(
        &self,
        arrival: Arrival,
        most_waiting: Option<usize>,
        alarm: impl Fn(),
    ) -> impl Future<Output = WaitResult<T>> {
        let at = self.epoch.moment(arrival.at);
        Wait {
            bag: self,
            alarm,
            at,
            overdue_at: at.plus(arrival.overtaking_limit),
            has_own_timer: arrival.has_own_timer,
            most_waiting,
            lane: None,
            mailbox: Mailbox::new(),
        }
    }
}

pin_project! {
    /// One caller's wait. Dropped early, it passes on whatever it was given.
    struct Wait<'a, T, A> {
        bag: &'a Bag<T>,
        alarm: A,
        at: Moment,
        overdue_at: Moment,
        has_own_timer: bool,
        // Only for the first time that it joins.
        most_waiting: Option<usize>,
        // Set from joining the queue until the answer is read.
        lane: Option<usize>,
        #[pin]
        mailbox: Mailbox<Message<T>>,
    }

    impl<T, A> PinnedDrop for Wait<'_, T, A> {
        fn drop(this: Pin<&mut Self>) {
            if let Some(lane) = this.lane {
                this.cancel(lane);
            }
        }
    }
}

impl<T, A: Fn()> Future for Wait<'_, T, A> {
    type Output = WaitResult<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<WaitResult<T>> {
        if let Some(lane) = self.lane {
            let Some(message) =
                self.mailbox.take().or_else(|| self.keep_waiting(lane, context.waker()))
            else {
                return Poll::Pending;
            };
            *self.as_mut().project().lane = None;
            if let Message::Refused(refusal) = message {
                return Poll::Ready(Err(refusal));
            }
            if let Some(claim) = self.bag.recover(message) {
                return Poll::Ready(Ok(claim));
            }
        }
        self.join(context.waker())
    }
}

impl<T, A: Fn()> Wait<'_, T, A> {
    fn join(self: Pin<&mut Self>, waker: &Waker) -> Poll<WaitResult<T>> {
        let this = self.project();
        let (bag, at, lane, waker) = (*this.bag, *this.at, this.bag.lane(), waker.clone());
        let mut lobby = bag.lobby.lock();
        if lobby.closed {
            return Poll::Ready(Err(Refusal::Closed));
        }
        if !bag.crowded.load(Relaxed) {
            if let Some(claim) = bag.slots().find_map(Slot::claim_or_want) {
                return Poll::Ready(Ok(claim));
            }
            bag.crowded.store(true, Relaxed);
        }
        if this.most_waiting.take().is_some_and(|most| lobby.queue.len() >= most) {
            return Poll::Ready(Err(Refusal::QueueFull));
        }
        let address = this.mailbox.as_ref().address();
        let (overdue_at, has_own_timer) = (*this.overdue_at, *this.has_own_timer);
        lobby.queue.join(lane, Waiter { at, overdue_at, has_own_timer, address, waker });
        *this.lane = Some(lane);
        // One with its own timer needs the keeper only to be awake, for growth.
        let is_covered = has_own_timer && lobby.watched_from != Moment::NEVER;
        if at < lobby.watched_from && !is_covered {
            lobby.watched_from = at;
            drop(lobby);
            (this.alarm)();
        }
        Poll::Pending
    }
}

impl<T, A> Wait<'_, T, A> {
    /// Renews the waker, unless the answer came meanwhile.
    fn keep_waiting(&self, lane: usize, waker: &Waker) -> Option<Message<T>> {
        let mut waker = waker.clone();
        self.bag.lobby.lock().queue.swap_waker(lane, self.at, &self.mailbox, &mut waker);
        self.mailbox.take()
    }

    fn cancel(&self, lane: usize) {
        let mut lobby = self.bag.lobby.lock();
        let oldest = lobby.queue.oldest();
        let waiter = lobby.queue.leave(lane, self.at, &self.mailbox);
        if let (Some(overload), Some(oldest), Some(_)) = (&mut lobby.overload, oldest, &waiter) {
            overload.note_give_up(self.bag.epoch.now(), self.at, oldest, true);
        }
        // Dropping a waker can run any code, so it waits until the lock is free.
        drop(lobby);
        drop(waiter);
        if let Some(claim) = self.mailbox.take().and_then(|unread| self.bag.recover(unread)) {
            self.bag.release(claim);
        }
    }
}
