//! Carries one message to one waiter, so that a woken waiter need not take the queue's lock.

use std::mem;
use std::task::{Context, Poll, Waker};

use super::sync::Mutex;

pub(super) struct Mailbox<T>(Mutex<State<T>>);

enum State<T> {
    Empty(Option<Waker>),
    Full(T),
    Closed,
}

impl<T> Mailbox<T> {
    pub fn new() -> Self {
        Self(Mutex::new(State::Empty(None)))
    }

    /// Gives the message back if the waiter has gone.
    pub fn deliver(&self, message: T) -> Result<(), T> {
        let mut state = self.0.lock();
        let State::Empty(waker) = &mut *state else {
            return Err(message);
        };
        let waker = waker.take();
        *state = State::Full(message);
        drop(state);
        if let Some(waker) = waker {
            waker.wake();
        }
        Ok(())
    }

    pub fn poll(&self, context: &Context<'_>) -> Poll<T> {
        let mut state = self.0.lock();
        match mem::replace(&mut *state, State::Closed) {
            State::Full(message) => Poll::Ready(message),
            _ => {
                *state = State::Empty(Some(context.waker().clone()));
                Poll::Pending
            }
        }
    }

    /// Refuses later messages, and gives up the one that came but was not read.
    pub fn close(&self) -> Option<T> {
        let state = mem::replace(&mut *self.0.lock(), State::Closed);
        match state {
            State::Full(message) => Some(message),
            _ => None,
        }
    }
}
