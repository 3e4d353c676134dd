//! Carries a message straight into a waiter's future. An allocated channel would add about a third
//! to the cost of a hand-off.
//!
//! Two rules make this sound:
//!
//! 1. While a mailbox is `addressed` there is one [`Address`], and only it touches the letter. At
//!    all other times only the mailbox's owner does.
//! 2. A mailbox is pinned before it is addressed, and its destructor does not return while its
//!    address exists.

use std::marker::PhantomPinned;
use std::pin::Pin;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::{AtomicBool, UnsafeCell};

pub(crate) struct Mailbox<T> {
    addressed: AtomicBool,
    letter: UnsafeCell<Option<T>>,
    _pinned: PhantomPinned,
}

impl<T> Mailbox<T> {
    pub fn new() -> Self {
        Self {
            addressed: AtomicBool::new(false),
            letter: UnsafeCell::new(None),
            _pinned: PhantomPinned,
        }
    }

    pub fn address(self: Pin<&Self>) -> Address<T> {
        // A mailbox is not `Sync`, so nothing can come between this load and this store.
        assert!(!self.addressed.load(Acquire), "a mailbox has one address at a time");
        self.addressed.store(true, Relaxed);
        Address(NonNull::from(self.get_ref()))
    }

    pub fn take(&self) -> Option<T> {
        if self.addressed.load(Acquire) {
            return None;
        }
        // SAFETY: no address exists, and the load has acquired what the last one wrote (rule 1).
        self.letter.with_mut(|letter| unsafe { (*letter).take() })
    }
}

impl<T> Drop for Mailbox<T> {
    fn drop(&mut self) {
        // A waiter leaves the queue first, so only a bug could get here (rule 2).
        if self.addressed.load(Acquire) {
            std::process::abort();
        }
    }
}

/// The right to put one letter in a mailbox.
pub(crate) struct Address<T>(NonNull<Mailbox<T>>);

// SAFETY: it moves a `T` to the mailbox's thread, and otherwise touches only an atomic.
unsafe impl<T: Send> Send for Address<T> {}

impl<T> Address<T> {
    fn mailbox(&self) -> &Mailbox<T> {
        // SAFETY: the mailbox stays where it is until this address is dropped (rule 2).
        unsafe { self.0.as_ref() }
    }

    pub fn is_of(&self, mailbox: &Mailbox<T>) -> bool {
        self.0 == NonNull::from(mailbox)
    }

    pub fn deliver(self, message: T) {
        // SAFETY: this is the mailbox's one address (rule 1).
        self.mailbox().letter.with_mut(|letter| unsafe { *letter = Some(message) });
    }
}

impl<T> Drop for Address<T> {
    fn drop(&mut self) {
        // The mailbox may be freed as soon as this lands.
        self.mailbox().addressed.store(false, Release);
    }
}
