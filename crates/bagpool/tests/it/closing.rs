//! Eviction, suspension and closing.

use std::sync::Arc;

use bagpool::{Error, Validate};
use tokio::time::sleep;

use crate::server::{Reply, builder, eventually, hold, ms, poll, queued, warm};

#[tokio::test(start_paused = true)]
async fn eviction_reaches_idle_lent_and_opening_connections() {
    let (server, pool) = warm(2, |b| b).await;
    let held = pool.get().await.unwrap();
    server.connect.set(Reply::After(ms(10)));
    pool.resize(3, 3).unwrap();
    sleep(ms(5)).await;
    assert_eq!(pool.status().connecting, 1);

    pool.evict_all();
    sleep(ms(100)).await;
    assert!(server.is_open(held.id));
    drop(held);
    assert!(hold(&pool, 3).await.iter().all(|connection| connection.id > 1));
    assert_eq!(server.connect.calls(), 2 + 1 + 3);
}

#[tokio::test(start_paused = true)]
async fn a_connection_evicted_on_its_way_to_a_waiter_is_not_lent() {
    let (_, pool) = warm(1, |b| b.overtaking_limit(ms(0))).await;
    let held = pool.get().await.unwrap();
    let waiter = queued(pool.get());
    drop(held);
    pool.evict_all();
    assert_eq!(waiter.await.unwrap().id, 1);
}

#[tokio::test(start_paused = true)]
async fn a_failover_is_suspend_evict_resume() {
    let (server, pool) = warm(2, |b| b).await;
    let held = pool.get().await.unwrap();
    pool.suspend();
    let mut waiter = queued(pool.get());
    drop(held);
    sleep(ms(100)).await;
    assert!(poll(&mut waiter).is_none());

    pool.evict_all();
    sleep(ms(100)).await;
    assert_eq!((server.open(), server.connect.calls()), (0, 2));
    pool.resume();
    assert!(waiter.await.unwrap().id >= 2);
}

#[tokio::test(start_paused = true)]
async fn resuming_lends_the_same_connections() {
    let (server, pool) = warm(2, |b| b).await;
    pool.suspend();
    let error = pool.get().await.err().unwrap().to_string();
    assert!(error.contains("the pool is suspended"), "{error}");
    pool.resume();
    assert_eq!((hold(&pool, 2).await.len(), server.connect.calls()), (2, 2));
}

#[tokio::test(start_paused = true)]
async fn closing_fails_callers_and_waits_for_borrowers() {
    let (server, pool) = warm(1, |b| b).await;
    let held = pool.get().await.unwrap();
    let waiter = queued(pool.get());
    pool.close();
    assert!(matches!(waiter.await, Err(Error::Closed)));
    assert!(matches!(pool.get().await, Err(Error::Closed)));

    let mut closed = queued(pool.closed());
    sleep(ms(100)).await;
    assert!(poll(&mut closed).is_none() && server.is_open(held.id));
    drop(held);
    closed.await;
    assert_eq!((server.open(), server.disconnect.calls()), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn closing_does_not_wait_for_a_hung_connect() {
    let (server, builder) = builder();
    server.connect.set(Reply::Hang);
    let pool = builder.min_idle(1).build().unwrap();
    sleep(ms(1)).await;
    pool.close();
    assert!(tokio::time::timeout(ms(1), pool.closed()).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_guard_outlives_its_pool_and_then_frees_everything() {
    let (server, pool) = warm(2, |b| b).await;
    let held = pool.get().await.unwrap();
    drop(pool);
    eventually("the idle one closed", || server.open() == 1).await;
    assert!(server.is_open(held.id));
    drop(held);
    eventually("the manager was dropped", || Arc::strong_count(&server) == 1).await;
}

#[test]
fn the_pool_closes_with_its_runtime() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (server, pool) = runtime.block_on(warm(2, |b| b));
    let held = pool.get_blocking().unwrap();
    drop(runtime);
    assert!(matches!(pool.get_blocking(), Err(Error::Closed)));
    drop((held, pool));
    assert_eq!(Arc::strong_count(&server), 1);
}

#[tokio::test(start_paused = true)]
async fn eviction_does_not_wait_for_connects_to_the_old_server() {
    let (server, builder) = builder();
    server.connect.set(Reply::Hang);
    let pool = builder.max_size(1).min_idle(1).acquire_timeout(ms(10)).build().unwrap();
    sleep(ms(1)).await;
    server.connect.set(Reply::Now);
    pool.evict_all();
    assert!(pool.get().await.is_ok());
}

#[test]
fn a_thread_in_a_validation_is_told_when_the_runtime_goes() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (server, pool) = runtime.block_on(warm(1, |b| b.validate(Validate::Always)));
    server.validate.set(Reply::Hang);
    let caller = std::thread::spawn(move || pool.get_blocking().err());
    runtime.block_on(eventually("it began", || server.validate.calls() > 0));
    runtime.block_on(async { sleep(ms(200)).await });
    drop(runtime);
    assert!(matches!(caller.join().unwrap(), Some(Error::Closed)));
}
