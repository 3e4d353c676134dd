//! All of the crate's unsafe code, behind interfaces that safe code cannot misuse.

#![allow(unsafe_code)]

mod mailbox;
mod slot;
mod sync;

pub(super) use mailbox::{Address, Mailbox};
pub(crate) use slot::Claim;
pub(super) use slot::{Slot, Slots};
pub(super) use sync::{AtomicBool, Mutex};
