//! Pools for synchronous drivers.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{io, panic, thread};

use tokio::runtime::{self, Handle, Runtime};

use crate::manager::{Manager, Verdict};

/// A [`Manager`] whose methods block. Wrap it in [`Blocking`] to build a pool.
///
/// `connect`, `validate`, `reset` and the connection's `Drop` each run on a helper thread, so one
/// that hangs holds up no caller and no other connection. A thread cannot be interrupted: after a
/// timeout the pool stops counting that connection, and drops it when the call returns. Set the
/// driver's own timeouts too, so that it does return.
pub trait BlockingManager: Send + Sync + 'static {
    /// What the pool lends.
    type Connection: Send + 'static;
    /// What the driver fails with.
    type Error: std::error::Error + Send + Sync + 'static;

    /// See [`Manager::connect`].
    fn connect(&self) -> Result<Self::Connection, Self::Error>;

    /// See [`Manager::validate`].
    fn validate(&self, connection: &mut Self::Connection) -> Result<(), Self::Error>;

    /// See [`Manager::verdict`]. This one must not block.
    fn verdict(&self, _connection: &Self::Connection) -> Verdict {
        Verdict::Clean
    }

    /// See [`Manager::reset`].
    fn reset(&self, _connection: &mut Self::Connection) -> Result<(), Self::Error> {
        Ok(())
    }

    /// See [`Manager::is_permanent`].
    fn is_permanent(&self, _error: &Self::Error) -> bool {
        false
    }
}

/// Makes a [`Manager`] of a [`BlockingManager`].
pub struct Blocking<M> {
    manager: Arc<M>,
    /// Used only for its blocking threads. They are not the application's, because a hung call
    /// would use up one of those and stop that runtime from shutting down.
    helpers: Option<Runtime>,
}

impl<M: BlockingManager> Blocking<M> {
    /// Helper threads start when they are needed, and end when they have been idle for a while.
    pub fn new(manager: M) -> io::Result<Self> {
        const NO_PRACTICAL_LIMIT: usize = 1 << 20;
        let helpers = runtime::Builder::new_current_thread()
            .max_blocking_threads(NO_PRACTICAL_LIMIT)
            .thread_name("bagpool-helper")
            .build()?;
        Ok(Self { manager: Arc::new(manager), helpers: Some(helpers) })
    }

    async fn run<R: Send + 'static>(&self, call: impl FnOnce(&M) -> R + Send + 'static) -> R {
        let manager = Arc::clone(&self.manager);
        let helpers = self.helpers.as_ref().expect("present until dropped");
        let outcome = helpers.spawn_blocking(move || call(&manager)).await;
        outcome.unwrap_or_else(|error| panic::resume_unwind(error.into_panic()))
    }

    /// Moves the connection to a helper and back. Cancelled, it leaves an empty shell to close.
    async fn run_on<R: Send + 'static>(
        &self,
        connection: &mut BlockingConnection<M::Connection>,
        call: fn(&M, &mut M::Connection) -> R,
    ) -> R {
        let mut moved = BlockingConnection(connection.0.take());
        let (result, back) = self.run(move |m| (call(m, &mut moved), moved)).await;
        *connection = back;
        result
    }
}

impl<M: BlockingManager> Manager for Blocking<M> {
    type Connection = BlockingConnection<M::Connection>;
    type Error = M::Error;

    async fn connect(&self) -> Result<Self::Connection, M::Error> {
        self.run(|manager| Ok(BlockingConnection(Some(manager.connect()?)))).await
    }

    async fn validate(&self, connection: &mut Self::Connection) -> Result<(), M::Error> {
        self.run_on(connection, M::validate).await
    }

    #[inline]
    fn verdict(&self, connection: &Self::Connection) -> Verdict {
        self.manager.verdict(connection)
    }

    async fn reset(&self, connection: &mut Self::Connection) -> Result<(), M::Error> {
        self.run_on(connection, M::reset).await
    }

    async fn disconnect(&self, connection: Self::Connection) {
        self.run(move |_| drop(connection.take())).await;
    }

    fn is_permanent(&self, error: &M::Error) -> bool {
        self.manager.is_permanent(error)
    }
}

impl<M> Deref for Blocking<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.manager
    }
}

impl<M> Drop for Blocking<M> {
    fn drop(&mut self) {
        if let Some(helpers) = self.helpers.take() {
            helpers.shutdown_background();
        }
    }
}

/// A synchronous driver's connection, which is never dropped on an async worker.
#[derive(Debug)]
pub struct BlockingConnection<C: Send + 'static>(Option<C>);

const PRESENT: &str = "only a connection that is being closed is empty";

impl<C: Send> BlockingConnection<C> {
    /// The driver's own connection, for use after [`detach`](crate::Pooled::detach).
    pub fn into_inner(self) -> C {
        self.take().expect(PRESENT)
    }

    fn take(mut self) -> Option<C> {
        self.0.take()
    }
}

impl<C: Send> Deref for BlockingConnection<C> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        self.0.as_ref().expect(PRESENT)
    }
}

impl<C: Send> DerefMut for BlockingConnection<C> {
    #[inline]
    fn deref_mut(&mut self) -> &mut C {
        self.0.as_mut().expect(PRESENT)
    }
}

impl<C: Send> Drop for BlockingConnection<C> {
    fn drop(&mut self) {
        // Reached with a connection when a call was abandoned or the runtime is shutting down.
        if let Some(connection) = self.0.take()
            && Handle::try_current().is_ok()
        {
            thread::spawn(move || drop(connection));
        }
    }
}
