//! The textbook pool: one lock round a queue, and a condition variable for those who wait.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use poolbench_backends::{Backend, Connection, now};
use poolbench_runner::{AcquireError, BuildError, Guard, Pool, Settings};
use poolbench_spec::Style;

use crate::manager::is_reusable;
use crate::setup::{inlined, required_size};

pub struct Locked<B: Backend> {
    backend: B,
    /// One entry for each connection that may still be lent; `None` is one not yet opened.
    free: Mutex<VecDeque<Option<B::Connection>>>,
    returned: Condvar,
    /// Whether the lock goes to the thread that has waited longest, or to whoever grabs it.
    fair: bool,
    pings: bool,
    timeout: Option<Duration>,
}

impl<B: Backend> Pool for Locked<B> {
    type Backend = B;
    type Lease = Guard<Borrowed<B>>;

    const STYLE: Style = Style::Threads;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        let pool = Self {
            backend,
            free: Mutex::new((0..required_size(settings)).map(|_| None).collect()),
            returned: Condvar::new(),
            fair: settings.native("fair").unwrap_or(false),
            pings: settings.validate_always().unwrap_or(false),
            timeout: settings.acquire_timeout(),
        };
        settings.read_back("fair", pool.fair);
        Ok(pool)
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                let mut borrowed = Borrowed { pool: self, connection: self.take()? };
                borrowed
                    .connection
                    .take_if(|connection| self.pings && now(connection.ping()).is_err());
                if borrowed.connection.is_none() {
                    borrowed.connection =
                        Some(now(self.backend.connect()).map_err(AcquireError::Connect)?);
                }
                Ok(Guard(borrowed))
            },
        )
    }
}

impl<B: Backend> Locked<B> {
    fn take(&self) -> Result<Option<B::Connection>, AcquireError> {
        let mut free = self.free.lock();
        if free.is_empty() {
            match self.timeout {
                Some(timeout) => {
                    let deadline = Instant::now() + timeout;
                    self.returned.wait_while_until(&mut free, |free| free.is_empty(), deadline);
                }
                None => self.returned.wait_while(&mut free, |free| free.is_empty()),
            }
        }
        let taken = free.pop_front();
        self.unlock(free);
        taken.ok_or_else(|| AcquireError::Timeout("no connection was returned in time".into()))
    }

    fn put(&self, connection: Option<B::Connection>) {
        let mut free = self.free.lock();
        // Open connections go first, so that the pool grows only when it has to.
        if connection.is_some() {
            free.push_front(connection)
        } else {
            free.push_back(None)
        }
        self.returned.notify_one();
        self.unlock(free);
    }

    fn unlock<T>(&self, guard: MutexGuard<'_, T>) {
        if self.fair {
            MutexGuard::unlock_fair(guard);
        }
    }
}

pub struct Borrowed<B: Backend> {
    pool: &'static Locked<B>,
    connection: Option<B::Connection>,
}

impl<B: Backend> Deref for Borrowed<B> {
    type Target = B::Connection;

    fn deref(&self) -> &B::Connection {
        self.connection.as_ref().expect("only an open connection is lent")
    }
}

impl<B: Backend> DerefMut for Borrowed<B> {
    fn deref_mut(&mut self) -> &mut B::Connection {
        self.connection.as_mut().expect("only an open connection is lent")
    }
}

impl<B: Backend> Drop for Borrowed<B> {
    fn drop(&mut self) {
        self.pool.put(self.connection.take().filter(is_reusable));
    }
}
