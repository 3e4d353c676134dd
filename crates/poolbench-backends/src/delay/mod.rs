//! Precise sleeps. tokio's own timer counts whole milliseconds, which is too coarse for a
//! round trip.

#[cfg_attr(target_os = "linux", path = "timerfd.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod alarm;
mod head_start;
#[cfg(all(test, target_os = "linux"))]
mod portable;
mod timer;

use std::pin::Pin;
use std::sync::LazyLock;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use std::{future, thread};

use parking_lot::Mutex;
use poolbench_spec::{Latencies, Style};

use timer::Entry;

static LATENESS: LazyLock<Mutex<Latencies>> = LazyLock::new(Mutex::default);
static LOST_NS: AtomicI64 = AtomicI64::new(0);

/// Never ends early. For [`Style::Threads`] it blocks; for tasks it needs a tokio runtime with
/// I/O enabled.
pub fn sleep_until(style: Style, deadline: Instant) -> impl Future<Output = ()> + Send + Unpin {
    Sleep { style, deadline, entry: None }
}

/// For the harness's own timekeeping, which is no part of [`lateness`].
pub fn block_until(deadline: Instant) {
    if Instant::now() < deadline {
        #[cfg(target_os = "linux")]
        alarm::remove_timer_slack();
        thread::sleep(head_start::wait_for(deadline));
        head_start::finish(deadline);
    }
}

/// How late this process's sleeps have ended. One whose deadline had already passed is not counted.
pub fn lateness() -> Latencies {
    LATENESS.lock().clone()
}

/// The lateness of all this process's sleeps, less what was made up for.
pub fn lost_ns() -> u64 {
    LOST_NS.load(Relaxed).try_into().unwrap_or(0)
}

/// A sleep was shortened by this much, because earlier ones had ended late.
pub(crate) fn note_made_up(time: Duration) {
    LOST_NS.fetch_sub(time.as_nanos() as i64, Relaxed);
}

pub(crate) async fn for_ever<T>(style: Style) -> T {
    match style {
        Style::Tasks => future::pending().await,
        Style::Threads => loop {
            thread::park();
        },
    }
}

struct Sleep {
    style: Style,
    deadline: Instant,
    entry: Option<Entry>,
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let (now, deadline) = (Instant::now(), self.deadline);
        if now >= deadline {
            if self.entry.take().is_some() {
                record_lateness(deadline, now);
            }
            return Poll::Ready(());
        }
        if self.style == Style::Threads {
            block_until(deadline);
            record_lateness(deadline, Instant::now());
            return Poll::Ready(());
        }
        self.entry.get_or_insert_with(|| Entry::new(deadline)).wake_when_due(context.waker());
        Poll::Pending
    }
}

fn record_lateness(deadline: Instant, woke: Instant) {
    LOST_NS.fetch_add((woke - deadline).as_nanos() as i64, Relaxed);
    // To wait for the lock would make this sleep later still.
    if let Some(mut lateness) = LATENESS.try_lock() {
        lateness.record((woke - deadline).as_nanos() as u64);
    }
}
