//! loom explores every interleaving of these small stories, on the real bag. Run `scripts/loom`.
//!
//! loom itself reports two holders of one slot (as a data race) and a lost wake-up (as a deadlock).
//! Each story ends by checking that no slot was lost.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use loom::future::block_on;
use loom::sync::Notify;
use loom::thread::{self, JoinHandle};
use tokio::time::Instant;

use super::{Arrival, Bag, Claim, Refusal};
use crate::clock::Clock;

const GRANT: Duration = Duration::ZERO;
const OFFER: Duration = Duration::MAX;

struct Value {
    uses: usize,
    /// Counts the values that have not been dropped.
    _alive: Arc<()>,
}

struct World {
    bag: Bag<Value>,
    alive: Arc<()>,
    overtaking_limit: Duration,
    arrivals: AtomicUsize,
    start: Instant,
}

type WaitResult = Result<Claim<Value>, Refusal>;

impl World {
    fn add(&self) -> Claim<Value> {
        self.bag.insert(Value { uses: 0, _alive: Arc::clone(&self.alive) }, 0)
    }

    fn alive(&self) -> usize {
        Arc::strong_count(&self.alive) - 1
    }

    /// Made up, since a model must repeat exactly.
    fn arrival(&self) -> Arrival {
        let order = self.arrivals.fetch_add(1, SeqCst) as u64;
        let at = self.start + Duration::from_nanos(order);
        Arrival { at, overtaking_limit: self.overtaking_limit, has_own_timer: false }
    }

    async fn acquire(&self) -> WaitResult {
        match self.bag.claim() {
            Some(claim) => Ok(claim),
            None => self.bag.wait(self.arrival(), None, || {}).await,
        }
    }

    fn give_back(&self, mut claim: Claim<Value>) {
        claim.uses += 1;
        claim.release_unmarked().unwrap_or_else(|claim| self.bag.release(claim));
    }

    fn cycle(&self) {
        self.give_back(block_on(self.acquire()).unwrap());
    }

    fn cycle_unless(&self, expected: Refusal) {
        match block_on(self.acquire()) {
            Ok(claim) => self.give_back(claim),
            Err(refusal) => assert_eq!(refusal, expected),
        }
    }

    fn spawn(self: &Arc<Self>, job: impl FnOnce(&Self) + Send + 'static) -> JoinHandle<()> {
        let world = Arc::clone(self);
        thread::spawn(move || job(&world))
    }

    /// Checks that exactly `slots` can be claimed, empties them, and says how often they were used.
    fn finish(&self, threads: impl IntoIterator<Item = JoinHandle<()>>, slots: usize) -> usize {
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        let left: Vec<_> = std::iter::from_fn(|| self.bag.claim()).collect();
        assert_eq!((left.len(), self.alive(), self.bag.waiting()), (slots, slots, 0));
        left.iter().map(|claim| claim.uses).sum()
    }
}

fn poll_once(future: Pin<&mut impl Future<Output = WaitResult>>) -> Poll<WaitResult> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs the story with every release a grant, with every release an offer, and under overload.
fn model(story: fn(&Arc<World>)) {
    for (overtaking_limit, overloaded) in [(GRANT, false), (OFFER, false), (OFFER, true)] {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound.get_or_insert(2);
        builder.check(move || {
            let bag = Bag::new(2, true, overloaded, Clock::Real);
            let (start, alive, arrivals) = (bag.epoch.start, Arc::default(), AtomicUsize::new(0));
            if let Some(overload) = &mut bag.lobby.lock().overload {
                overload.force(bag.epoch.moment(start));
            }
            story(&Arc::new(World { bag, alive, overtaking_limit, arrivals, start }));
        });
    }
}

#[test]
fn two_borrowers_share_one_slot() {
    model(|world| {
        world.bag.release(world.add());
        let other = world.spawn(World::cycle);
        world.cycle();
        assert_eq!(world.finish([other], 1), 2);
    });
}

#[test]
fn one_release_serves_two_waiters_in_turn() {
    model(|world| {
        let held = world.add();
        let waiters = [world.spawn(World::cycle), world.spawn(World::cycle)];
        world.give_back(held);
        assert_eq!(world.finish(waiters, 1), 3);
    });
}

#[test]
fn a_barger_strands_neither_the_waiter_it_overtook_nor_the_next() {
    model(|world| {
        let held = world.add();
        let waiters = [world.spawn(World::cycle), world.spawn(World::cycle)];
        world.give_back(held);
        world.cycle();
        assert_eq!(world.finish(waiters, 1), 4);
    });
}

#[test]
fn a_waiter_hears_of_whichever_slot_comes_back() {
    model(|world| {
        world.bag.release(world.add());
        world.bag.release(world.add());
        let (kept, returned) = (world.bag.claim().unwrap(), world.bag.claim().unwrap());
        let waiter = world.spawn(World::cycle);
        world.give_back(returned);
        waiter.join().unwrap();
        world.give_back(kept);
        world.finish([], 2);
    });
}

#[test]
fn a_new_slot_reaches_a_waiter() {
    model(|world| {
        let waiter = world.spawn(World::cycle);
        world.give_back(world.add());
        world.finish([waiter], 1);
    });
}

#[test]
fn a_cancelled_waiter_passes_on_what_it_was_given() {
    model(|world| {
        let held = world.add();
        let mut cancelled = Box::pin(world.acquire());
        assert!(poll_once(cancelled.as_mut()).is_pending());
        let threads = [world.spawn(World::cycle), world.spawn(|world| world.give_back(held))];
        drop(cancelled);
        assert_eq!(world.finish(threads, 1), 2);
    });
}

#[test]
fn a_cancelled_newest_waiter_passes_on_what_it_was_given() {
    model(|world| {
        let held = world.add();
        let (mut oldest, mut newest) = (Box::pin(world.acquire()), Box::pin(world.acquire()));
        assert!(poll_once(oldest.as_mut()).is_pending() && poll_once(newest.as_mut()).is_pending());
        let holder = world.spawn(|world| world.give_back(held));
        drop(newest);
        world.give_back(block_on(oldest).unwrap());
        assert_eq!(world.finish([holder], 1), 2);
    });
}

#[test]
fn a_caller_refused_by_a_full_queue_strands_nobody() {
    model(|world| {
        let held = world.add();
        let waiter = world.spawn(World::cycle);
        let late =
            world.spawn(|world| match block_on(world.bag.wait(world.arrival(), Some(1), || {})) {
                Ok(claim) => world.give_back(claim),
                Err(refusal) => assert_eq!(refusal, Refusal::QueueFull),
            });
        world.give_back(held);
        world.finish([waiter, late], 1);
    });
}

#[test]
fn a_waiter_that_changes_its_waker_is_still_woken() {
    model(|world| {
        let held = world.add();
        let mut waiter = pin!(world.acquire());
        assert!(poll_once(waiter.as_mut()).is_pending());
        let holder = world.spawn(|world| world.give_back(held));
        world.give_back(block_on(waiter).unwrap());
        world.finish([holder], 1);
    });
}

#[test]
fn a_timeout_that_races_a_release_loses_no_slot() {
    model(|world| {
        let held = world.add();
        let waiter = world.spawn(|world| world.cycle_unless(Refusal::TimedOut));
        let timer = world.spawn(|world| world.bag.refuse(Some(world.start), Refusal::TimedOut));
        world.give_back(held);
        world.finish([waiter, timer], 1);
    });
}

#[test]
fn the_timer_sees_a_waiter_or_is_alarmed_by_it() {
    model(|world| {
        let alarm = Arc::new(Notify::new());
        let raised = Arc::clone(&alarm);
        let waiter = world.spawn(move |world| {
            let outcome = block_on(world.bag.wait(world.arrival(), None, || raised.notify()));
            assert_eq!(outcome.err(), Some(Refusal::TimedOut));
        });
        while world.bag.watch(None).from.is_none() {
            alarm.wait();
        }
        world.bag.refuse(Some(world.start), Refusal::TimedOut);
        world.finish([waiter], 0);
    });
}

#[test]
fn eviction_reaches_a_slot_wherever_it_is() {
    model(|world| {
        world.bag.release(world.add());
        let borrowers = [world.spawn(World::cycle), world.spawn(World::cycle)];
        drop(world.bag.condemn_beyond(0));
        world.give_back(world.add());
        world.finish(borrowers, 1);
    });
}

#[test]
fn closing_answers_every_waiter_and_empties_every_slot() {
    model(|world| {
        let held = world.add();
        let waiter = world.spawn(|world| world.cycle_unless(Refusal::Closed));
        let holder = world.spawn(|world| world.give_back(held));
        world.bag.close();
        drop(world.bag.condemn_beyond(0));
        world.finish([waiter, holder], 0);
    });
}

#[test]
fn nothing_is_idle_while_suspended_and_nothing_is_lost_after() {
    model(|world| {
        world.bag.release(world.add());
        let borrower = world.spawn(World::cycle);
        world.bag.suspend();
        assert!(world.bag.slots().all(|slot| slot.claim().is_none()));
        world.bag.resume();
        world.finish([borrower], 1);
    });
}

#[test]
fn eviction_reaches_a_slot_on_its_way_to_being_withheld() {
    model(|world| {
        let held = world.add();
        world.bag.suspend();
        let holder = world.spawn(|world| world.give_back(held));
        drop(world.bag.condemn_beyond(0));
        world.finish([holder], 0);
    });
}
