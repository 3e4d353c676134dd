//! What a borrower has done to its session so far.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed};

use bagpool::Verdict;

use crate::effect::Effect;

/// Atomic only because queries take `&self`. The pool orders a loan before its verdict.
#[derive(Default)]
pub(crate) struct SessionState {
    /// The worst `Effect` that is in force.
    effect: AtomicU8,
    /// Requests and transactions that were begun and not seen to end. It is counted down by
    /// success and not by a destructor, so a panic, a cancellation or `mem::forget` all leave it up.
    unfinished: AtomicUsize,
    ran_statement: AtomicBool,
    /// SQL outside a `Transaction` has made a local setting, which ended with that request.
    had_local_setting: AtomicBool,
    write_refused: AtomicBool,
    pub in_transaction: bool,
}

impl SessionState {
    /// A statement is about to run.
    pub fn note(&self, effect: Effect) {
        self.ran_statement.store(true, Relaxed);
        if effect >= Effect::Resettable || (self.in_transaction && effect > Effect::None) {
            self.effect.fetch_max(effect as u8, Relaxed);
        } else if effect > Effect::None {
            self.had_local_setting.store(true, Relaxed);
        }
    }

    pub fn may_be_read_only_by_choice(&self) -> bool {
        self.has(Effect::LocalMode) || self.had_local_setting.load(Relaxed)
    }

    pub fn has(&self, effect: Effect) -> bool {
        self.effect.load(Relaxed) >= effect as u8
    }

    pub fn begin(&self) {
        self.unfinished.fetch_add(1, Relaxed);
    }

    pub fn finish(&self) {
        self.unfinished.fetch_sub(1, Relaxed);
    }

    pub fn leave_transaction(&mut self) {
        self.in_transaction = false;
        if !self.has(Effect::Resettable) {
            *self.effect.get_mut() = Effect::None as u8;
        }
    }

    pub fn may_be_busy(&self) -> bool {
        self.unfinished.load(Relaxed) > 0
    }

    pub fn note_refused_write(&self) {
        self.write_refused.store(true, Relaxed);
    }

    pub fn was_refused_a_write(&self) -> bool {
        self.write_refused.load(Relaxed)
    }

    /// Takes what has been done so far for the session's set-up. Says whether there was any.
    pub fn adopt_as_setup(&self) -> bool {
        if !self.has(Effect::Lasting) {
            self.effect.store(Effect::None as u8, Relaxed);
            self.unfinished.store(0, Relaxed);
        }
        self.ran_statement.load(Relaxed)
    }

    pub fn verdict(&self) -> Verdict {
        if self.has(Effect::Lasting) {
            Verdict::Broken
        } else if self.has(Effect::Resettable) || self.may_be_busy() || self.was_refused_a_write() {
            Verdict::NeedsReset
        } else {
            Verdict::Clean
        }
    }
}
