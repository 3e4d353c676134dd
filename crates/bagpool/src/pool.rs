//! The pool's public face.

use std::cmp::Reverse;
use std::fmt;
use std::panic::Location;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::coop;

use crate::acquire::WhenEmpty::{GiveUp, Queue};
use crate::builder::Builder;
use crate::clock::FOREVER;
use crate::error::{BuildError, Error};
use crate::get::get;
use crate::guard::Pooled;
use crate::ledger::Size;
use crate::manager::Manager;
use crate::metrics::Metrics;
use crate::settings::Settings;
use crate::shared::Shared;
use crate::status::{Loan, Status};

/// A pool of connections, for tasks and threads alike.
///
/// Clones share one pool, which closes when the last of them is dropped.
pub struct Pool<M: Manager> {
    shared: Arc<Shared<M>>,
    closer: Arc<CloseOnDrop<M>>,
}

struct CloseOnDrop<M: Manager>(Arc<Shared<M>>);

impl<M: Manager> Drop for CloseOnDrop<M> {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl<M: Manager> Pool<M> {
    /// Starts from the default settings.
    pub fn builder(manager: M) -> Builder<M> {
        Builder::new(manager)
    }

    pub(crate) fn new(shared: Arc<Shared<M>>) -> Self {
        let closer = Arc::new(CloseOnDrop(Arc::clone(&shared)));
        Self { shared, closer }
    }

    /// Borrows a connection, waiting for at most the acquire timeout.
    ///
    /// Dropping the future at any point loses no connection and no capacity.
    #[track_caller]
    #[inline]
    pub fn get(&self) -> impl Future<Output = Result<Pooled<M>, Error<M::Error>>> + Send {
        get(&self.shared, Location::caller(), None)
    }

    /// Like [`get`](Self::get), with this timeout in place of the pool's, shorter or longer.
    #[track_caller]
    #[inline]
    pub fn get_timeout(
        &self,
        timeout: Duration,
    ) -> impl Future<Output = Result<Pooled<M>, Error<M::Error>>> + Send {
        get(&self.shared, Location::caller(), Some(timeout.min(FOREVER)))
    }

    /// Like [`get`](Self::get), but blocks the thread. Do not call it from a task.
    #[track_caller]
    #[inline]
    pub fn get_blocking(&self) -> Result<Pooled<M>, Error<M::Error>> {
        self.get_timeout_blocking(self.shared.settings.acquire_timeout)
    }

    /// Like [`get_timeout`](Self::get_timeout), for a thread.
    #[track_caller]
    #[inline]
    pub fn get_timeout_blocking(&self, timeout: Duration) -> Result<Pooled<M>, Error<M::Error>> {
        let (shared, borrower) = (&*self.shared, Location::caller());
        shared.lend_now(borrower).or_else(|leftover| {
            let caller = shared.thread(borrower, timeout.min(FOREVER), Queue);
            let outcome = shared.lend_to_thread(leftover, &caller);
            outcome.map_err(|refusal| shared.fail(refusal, &caller))
        })
    }

    /// Borrows an idle connection if there is one. It never queues, but does wait for a validation
    /// that is due. If nothing is idle the pool starts to grow, so a later call may succeed.
    #[track_caller]
    pub fn try_get(&self) -> impl Future<Output = Option<Pooled<M>>> + Send {
        let (shared, borrower) = (&*self.shared, Location::caller());
        async move {
            coop::consume_budget().await;
            let leftover = match shared.lend_now(borrower) {
                Ok(connection) => return Some(connection),
                Err(leftover) => leftover,
            };
            let caller = shared.task(borrower, None, GiveUp);
            let limit = leftover.as_ref().map(|_| caller.timeout);
            shared.within(limit, pin!(shared.lend_later(leftover, &caller))).await.ok()
        }
    }

    /// Like [`try_get`](Self::try_get), for a thread.
    #[track_caller]
    pub fn try_get_blocking(&self) -> Option<Pooled<M>> {
        let (shared, borrower) = (&*self.shared, Location::caller());
        let validated = |leftover| {
            let caller = shared.thread(borrower, shared.settings.acquire_timeout, GiveUp);
            shared.lend_to_thread(leftover, &caller)
        };
        shared.lend_now(borrower).or_else(validated).ok()
    }

    /// Waits, for at most the acquire timeout, until `min_idle` connections are open, and at least
    /// one. Call it at start-up to find a wrong address or password there and then.
    pub async fn ready(&self) -> Result<(), Error<M::Error>> {
        self.shared.ready().await
    }

    /// Like [`ready`](Self::ready), for a thread.
    pub fn ready_blocking(&self) -> Result<(), Error<M::Error>> {
        let (shared, start) = (&self.shared, self.shared.clock.now());
        let outcome = shared.block_within(shared.settings.acquire_timeout, self.ready());
        outcome.unwrap_or_else(|refusal| Err(shared.explain(refusal, start)))
    }

    /// Changes both limits. Surplus connections close now if idle, and otherwise when returned.
    pub fn resize(&self, max_size: usize, min_idle: usize) -> Result<(), BuildError> {
        let size = Size { max: max_size, min_idle };
        size.check()?;
        tracing::info!(pool = self.name(), max_size, min_idle, "resizing");
        self.shared.resize(size);
        Ok(())
    }

    /// Replaces every connection, after a failover or a change of credentials. Borrowers keep
    /// theirs until they return it. No later caller gets one that was open or opening before.
    pub fn evict_all(&self) {
        tracing::info!(pool = self.name(), "evicting every connection");
        self.shared.evict_all();
    }

    /// Stops lending and connecting. Callers queue, and time out as usual.
    pub fn suspend(&self) {
        tracing::info!(pool = self.name(), "suspending");
        self.shared.bag.suspend();
    }

    /// Ends a suspension.
    pub fn resume(&self) {
        tracing::info!(pool = self.name(), "resuming");
        self.shared.bag.resume();
        self.shared.announce_change();
    }

    /// Fails every waiting and later caller with [`Error::Closed`], and closes each connection as
    /// soon as it is not in use. To wait for that, see [`closed`](Self::closed).
    pub fn close(&self) {
        tracing::info!(pool = self.name(), "closing");
        self.shared.close();
    }

    /// Waits until the pool has been closed, and every connection returned and disconnected.
    pub async fn closed(&self) {
        self.shared.drained().await;
    }

    /// Like [`closed`](Self::closed), for a thread.
    pub fn closed_blocking(&self) {
        self.shared.block_on(FOREVER, self.closed());
    }

    /// Whether the pool has stopped lending for good.
    pub fn is_closed(&self) -> bool {
        self.shared.ledger().closed
    }

    /// The counts now. This reads every slot, so that borrowing need count nothing pool-wide.
    pub fn status(&self) -> Status {
        self.shared.status()
    }

    /// The totals so far.
    pub fn metrics(&self) -> Metrics {
        let mut metrics = self.shared.ledger().metrics;
        for slot in self.shared.bag.slots() {
            slot.usage.add_to(&mut metrics);
        }
        metrics
    }

    /// Who holds each connection that is in use, longest first.
    pub fn loans(&self) -> Vec<Loan> {
        let mut loans: Vec<_> = self.shared.loans().collect();
        loans.sort_by_key(|loan| Reverse(loan.held));
        loans
    }

    /// The settings that the pool was built with.
    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// The manager that the pool was built with.
    pub fn manager(&self) -> &M {
        &self.shared.manager
    }

    fn name(&self) -> &str {
        &self.shared.settings.name
    }
}

impl<M: Manager> Clone for Pool<M> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), closer: Arc::clone(&self.closer) }
    }
}

impl<M: Manager> fmt::Debug for Pool<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("name", &self.name())
            .field("status", &self.status())
            .finish_non_exhaustive()
    }
}
