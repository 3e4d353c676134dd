//! What a borrower has done to its session so far.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use bagpool::Verdict;

use crate::effect::Effect;

/// Atomic only because queries take `&self`. The pool orders a loan before its verdict.
#[derive(Default)]
pub(crate) struct SessionState {
    dirty: AtomicBool,
    changed_for_good: AtomicBool,
    /// Requests and transactions that were begun and not seen to end. It is counted down by
    /// success and not by a destructor, so a panic, a cancellation or `mem::forget` all leave it up.
    unfinished: AtomicUsize,
}

impl SessionState {
    pub fn note(&self, effect: Effect) {
        match effect {
            Effect::None => {}
            Effect::Resettable => self.dirty.store(true, Relaxed),
            Effect::Lasting => self.changed_for_good.store(true, Relaxed),
        }
    }

    pub fn begin(&self) {
        self.unfinished.fetch_add(1, Relaxed);
    }

    pub fn finish(&self) {
        self.unfinished.fetch_sub(1, Relaxed);
    }

    pub fn is_dirty(&self) -> bool {
        self.dirty.load(Relaxed)
    }

    pub fn may_be_busy(&self) -> bool {
        self.unfinished.load(Relaxed) > 0
    }

    pub fn verdict(&self) -> Verdict {
        if self.changed_for_good.load(Relaxed) {
            Verdict::Broken
        } else if self.is_dirty() || self.may_be_busy() {
            Verdict::NeedsReset
        } else {
            Verdict::Clean
        }
    }
}
