//! Ways to wait that work on any thread, inside a runtime or not.

use std::convert::Infallible;
use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use futures_timer::Delay;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::{self, Instant};

use crate::bag::Refusal;
use crate::clock::Clock;
use crate::manager::Manager;
use crate::shared::Shared;

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl<M: Manager> Shared<M> {
    /// Whether the pool's runtime may be idle or paused while the caller runs.
    #[inline]
    pub fn may_stand_still(&self) -> bool {
        let is_the_pools = |runtime: Handle| runtime.id() == self.runtime.id();
        self.clock == Clock::Runtime && !Handle::try_current().is_ok_and(is_the_pools)
    }

    /// Runs `future` for at most `limit`, wherever the caller runs.
    #[inline]
    pub fn within<T>(
        &self,
        limit: Option<Duration>,
        mut future: Pin<&mut impl Future<Output = Result<T, Refusal>>>,
    ) -> impl Future<Output = Result<T, Refusal>> {
        let mut expiry = limit.map(|limit| Box::pin(self.expiry(limit)));
        poll_fn(move |context| match (future.as_mut().poll(context), &mut expiry) {
            (Poll::Pending, Some(expiry)) => expiry.as_mut().poll(context).map(Err),
            (outcome, _) => outcome,
        })
    }

    async fn expiry(&self, limit: Duration) -> Refusal {
        if !self.may_stand_still() {
            let Err(refusal) =
                self.timeout_at(self.clock.now() + limit, pending::<Infallible>()).await;
            return refusal;
        }
        Delay::new(limit / 2).await;
        let probe = self.runtime.spawn(async {});
        Delay::new(limit / 2).await;
        timeout_by(Some(&probe))
    }

    /// A timeout on the pool's runtime, whatever executor polls it.
    pub async fn timeout_at<F: Future>(
        &self,
        deadline: Instant,
        future: F,
    ) -> Result<F::Output, Refusal> {
        let mut timeout = pin!({
            let _runtime = self.runtime.enter();
            time::timeout_at(deadline, future)
        });
        poll_fn(|context| {
            // A runtime closes the pool before its timers, which would then panic if polled.
            if self.ledger().closed {
                return Poll::Ready(Err(Refusal::Closed));
            }
            timeout.as_mut().poll(context).map_err(|_| Refusal::TimedOut)
        })
        .await
    }

    /// [`within`](Self::within), for a thread.
    pub fn block_within<T>(
        &self,
        limit: Duration,
        future: impl Future<Output = T>,
    ) -> Result<T, Refusal> {
        let mut future = pin!(future);
        if let Some(output) = self.block_on(limit / 2, &mut future) {
            return Ok(output);
        }
        let probe = (self.clock == Clock::Runtime).then(|| self.runtime.spawn(async {}));
        self.block_on(limit / 2, future).ok_or_else(|| timeout_by(probe.as_ref()))
    }

    /// Runs `future` on this thread for at most `limit`. Unlike tokio's `block_on`, it needs no
    /// worker to keep the time, and does not panic inside a runtime.
    pub fn block_on<F: Future>(&self, limit: Duration, future: F) -> Option<F::Output> {
        let start = std::time::Instant::now();
        let _runtime = self.runtime.enter();
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        // Inside a task whose budget is spent, tokio's resources would never become ready.
        let mut future = pin!(tokio::task::coop::unconstrained(future));
        loop {
            if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                return Some(output);
            }
            thread::park_timeout(limit.checked_sub(start.elapsed())?);
        }
    }
}

/// `probe` is an empty task that the pool's runtime was given half-way through the wait.
fn timeout_by(probe: Option<&JoinHandle<()>>) -> Refusal {
    if probe.is_none_or(JoinHandle::is_finished) { Refusal::TimedOut } else { Refusal::RuntimeIdle }
}
