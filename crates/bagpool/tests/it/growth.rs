//! How the pool grows and shrinks.

use std::time::Duration;

use bagpool::{BuildError, Pool, Pooled};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::server::{Fake, REFUSE, Reply, builder, eventually, hold, ms, poll, queued, warm};

/// How long `callers` take to hold a connection once each.
async fn serve(pool: &Pool<Fake>, callers: usize, held_for: Duration) -> Duration {
    let start = Instant::now();
    let request = |pool: Pool<Fake>| async move {
        let _held = pool.get().await.unwrap();
        sleep(held_for).await;
    };
    (0..callers).map(|_| request(pool.clone())).collect::<JoinSet<_>>().join_all().await;
    start.elapsed()
}

#[tokio::test(start_paused = true)]
async fn warm_up_connects_in_parallel() {
    let (server, builder) = builder();
    server.connect.set(Reply::After(ms(150)));
    let start = Instant::now();
    builder.max_size(50).min_idle(20).build().unwrap().ready().await.unwrap();
    assert_eq!((start.elapsed(), server.connect.calls()), (ms(150), 20));
}

#[tokio::test(start_paused = true)]
async fn a_spike_is_served_by_the_connections_already_there() {
    let (server, pool) = warm(5, |b| b).await;
    server.connect.set(Reply::After(ms(150)));
    pool.resize(50, 5).unwrap();
    assert!(serve(&pool, 50, ms(2)).await <= ms(30));
    sleep(ms(1000)).await;
    assert_eq!(server.open(), 6);
}

#[tokio::test(start_paused = true)]
async fn lasting_demand_fills_a_cold_pool_quickly() {
    let (server, builder) = builder();
    server.connect.set(Reply::After(ms(150)));
    let pool = builder.max_size(50).build().unwrap();
    assert!(serve(&pool, 50, ms(5000)).await <= ms(5000 + 350));
}

#[tokio::test(start_paused = true)]
async fn pending_connects_count_towards_the_maximum() {
    let (server, builder) = builder();
    server.connect.set(Reply::After(ms(1000)));
    serve(&builder.max_size(10).build().unwrap(), 50, ms(1)).await;
    assert_eq!(server.connect.calls(), 10);
}

#[tokio::test(start_paused = true)]
async fn a_waiter_takes_a_returned_connection_rather_than_wait_for_its_connect() {
    let (server, pool) = warm(1, |b| b.max_size(2).min_idle(0)).await;
    server.connect.set(Reply::Hang);
    assert_eq!(serve(&pool, 2, ms(10)).await, ms(20));
}

#[tokio::test(start_paused = true)]
async fn one_hung_connect_blocks_no_other_and_gives_its_place_back() {
    let (server, builder) = builder();
    server.connect.set(Reply::Hang);
    let pool = builder.max_size(2).connect_timeout(ms(5000)).build().unwrap();
    let (start, waiter) = (Instant::now(), queued(pool.get()));
    sleep(ms(1)).await;
    server.connect.set(Reply::Now);
    let _first = waiter.await.unwrap();
    assert!(start.elapsed() <= ms(350));
    let _second = pool.get().await.unwrap();
    assert!((ms(5000)..ms(5100)).contains(&start.elapsed()));
}

#[tokio::test(start_paused = true)]
async fn failing_connects_back_off_and_recover() {
    for failure in [REFUSE, Reply::Panic] {
        let (server, builder) = builder();
        server.connect.set(failure);
        let pool = builder.min_idle(10).build().unwrap();
        sleep(ms(10_000)).await;
        // Ten to warm up, seven to reach the longest pause, and then one or two a second.
        assert!((20..=40).contains(&server.connect.calls()), "{}", server.connect.calls());
        server.connect.set(Reply::Now);
        assert!(serve(&pool, 1, Duration::ZERO).await <= ms(101));
        eventually("it filled", || server.open() == 10).await;
    }
}

#[tokio::test(start_paused = true)]
async fn spare_connections_are_kept_up_to_the_maximum() {
    let (server, pool) = warm(2, |b| b.max_size(5)).await;
    let _some = hold(&pool, 2).await;
    sleep(ms(1000)).await;
    assert_eq!(server.open(), 4);
    let _more = hold(&pool, 2).await;
    sleep(ms(1000)).await;
    assert_eq!(server.open(), 5);
}

#[tokio::test(start_paused = true)]
async fn a_caller_that_does_not_wait_still_makes_the_pool_grow() {
    let pool = builder().1.build().unwrap();
    assert!(pool.try_get().await.is_none());
    sleep(ms(1)).await;
    assert!(pool.try_get().await.is_some());
}

#[tokio::test(start_paused = true)]
async fn a_closing_connection_counts_towards_the_maximum() {
    let (server, pool) = warm(1, |b| b).await;
    server.disconnect.set(Reply::After(ms(100)));
    Pooled::discard(pool.get().await.unwrap());
    let _next = pool.get().await.unwrap();
    assert_eq!(server.open(), 1);
}

#[tokio::test]
async fn a_lightly_used_pool_shrinks_to_its_minimum_and_stays_there() {
    let (server, pool) = warm(8, |b| b.idle_timeout(ms(50))).await;
    pool.resize(8, 2).unwrap();
    let lightly_used = || pool.try_get_blocking().is_some() && server.open() <= 3;
    eventually("it shrank under light use", lightly_used).await;
    eventually("it reached its minimum", || server.open() == 2).await;
    let connects = server.connect.calls();
    sleep(ms(200)).await;
    assert_eq!((server.open(), server.connect.calls()), (2, connects));
}

#[tokio::test(start_paused = true)]
async fn resizing_closes_idle_connections_first_and_serves_waiters() {
    let (server, pool) = warm(4, |b| b).await;
    let held = hold(&pool, 2).await;
    pool.resize(1, 0).unwrap();
    sleep(ms(1)).await;
    assert_eq!(server.open(), 2);
    drop(held);
    let _only = pool.get().await.unwrap();
    let mut waiter = queued(pool.get());
    sleep(ms(100)).await;
    assert_eq!((server.open(), server.connect.calls()), (1, 4));

    pool.resize(2, 0).unwrap();
    sleep(ms(1)).await;
    assert!(poll(&mut waiter).unwrap().is_ok());
}

#[tokio::test]
async fn impossible_settings_are_refused_by_name() {
    let message = |error: Option<BuildError>| error.unwrap().to_string();
    assert_eq!(message(builder().1.max_size(0).build().err()), "max_size must be more than zero");
    assert!(message(builder().1.keepalive(Duration::ZERO).build().err()).starts_with("keepalive"));
    let pool = builder().1.build().unwrap();
    assert_eq!(message(pool.resize(2, 3).err()), "min_idle (3) is more than max_size (2)");
}

#[tokio::test]
async fn the_largest_settings_work() {
    let most = Duration::MAX;
    let builder = builder().1.max_size(usize::MAX).acquire_timeout(most).connect_timeout(most);
    let builder = builder.max_lifetime(most).validate(bagpool::Validate::AfterIdle(most));
    assert!(builder.build().unwrap().get().await.is_ok());
}
