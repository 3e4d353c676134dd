//! Who gets which connection.

use std::collections::HashSet;
use std::time::Duration;

use bagpool::Error;
use tokio::time::{Instant, advance, sleep};

use crate::server::{hold, ms, poll, queued, warm};

#[tokio::test]
async fn a_thread_gets_back_what_it_returned_last_in_each_pool() {
    let mut pools = Vec::new();
    for favourite in 0..4 {
        let (_, pool) = warm(4, |b| b).await;
        let mut held = hold(&pool, 4).await;
        let last = held.remove(favourite);
        drop(held);
        pools.push((pool, last.id));
    }
    for (pool, id) in pools {
        assert_eq!(pool.get().await.unwrap().id, id);
    }
}

#[tokio::test]
async fn a_large_pool_lends_each_connection_once() {
    let (_, pool) = warm(300, |b| b).await;
    let held = hold(&pool, 300).await;
    assert_eq!(held.iter().map(|c| c.id).collect::<HashSet<_>>().len(), 300);
    assert!(pool.try_get().await.is_none());
}

#[tokio::test(start_paused = true)]
async fn with_no_overtaking_waiters_are_served_in_order() {
    let (_, pool) = warm(1, |b| b.overtaking_limit(Duration::ZERO)).await;
    let mut held = pool.get().await.unwrap();
    let waiters: Vec<_> = (0..5).map(|_| queued(pool.get())).collect();
    for mut waiter in waiters {
        drop(held);
        assert!(pool.try_get().await.is_none());
        held = poll(&mut waiter).unwrap().unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_waiter_is_overtaken_only_within_the_limit_and_keeps_its_place() {
    let (_, pool) = warm(1, |b| b.overtaking_limit(ms(10))).await;
    let held = pool.get().await.unwrap();
    let mut first = queued(pool.get());
    advance(ms(1)).await;
    let mut second = queued(pool.get());

    drop(held);
    let barger = pool.try_get().await.expect("the limit has not passed");
    assert!(poll(&mut first).is_none());

    advance(ms(9)).await;
    drop(barger);
    assert!(pool.try_get().await.is_none());
    assert!(poll(&mut second).is_none());
    assert!(poll(&mut first).unwrap().is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_waiter_from_another_thread_is_not_passed_over_beyond_the_limit() {
    let (_, pool) = warm(1, |b| b.overtaking_limit(ms(10))).await;
    let held = pool.get().await.unwrap();
    let runtime = tokio::runtime::Handle::current();
    let queue_elsewhere = || {
        let _virtual_time = runtime.enter();
        queued(pool.get())
    };
    let mut foreign = std::thread::scope(|s| s.spawn(queue_elsewhere).join().unwrap());
    advance(ms(10)).await;
    let mut local = queued(pool.get());
    drop(held);
    assert!(poll(&mut local).is_none());
    assert!(poll(&mut foreign).unwrap().is_ok());
}

#[tokio::test(start_paused = true)]
async fn each_waiter_times_out_on_time_though_the_first_is_never_polled() {
    let (_, pool) = warm(1, |b| b.acquire_timeout(ms(100))).await;
    let _held = pool.get().await.unwrap();
    let _asleep = queued(pool.get());
    for pause in [30, 0, 500] {
        sleep(ms(pause)).await;
        let start = Instant::now();
        assert!(matches!(pool.get().await, Err(Error::Timeout(_))));
        assert!((ms(100)..=ms(102)).contains(&start.elapsed()), "{:?}", start.elapsed());
    }
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_moves_to_another_task_is_woken_there() {
    let (_, pool) = warm(1, |b| b.acquire_timeout(None)).await;
    let held = pool.get().await.unwrap();
    let waiter = queued(pool.get());
    tokio::spawn(async move {
        sleep(ms(5)).await;
        drop(held);
    });
    let start = Instant::now();
    assert!(tokio::time::timeout(ms(1000), waiter).await.is_ok());
    assert!(start.elapsed() < ms(10));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_waiter_can_start_while_the_task_that_woke_it_computes() {
    let (_, pool) = warm(1, |b| b).await;
    let mut clients = tokio::task::JoinSet::new();
    for _ in 0..3 {
        let pool = pool.clone();
        clients.spawn(async move {
            let mut lent_meanwhile = 0;
            for _ in 0..10 {
                let connection = pool.get().await.unwrap();
                sleep(ms(20)).await;
                let lent = pool.metrics().acquired;
                drop(connection);
                std::thread::sleep(ms(15));
                lent_meanwhile += pool.metrics().acquired - lent;
            }
            lent_meanwhile
        });
    }
    assert!(clients.join_all().await.iter().sum::<u64>() >= 10);
}
