//! Validation, reset, keepalive and lifetime. Ages go by the real clock, even when tokio's is paused.

use std::thread;

use bagpool::{Error, Validate, Verdict};
use tokio::time::{Instant, sleep};

use crate::server::{REFUSE, Reply, eventually, hold, ms, warm};

#[tokio::test]
async fn validation_follows_its_setting() {
    let hour = Validate::AfterIdle(ms(3_600_000));
    for (when, expected) in [(Validate::Never, 0), (hour, 0), (Validate::Always, 10)] {
        let (server, pool) = warm(1, |b| b.validate(when)).await;
        let before = server.validate.calls();
        for _ in 0..10 {
            drop(pool.get().await.unwrap());
        }
        assert_eq!(server.validate.calls() - before, expected, "{when:?}");
    }
}

#[tokio::test]
async fn idleness_is_noticed_while_the_only_worker_is_hogged() {
    let (server, pool) = warm(1, |b| b.validate(Validate::AfterIdle(ms(20)))).await;
    let before = server.validate.calls();
    thread::sleep(ms(60));
    drop(pool.get().await.unwrap());
    assert_eq!(server.validate.calls() - before, 1);
}

#[tokio::test]
async fn a_long_loan_is_not_idleness() {
    let (server, pool) = warm(1, |b| b.validate(Validate::AfterIdle(ms(1000)))).await;
    let held = pool.get().await.unwrap();
    sleep(ms(1100)).await;
    let before = server.validate.calls();
    drop(held);
    drop(pool.get().await.unwrap());
    assert_eq!(server.validate.calls(), before);
}

#[tokio::test(start_paused = true)]
async fn a_silent_connection_does_not_hold_a_caller_past_its_deadline() {
    let (server, pool) = warm(1, |b| b.validate(Validate::Always).acquire_timeout(ms(100))).await;
    server.validate.set(Reply::Hang);
    let start = Instant::now();
    assert!(matches!(pool.get().await, Err(Error::Timeout(_))));
    assert_eq!(start.elapsed(), ms(100));
    eventually("the silent connection was closed", || !server.is_open(0)).await;
}

#[tokio::test(start_paused = true)]
async fn many_silent_connections_cost_two_validation_timeouts_in_all() {
    let (server, pool) =
        warm(16, |b| b.validate(Validate::Always).validate_timeout(ms(1000))).await;
    server.validate.set(Reply::Hang);
    let caller = tokio::spawn(async move { pool.get().await.map(|connection| connection.id) });
    sleep(ms(1500)).await;
    server.validate.set(Reply::Now);
    sleep(ms(600)).await;
    assert!(caller.is_finished());
    assert!(caller.await.unwrap().unwrap() >= 16);
    assert!((0..16).all(|id| !server.is_open(id)));
}

#[tokio::test(start_paused = true)]
async fn a_validation_that_panics_costs_no_capacity() {
    let (server, pool) = warm(1, |b| b.validate(Validate::Always)).await;
    server.validate.set(Reply::Panic);
    let clone = pool.clone();
    assert!(tokio::spawn(async move { clone.get().await.is_ok() }).await.is_err());
    server.validate.set(Reply::Now);
    assert_eq!(pool.get().await.unwrap().id, 1);
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_breaks_in_use_or_at_rest_is_not_lent() {
    let (server, pool) = warm(1, |b| b).await;
    server.judge(0, Verdict::Broken);
    let held = pool.get().await.unwrap();
    server.judge(held.id, Verdict::Broken);
    drop(held);
    assert_eq!(pool.get().await.unwrap().id, 2);
}

#[tokio::test(start_paused = true)]
async fn a_dirty_connection_is_lent_only_after_a_successful_reset() {
    let outcomes = [(Reply::After(ms(10)), 0), (REFUSE, 1), (Reply::Hang, 1), (Reply::Panic, 1)];
    for (reply, next_id) in outcomes {
        let (server, pool) = warm(1, |b| b).await;
        server.reset.set(reply);
        let held = pool.get().await.unwrap();
        server.judge(0, Verdict::NeedsReset);
        drop(held);
        assert!(pool.try_get().await.is_none());
        assert_eq!((pool.get().await.unwrap().id, server.reset.calls()), (next_id, 1));
    }
}

#[tokio::test]
async fn keepalive_replaces_a_dead_connection_with_no_caller() {
    let (server, _pool) = warm(1, |b| b.keepalive(ms(20))).await;
    eventually("it was pinged twice", || server.validate.calls() >= 2).await;
    assert!(server.is_open(0));
    server.validate.set(REFUSE);
    eventually("it was replaced", || !server.is_open(0) && server.connect.calls() > 1).await;
}

#[tokio::test]
async fn lifetime_ends_for_idle_and_busy_connections_but_never_during_a_loan() {
    let (server, pool) = warm(2, |b| b.max_lifetime(ms(300))).await;
    let held = pool.get().await.unwrap();
    let (busy, connects) = (held.id, server.connect.calls());
    eventually("the idle one was replaced twice", || server.connect.calls() > connects + 1).await;
    assert!(server.is_open(busy));
    drop(held);
    assert!(hold(&pool, 2).await.iter().all(|connection| connection.id != busy));
}

#[tokio::test]
async fn connections_born_together_do_not_expire_together() {
    let (server, pool) = warm(200, |b| b.max_lifetime(ms(3000))).await;
    let survivors = || (0..200).filter(|&id| server.is_open(id)).count();
    eventually("the first expired", || survivors() < 200).await;
    assert!(survivors() > 0, "{}", pool.status());
}

#[tokio::test(start_paused = true)]
async fn connections_that_fail_at_once_back_off_and_explain_the_timeout() {
    let (server, pool) = warm(1, |b| b.validate(Validate::Always).acquire_timeout(ms(2000))).await;
    server.validate.set(REFUSE);
    let error = pool.get().await.err().unwrap();
    assert!(error.connect_error().is_some(), "{error}");
    assert!((20..50).contains(&server.connect.calls()), "{}", server.connect.calls());
}

#[tokio::test]
async fn a_verdict_that_panics_in_the_background_costs_one_connection() {
    let (server, pool) = warm(1, |b| b.keepalive(ms(40))).await;
    server.disown(0);
    eventually("it was replaced", || server.connect.calls() > 1).await;
    assert!(pool.get().await.is_ok());
}

#[tokio::test]
async fn a_dead_connection_is_found_though_it_is_never_idle() {
    let (server, pool) = warm(4, |b| b.keepalive(ms(50))).await;
    let mut connection = pool.get().await.unwrap();
    let dead = connection.id;
    server.validate.set(REFUSE);
    for _ in 0..5_000 {
        sleep(ms(2)).await;
        drop(connection);
        connection = pool.get().await.unwrap();
        if !server.is_open(dead) {
            return;
        }
    }
    panic!("it is still lent");
}
