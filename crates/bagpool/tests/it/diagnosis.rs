//! What the pool says when something is wrong.

use std::io::ErrorKind;

use bagpool::Error;
use tokio::time::{Instant, sleep};

use crate::server::{DENY, REFUSE, builder, eventually, ms, queued, warm};

#[tokio::test(start_paused = true)]
async fn a_timeout_gives_the_wait_the_counts_the_borrower_and_the_connect_error() {
    let (server, pool) = warm(1, |b| b.max_size(2).min_idle(0).acquire_timeout(ms(100))).await;
    server.connect.set(REFUSE);
    let (_held, line) = (pool.get().await.unwrap(), line!());
    let error = pool.get().await.err().unwrap();
    assert_eq!(error.connect_error().unwrap().kind(), ErrorKind::ConnectionRefused);
    let borrower = format!("by {}:{line}:", file!());
    let parts = ["after 100.0ms", "1 of 2 open, 1 in use", &borrower, "failed: connection refused"];
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_wrong_password_fails_at_once() {
    let (server, builder) = builder();
    server.connect.set(DENY);
    let (pool, start) = (builder.build().unwrap(), Instant::now());
    let error = pool.ready().await.unwrap_err();
    assert_eq!(error.to_string(), "cannot connect: permission denied");
    assert!(matches!(pool.get().await, Err(Error::Connect(_))));
    assert!(start.elapsed() < ms(100));
}

#[tokio::test(start_paused = true)]
async fn a_wrong_password_fails_nobody_whom_an_open_connection_can_serve() {
    let (server, pool) = warm(1, |b| b.max_size(2).min_idle(0)).await;
    server.connect.set(DENY);
    let held = pool.get().await.unwrap();
    let waiter = queued(pool.get());
    sleep(ms(100)).await;
    drop(held);
    assert!(waiter.await.is_ok() && pool.metrics().failed_connects > 0);
}

#[tokio::test]
async fn a_leak_is_reported_once_and_names_its_borrower() {
    let (_, pool) = warm(2, |b| b.leak_threshold(ms(30))).await;
    let (_leaked, line) = (pool.get().await.unwrap(), line!());
    eventually("the leak was seen", || pool.metrics().leaks > 0).await;
    sleep(ms(100)).await;
    let loans = pool.loans();
    assert_eq!((pool.metrics().leaks, loans.len()), (1, 1));
    assert_eq!((loans[0].borrower.file(), loans[0].borrower.line()), (file!(), line));
}

#[tokio::test(start_paused = true)]
async fn metrics_count_loans_waits_and_timeouts() {
    let (_, pool) = warm(1, |b| b.acquire_timeout(ms(100))).await;
    let before = pool.metrics();
    let held = pool.get().await.unwrap();
    let waiter = queued(pool.get());
    sleep(ms(40)).await;
    let status = pool.status();
    assert_eq!((status.open, status.idle, status.in_use, status.waiting), (1, 0, 1, 1));
    drop(held);
    let _held = waiter.await.unwrap();
    assert!(pool.get().await.is_err());

    let after = pool.metrics();
    assert_eq!((after.acquired - before.acquired, after.waited - before.waited), (2, 1));
    assert_eq!((after.total_wait, after.longest_wait), (ms(40), ms(40)));
    assert_eq!((after.timeouts, after.opened, after.closed), (1, 1, 0));
}
