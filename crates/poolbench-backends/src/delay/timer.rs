//! One alarm and one queue of deadlines for each runtime, however many tasks sleep.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::task::Waker;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::runtime::{Handle, Id};

use super::alarm::Alarm;
use super::head_start;

/// The number tells equal deadlines apart.
type Key = (Instant, u64);

struct Timer {
    runtime: Id,
    alarm: Alarm,
    entries_made: AtomicU64,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    sleepers: BTreeMap<Key, Waker>,
    /// No later than the first sleeper's deadline.
    alarm_at: Option<Instant>,
}

impl Timer {
    fn current() -> Arc<Self> {
        static ALL: Mutex<Vec<Weak<Timer>>> = Mutex::new(Vec::new());
        thread_local!(static LAST: RefCell<Weak<Timer>> = const { RefCell::new(Weak::new()) });

        let runtime = Handle::current().id();
        let ours = |timer: &Weak<Self>| timer.upgrade().filter(|timer| timer.runtime == runtime);
        LAST.with_borrow(ours).unwrap_or_else(|| {
            let mut all = ALL.lock();
            all.retain(|timer| timer.strong_count() > 0);
            let timer = all.iter().find_map(ours).unwrap_or_else(|| {
                let timer = Self::start(runtime);
                all.push(Arc::downgrade(&timer));
                timer
            });
            LAST.set(Arc::downgrade(&timer));
            timer
        })
    }

    fn start(runtime: Id) -> Arc<Self> {
        let alarm = Alarm::new().unwrap_or_else(|error| panic!("cannot make a timer: {error}"));
        let timer =
            Arc::new(Self { runtime, alarm, entries_made: 0.into(), queue: Mutex::default() });
        tokio::spawn(timer.clone().run());
        timer
    }

    async fn run(self: Arc<Self>) {
        let mut due = Vec::new();
        while self.alarm.rung().await.is_ok() {
            let alarm_at = self.queue.lock().alarm_at;
            if let Some(deadline) = alarm_at {
                head_start::finish(deadline);
            }
            self.take_due(&mut due);
            due.drain(..).for_each(Waker::wake);
        }
    }

    fn take_due(&self, due: &mut Vec<Waker>) {
        let mut queue = self.queue.lock();
        let now = Instant::now();
        while let Some(first) = queue.sleepers.first_entry().filter(|first| first.key().0 <= now) {
            due.push(first.remove());
        }
        queue.alarm_at = queue.sleepers.first_key_value().map(|(key, _)| key.0);
        if let Some(next) = queue.alarm_at {
            self.alarm.set(head_start::wait_for(next));
        }
    }
}

/// A place in the current runtime's queue, given up on drop.
pub(super) struct Entry {
    timer: Arc<Timer>,
    key: Key,
}

impl Entry {
    pub(super) fn new(deadline: Instant) -> Self {
        let timer = Timer::current();
        Self { key: (deadline, timer.entries_made.fetch_add(1, Relaxed)), timer }
    }

    pub(super) fn wake_when_due(&self, waker: &Waker) {
        let deadline = self.key.0;
        let mut queue = self.timer.queue.lock();
        let replaced = queue.sleepers.insert(self.key, waker.clone());
        if queue.alarm_at.is_none_or(|at| deadline < at) {
            queue.alarm_at = Some(deadline);
            self.timer.alarm.set(head_start::wait_for(deadline));
        }
        // Dropping a waker can drop a task, and with it another entry.
        drop((queue, replaced));
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let waker = self.timer.queue.lock().sleepers.remove(&self.key);
        drop(waker);
    }
}
