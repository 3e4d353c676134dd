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
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Instant;
use std::{future, thread};

use poolbench_spec::Style;

use timer::Entry;

static SLEEPS: AtomicU64 = AtomicU64::new(0);
static LATENESS_NS: AtomicU64 = AtomicU64::new(0);

/// Never ends early. For [`Style::Threads`] it blocks; for tasks it needs a tokio runtime with
/// I/O enabled.
pub fn sleep_until(style: Style, deadline: Instant) -> impl Future<Output = ()> + Send + Unpin {
    Sleep { style, deadline, entry: None }
}

/// How late this process's sleeps have ended. One whose deadline had already passed is not counted.
pub fn mean_lateness_ns() -> Option<f64> {
    let sleeps = SLEEPS.load(Relaxed);
    (sleeps > 0).then(|| LATENESS_NS.load(Relaxed) as f64 / sleeps as f64)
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
            #[cfg(target_os = "linux")]
            alarm::remove_timer_slack();
            thread::sleep(head_start::wait_for(deadline));
            head_start::finish(deadline);
            record_lateness(deadline, Instant::now());
            return Poll::Ready(());
        }
        self.entry.get_or_insert_with(|| Entry::new(deadline)).wake_when_due(context.waker());
        Poll::Pending
    }
}

fn record_lateness(deadline: Instant, woke: Instant) {
    LATENESS_NS.fetch_add((woke - deadline).as_nanos() as u64, Relaxed);
    SLEEPS.fetch_add(1, Relaxed);
}
