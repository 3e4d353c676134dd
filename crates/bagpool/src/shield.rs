//! Keeps a panic in somebody else's code from ending the keeper, and the pool with it.

use std::panic::{self, AssertUnwindSafe};

pub(crate) fn shielded<T: Default>(call: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_default()
}
