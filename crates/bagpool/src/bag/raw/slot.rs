//! Slots, and the claims that own their contents.
//!
//! A slot's whole protocol is one atomic word:
//!
//! ```text
//!           insert           release
//!   VACANT -------> TAKEN ------------> IDLE
//!          <-------       <------------
//!         drop claim          claim
//! ```
//!
//! Anybody may add `WANTED` or `CONDEMNED` to a taken slot. Either makes the holder's quick release
//! fail, so the holder learns of waiters, eviction and closing from the very compare-and-swap that
//! it had to do anyway, and no message can slip between a check and the release.
//!
//! Two rules make this sound:
//!
//! 1. Exactly one [`Claim`] exists for a taken slot, and only a claim touches the contents. Every
//!    change to `TAKEN` acquires, and every change from it releases.
//! 2. An occupied slot owns a reference to the chunk that it lies in. A claim therefore needs no
//!    count of its own, but must not touch the slot once it has let go.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};

use crossbeam_utils::CachePadded;

use super::sync::{AtomicU32, UnsafeCell};
use crate::usage::Usage;

const VACANT: u32 = 0;
const IDLE: u32 = 1;
const TAKEN: u32 = 2;
/// Somebody may be waiting: the release must go through the queue.
const WANTED: u32 = 4;
/// The contents must never be idle again.
const CONDEMNED: u32 = 8;

/// Enough for most pools, and small enough that a huge maximum costs nothing until it is used.
const LARGEST_FIRST_CHUNK: usize = 64;

type Chunk<T> = Arc<[CachePadded<Slot<T>>]>;

/// A list of slots that grows without moving any. Occupied slots outlive it.
pub(crate) struct Slots<T> {
    chunk: Chunk<T>,
    rest: OnceLock<Box<Slots<T>>>,
}

impl<T> Slots<T> {
    pub fn new(expected: usize) -> Self {
        Self::numbered(0, expected.clamp(1, LARGEST_FIRST_CHUNK))
    }

    fn numbered(first: usize, count: usize) -> Self {
        let slots = (first..first + count).map(|index| Slot::vacant(index).into());
        Self { chunk: slots.collect(), rest: OnceLock::new() }
    }

    #[inline]
    pub fn get(&self, mut index: usize) -> Option<&Slot<T>> {
        let mut slots = self;
        while index >= slots.chunk.len() {
            index -= slots.chunk.len();
            slots = slots.rest.get()?;
        }
        Some(&slots.chunk[index])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Slot<T>> {
        std::iter::successors(Some(self), |slots| slots.rest.get().map(Box::as_ref))
            .flat_map(|slots| slots.chunk.iter().map(Deref::deref))
    }

    /// Puts `value` in the first vacant slot from index `from` on. The claim starts out wanted,
    /// because a waiter that passed the slot while it was vacant could not mark it.
    pub fn insert(&self, value: T, from: usize) -> Claim<T> {
        let mut candidates = self.chunk.iter().skip(from.saturating_sub(self.chunk[0].index));
        let Some(slot) = candidates.find(|slot| slot.take(VACANT, WANTED)) else {
            let next = self.chunk[0].index + self.chunk.len();
            let doubled = || Box::new(Self::numbered(next, next));
            return self.rest.get_or_init(doubled).insert(value, from);
        };
        let occupant = Occupant { value, _chunk: Arc::clone(&self.chunk) };
        // SAFETY: this thread has just taken the slot, and has made no claim yet (rule 1).
        slot.contents.with_mut(|c| unsafe { *c = Some(occupant) });
        Claim(NonNull::from(&**slot))
    }
}

// In this order, the state shares a cache line with what each loan writes.
#[repr(C)]
pub(crate) struct Slot<T> {
    state: AtomicU32,
    index: usize,
    pub usage: Usage,
    contents: UnsafeCell<Option<Occupant<T>>>,
}

struct Occupant<T> {
    value: T,
    _chunk: Chunk<T>,
}

// SAFETY: like a mutex, a slot gives its contents to one thread at a time (rule 1).
unsafe impl<T: Send> Sync for Slot<T> {}
// SAFETY: a slot owns its contents, and nothing else in it belongs to a thread.
unsafe impl<T: Send> Send for Slot<T> {}

impl<T> Slot<T> {
    fn vacant(index: usize) -> Self {
        Self {
            state: AtomicU32::new(VACANT),
            index,
            usage: Usage::default(),
            contents: UnsafeCell::new(None),
        }
    }

    #[inline]
    fn take(&self, from: u32, marks: u32) -> bool {
        swap(&self.state, from, TAKEN | marks, Acquire)
    }

    #[inline]
    pub fn claim(&self) -> Option<Claim<T>> {
        self.take(IDLE, 0).then(|| Claim(NonNull::from(self)))
    }

    /// Claims the slot if it is idle. Either way, its next release goes through the queue.
    pub fn claim_or_want(&self) -> Option<Claim<T>> {
        self.claim_or_mark(WANTED)
    }

    /// Has the contents dropped: by the caller if they are idle, and otherwise by their holder.
    pub fn condemn(&self) -> Option<Claim<T>> {
        self.claim_or_mark(CONDEMNED)
    }

    fn claim_or_mark(&self, mark: u32) -> Option<Claim<T>> {
        let before = self.state.fetch_update(Acquire, Relaxed, |state| {
            (state != VACANT && state & mark == 0).then_some(state & !IDLE | TAKEN | mark)
        });
        (before == Ok(IDLE)).then(|| Claim(NonNull::from(self)))
    }

    pub fn is_idle(&self) -> bool {
        self.state.load(Relaxed) == IDLE
    }

    /// Whether the slot is occupied and not condemned.
    pub fn is_live(&self) -> bool {
        let state = self.state.load(Relaxed);
        state != VACANT && state & CONDEMNED == 0
    }
}

/// Looks first: a swap that fails costs as much as one that succeeds, and steals the cache line.
#[inline]
fn swap(state: &AtomicU32, from: u32, to: u32, order: Ordering) -> bool {
    state.load(Relaxed) == from && state.compare_exchange(from, to, order, Relaxed).is_ok()
}

/// Sole ownership of a slot's contents. Dropping it drops them and vacates the slot.
pub(crate) struct Claim<T>(NonNull<Slot<T>>);

// SAFETY: a claim owns its `T` as a `Box` would, and the rest of the slot is atomic or constant.
unsafe impl<T: Send> Send for Claim<T> {}
// SAFETY: a shared claim gives out only `&T`.
unsafe impl<T: Sync> Sync for Claim<T> {}

impl<T> Claim<T> {
    #[inline]
    fn slot(&self) -> &Slot<T> {
        // SAFETY: the slot is occupied while its claim exists, so it is allocated (rule 2).
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub fn index(&self) -> usize {
        self.slot().index
    }

    #[inline]
    pub fn usage(&self) -> &Usage {
        &self.slot().usage
    }

    pub fn is_condemned(&self) -> bool {
        !self.slot().is_live()
    }

    /// Makes the slot idle, unless it is wanted or condemned.
    #[inline]
    pub fn release_unmarked(self) -> Result<(), Self> {
        self.release_from(TAKEN)
    }

    /// Makes the slot idle, unless it is condemned. The caller answers for any waiters.
    pub fn release_wanted(self) -> Result<(), Self> {
        // A mark is never taken off a held slot, so the states can be tried in this order.
        self.release_unmarked().or_else(|claim| claim.release_from(TAKEN | WANTED))
    }

    #[inline]
    fn release_from(self, expected: u32) -> Result<(), Self> {
        let claim = ManuallyDrop::new(self);
        // Another thread may free the slot as soon as the swap lands. As in `Arc::drop`, only a
        // reference to the atomic itself is in use at that moment.
        let state = &claim.slot().state;
        if swap(state, expected, IDLE, Release) {
            Ok(())
        } else {
            Err(ManuallyDrop::into_inner(claim))
        }
    }
}

impl<T> Deref for Claim<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the claim is the only way to the contents (rule 1), and they are present from
        // `insert` until the claim is dropped.
        let read = |c: *const Option<Occupant<T>>| unsafe { (*c).as_ref().unwrap_unchecked() };
        &self.slot().contents.with(read).value
    }
}

impl<T> DerefMut for Claim<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`, and the claim is borrowed exclusively.
        let write = |c: *mut Option<Occupant<T>>| unsafe { (*c).as_mut().unwrap_unchecked() };
        &mut self.slot().contents.with_mut(write).value
    }
}

impl<T> Drop for Claim<T> {
    fn drop(&mut self) {
        // SAFETY: the slot is still taken (rule 1).
        let occupant = self.slot().contents.with_mut(|c| unsafe { (*c).take() });
        // A store would do, but loom cannot order one against a concurrent mark.
        self.slot().state.swap(VACANT, Release);
        // Last, since this may free the slot (rule 2).
        drop(occupant);
    }
}
