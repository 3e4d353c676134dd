//! The primitives that the bag is built on: the standard library's, or loom's when it is modelled.

use std::sync::PoisonError;

#[cfg(bagpool_loom)]
use loom::sync as primitives;
#[cfg(not(bagpool_loom))]
use std::sync as primitives;

#[cfg(bagpool_loom)]
pub(crate) use loom::cell::UnsafeCell;
pub(crate) use primitives::atomic::{AtomicBool, AtomicU32};

/// A mutex that ignores poison: no manager's or borrower's code runs under it.
pub(crate) struct Mutex<T>(primitives::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(primitives::Mutex::new(value))
    }

    pub fn lock(&self) -> primitives::MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The standard cell behind loom's interface.
#[cfg(not(bagpool_loom))]
pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(bagpool_loom))]
impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}
