//! Threads with no runtime, and synchronous drivers.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLock};
use std::thread;

use bagpool::{Blocking, BlockingManager, BuildError, Builder, Error, Pool, Pooled, Validate};

use crate::server::{builder, eventually, ms, warm};

/// Like the `postgres` crate, it runs a runtime of its own, which panics on an async worker.
fn block_on_own_runtime() {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {});
}

#[derive(Default)]
struct Driver {
    closed: AtomicUsize,
    hang_next: AtomicBool,
    /// A call that hangs does so for as long as the test holds this.
    outage: RwLock<()>,
}

impl Driver {
    fn call(&self) {
        block_on_own_runtime();
        if self.hang_next.swap(false, SeqCst) {
            drop(self.outage.read());
        }
    }
}

struct Connection(Arc<Driver>);

impl Drop for Connection {
    fn drop(&mut self) {
        block_on_own_runtime();
        self.0.closed.fetch_add(1, SeqCst);
    }
}

struct Manager(Arc<Driver>);

impl BlockingManager for Manager {
    type Connection = Connection;
    type Error = Infallible;

    fn connect(&self) -> Result<Connection, Infallible> {
        self.0.call();
        Ok(Connection(Arc::clone(&self.0)))
    }

    fn validate(&self, _: &mut Connection) -> Result<(), Infallible> {
        self.0.call();
        Ok(())
    }
}

fn sync_builder() -> (Arc<Driver>, Builder<Blocking<Manager>>) {
    let driver = Arc::<Driver>::default();
    let manager = Blocking::new(Manager(Arc::clone(&driver))).unwrap();
    (driver, Pool::builder(manager).validate(Validate::Always))
}

#[test]
fn a_synchronous_driver_serves_plain_threads() {
    let (driver, builder) = sync_builder();
    let pool = builder.max_size(2).build_blocking().unwrap();
    pool.ready_blocking().unwrap();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                pool.get_blocking().unwrap().0.call();
                Pooled::discard(pool.get_blocking().unwrap());
            });
        }
    });
    pool.close();
    pool.closed_blocking();
    assert!(driver.closed.load(SeqCst) >= 8);
}

#[test]
fn a_hung_connect_blocks_no_other() {
    let (driver, builder) = sync_builder();
    let _outage = driver.outage.write();
    driver.hang_next.store(true, SeqCst);
    let pool = builder.connect_timeout(ms(600_000)).build_blocking().unwrap();
    assert!(pool.get_blocking().is_ok());
}

#[test]
fn a_hung_validation_ends_at_the_deadline_and_its_connection_is_dropped_later() {
    let (driver, builder) = sync_builder();
    let builder = builder.max_size(1).acquire_timeout(ms(1000)).validate_timeout(ms(1200));
    let pool = builder.build_blocking().unwrap();
    while pool.get_blocking().is_err() {}
    let outage = driver.outage.write();
    driver.hang_next.store(true, SeqCst);
    assert!(matches!(pool.get_blocking(), Err(Error::Timeout(_))));
    assert!((0..10).any(|_| pool.get_blocking().is_ok()), "its place was never given back");

    drop(outage);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(eventually("it was dropped", || driver.closed.load(SeqCst) > 0));
}

#[tokio::test]
async fn a_synchronous_connection_is_never_dropped_on_a_worker() {
    let (driver, builder) = sync_builder();
    let pool = builder.build().unwrap();
    drop(Pooled::detach(pool.get().await.unwrap()));
    drop(pool.get().await.unwrap());
    drop(pool);
    eventually("both were dropped", || driver.closed.load(SeqCst) >= 2).await;
}

#[tokio::test]
async fn a_thread_times_out_while_the_runtime_stands_still() {
    let (_, pool) = warm(1, |b| b.acquire_timeout(ms(500))).await;
    let _held = pool.get().await.unwrap();
    let outcome = thread::scope(|scope| scope.spawn(|| pool.get_blocking()).join().unwrap());
    assert!(matches!(outcome, Err(Error::Timeout(_))));
}

#[test]
fn outside_a_runtime_only_the_blocking_build_works() {
    assert!(matches!(builder().1.build(), Err(BuildError::NoRuntime)));
    assert!(builder().1.build_blocking().unwrap().get_blocking().is_ok());
}
