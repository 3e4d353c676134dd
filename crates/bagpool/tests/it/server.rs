//! A pretend server that counts what the pool does to it, and misbehaves on request.

use std::future::pending;
use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bagpool::{Builder, Manager, Pool, Pooled, Verdict};
use tokio::time::sleep;

#[derive(Clone, Copy, Default)]
pub enum Reply {
    #[default]
    Now,
    After(Duration),
    Fail(io::ErrorKind),
    Hang,
    Panic,
}

pub const REFUSE: Reply = Reply::Fail(io::ErrorKind::ConnectionRefused);
pub const DENY: Reply = Reply::Fail(io::ErrorKind::PermissionDenied);

#[derive(Default)]
pub struct Operation {
    reply: Mutex<Reply>,
    calls: AtomicUsize,
}

impl Operation {
    pub fn set(&self, reply: Reply) {
        *self.reply.lock().unwrap() = reply;
    }

    pub fn calls(&self) -> usize {
        self.calls.load(SeqCst)
    }

    async fn run(&self) -> io::Result<()> {
        let reply = *self.reply.lock().unwrap();
        self.calls.fetch_add(1, SeqCst);
        match reply {
            Reply::Now => {}
            Reply::After(delay) => sleep(delay).await,
            Reply::Fail(kind) => return Err(kind.into()),
            Reply::Hang => pending().await,
            Reply::Panic => panic!("the manager was told to panic"),
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Server {
    pub connect: Operation,
    pub validate: Operation,
    pub reset: Operation,
    pub disconnect: Operation,
    /// The verdict on each connection ever opened; `None` once it is closed.
    connections: Mutex<Vec<Option<Verdict>>>,
}

impl Server {
    fn connections(&self) -> MutexGuard<'_, Vec<Option<Verdict>>> {
        self.connections.lock().unwrap()
    }

    pub fn open(&self) -> usize {
        self.connections().iter().flatten().count()
    }

    pub fn is_open(&self, id: usize) -> bool {
        self.connections()[id].is_some()
    }

    /// Makes the next verdict on this connection panic.
    pub fn disown(&self, id: usize) {
        self.connections()[id] = None;
    }

    pub fn judge(&self, id: usize, verdict: Verdict) {
        self.connections()[id] = Some(verdict);
    }
}

pub struct Connection {
    pub id: usize,
    server: Arc<Server>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.server.connections()[self.id] = None;
    }
}

pub struct Fake(Arc<Server>);

impl Manager for Fake {
    type Connection = Connection;
    type Error = io::Error;

    async fn connect(&self) -> io::Result<Connection> {
        self.0.connect.run().await?;
        let mut connections = self.0.connections();
        connections.push(Some(Verdict::Clean));
        Ok(Connection { id: connections.len() - 1, server: Arc::clone(&self.0) })
    }

    async fn validate(&self, _: &mut Connection) -> io::Result<()> {
        self.0.validate.run().await
    }

    fn verdict(&self, connection: &Connection) -> Verdict {
        let verdict = self.0.connections()[connection.id];
        verdict.expect("the manager was told to panic")
    }

    async fn reset(&self, connection: &mut Connection) -> io::Result<()> {
        self.0.reset.run().await?;
        self.0.judge(connection.id, Verdict::Clean);
        Ok(())
    }

    async fn disconnect(&self, _connection: Connection) {
        self.0.disconnect.run().await.unwrap();
    }

    fn is_permanent(&self, error: &io::Error) -> bool {
        error.kind() == io::ErrorKind::PermissionDenied
    }
}

pub fn builder() -> (Arc<Server>, Builder<Fake>) {
    let server = Arc::<Server>::default();
    (Arc::clone(&server), Pool::builder(Fake(server)))
}

/// A warm pool of `size` connections, unless `configure` says otherwise.
pub async fn warm(
    size: usize,
    configure: impl FnOnce(Builder<Fake>) -> Builder<Fake>,
) -> (Arc<Server>, Pool<Fake>) {
    let (server, builder) = builder();
    let builder = builder.max_size(size).min_idle(size).validate(bagpool::Validate::Never);
    let pool = configure(builder).build().unwrap();
    pool.ready().await.unwrap();
    (server, pool)
}

pub async fn hold(pool: &Pool<Fake>, count: usize) -> Vec<Pooled<Fake>> {
    let mut held = Vec::new();
    for _ in 0..count {
        held.push(pool.get().await.unwrap());
    }
    held
}

pub const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Polls a future by hand, so that a test decides the order of events.
pub fn poll<F: Future>(future: &mut Pin<Box<F>>) -> Option<F::Output> {
    match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

/// A future that has been polled once and is waiting.
pub fn queued<F: Future>(future: F) -> Pin<Box<F>> {
    let mut future = Box::pin(future);
    assert!(poll(&mut future).is_none(), "it should have had to wait");
    future
}

/// Allows far longer than anything should take, since the machine may be busy.
pub async fn eventually(what: &str, condition: impl Fn() -> bool) {
    for _ in 0..5_000 {
        if condition() {
            return;
        }
        sleep(ms(2)).await;
    }
    panic!("it never happened that {what}");
}
