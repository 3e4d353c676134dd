//! A pool of your own in poolbench: one trait, and the whole command line comes with it.
//!
//! ```text
//! cargo run --example own_pool -- run quickstart --pools mine,deadpool
//! cargo run --example own_pool -- check --pools mine
//! ```

use std::ops::{Deref, DerefMut};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

use poolbench::{
    AcquireError, Backend, BuildError, Condition, Connection, Contestant, Database, Guard, Null,
    Pool, Settings, Style,
};
use tokio::sync::{Semaphore, SemaphorePermit};

fn main() -> ExitCode {
    let mine = Contestant::new::<Mine<Null>, Mine<Database>>("mine", "a semaphore and a stack");
    poolbench::main(vec![mine])
}

struct Mine<B: Backend> {
    backend: B,
    permits: Semaphore,
    idle: Mutex<Vec<B::Connection>>,
    timeout: Duration,
}

impl<B: Backend> Pool for Mine<B> {
    type Backend = B;
    type Lease = Guard<Borrowed<B>>;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        // Settings that are not taken here are reported as unsupported.
        let size = settings.max_size().unwrap_or(10);
        let timeout = settings.acquire_timeout().unwrap_or(Duration::from_secs(30));
        let permits = Semaphore::new(size as usize);
        Ok(Self { backend, permits, idle: Mutex::default(), timeout })
    }

    async fn acquire(&'static self) -> Result<Self::Lease, AcquireError> {
        let borrowed = tokio::time::timeout(self.timeout, self.borrow()).await;
        borrowed.map_err(|late| AcquireError::Timeout(late.to_string()))?.map(Guard)
    }
}

impl<B: Backend> Mine<B> {
    async fn borrow(&'static self) -> Result<Borrowed<B>, AcquireError> {
        let permit = self.permits.acquire().await.expect("the semaphore is never closed");
        let idle = self.idle.lock().unwrap().pop();
        let connection = match idle {
            Some(connection) => connection,
            None => self.backend.connect().await.map_err(AcquireError::Connect)?,
        };
        Ok(Borrowed { pool: self, connection: Some(connection), _permit: permit })
    }
}

struct Borrowed<B: Backend> {
    pool: &'static Mine<B>,
    connection: Option<B::Connection>,
    _permit: SemaphorePermit<'static>,
}

impl<B: Backend> Drop for Borrowed<B> {
    fn drop(&mut self) {
        let clean = self.connection.take_if(|it| it.condition() == Condition::Clean);
        self.pool.idle.lock().unwrap().extend(clean);
    }
}

impl<B: Backend> Deref for Borrowed<B> {
    type Target = B::Connection;

    fn deref(&self) -> &B::Connection {
        self.connection.as_ref().expect("taken only by drop")
    }
}

impl<B: Backend> DerefMut for Borrowed<B> {
    fn deref_mut(&mut self) -> &mut B::Connection {
        self.connection.as_mut().expect("taken only by drop")
    }
}
