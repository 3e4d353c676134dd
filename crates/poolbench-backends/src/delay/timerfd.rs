//! Linux's alarm: a timerfd, which wakes the runtime through its own epoll.

use std::io;
use std::num::NonZero;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
    timerfd_settime,
};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub(super) struct Alarm(AsyncFd<OwnedFd>);

impl Alarm {
    #[expect(unsafe_code)]
    pub(super) fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
        let timer = timerfd_create(TimerfdClockId::Monotonic, flags)?;
        // SAFETY: an `OwnedFd` keeps one descriptor open until it is dropped, with the `AsyncFd`.
        Ok(Self(unsafe { AsyncFd::register_with_interest(timer, Interest::READABLE) }?))
    }

    /// Takes the place of any earlier setting.
    pub(super) fn set(&self, wait: Duration) {
        // Zero would switch the timer off.
        let wait = wait.max(Duration::from_nanos(1));
        let it_value = wait.try_into().expect("the gap between two instants fits a timespec");
        let setting = Itimerspec { it_interval: Timespec::default(), it_value };
        timerfd_settime(&self.0, TimerfdTimerFlags::empty(), &setting)
            .expect("the descriptor and the time are valid");
    }

    /// Fails once the runtime is shutting down.
    pub(super) async fn rung(&self) -> io::Result<()> {
        // tokio's epoll is edge-triggered and each `set` clears the count, so nothing need be read.
        self.0.readable().await?.clear_ready();
        Ok(())
    }
}

/// By default the kernel may end a thread's sleep 50 µs late, to save wake-ups.
pub(super) fn remove_timer_slack() {
    thread_local! {
        // If this is refused, the lateness that is recorded shows it.
        static REMOVED: bool = rustix::thread::set_current_timer_slack(NonZero::new(1)).is_ok();
    }
    REMOVED.with(|_| ());
}
