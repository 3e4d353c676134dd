//! A caller that leaves, at any point, costs no connection and no capacity.

use std::time::Duration;

use bagpool::{Pooled, Validate};

use crate::server::{Reply, builder, eventually, ms, poll, queued, warm};

#[tokio::test(start_paused = true)]
async fn what_a_cancelled_waiter_was_given_goes_to_the_next() {
    for limit in [Duration::ZERO, Duration::MAX] {
        let (server, pool) = warm(1, |b| b.overtaking_limit(limit)).await;
        let held = pool.get().await.unwrap();
        let [before, after, mut next] = [(); 3].map(|()| queued(pool.get()));
        drop(before);
        assert_eq!(pool.status().waiting, 2);
        drop(held);
        drop(after);
        assert!(poll(&mut next).unwrap().is_ok());
        assert_eq!(server.connect.calls(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_connect_outlives_the_caller_that_caused_it() {
    let (server, builder) = builder();
    server.connect.set(Reply::After(ms(100)));
    let pool = builder.build().unwrap();
    assert!(tokio::time::timeout(ms(10), pool.get()).await.is_err());
    eventually("the connection became idle", || pool.status().idle == 1).await;
    assert_eq!(server.connect.calls(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_validation_outlives_its_caller() {
    let (server, pool) = warm(1, |b| b.validate(Validate::Always)).await;
    server.validate.set(Reply::After(ms(100)));
    drop(queued(pool.get()));
    assert_eq!(pool.get().await.unwrap().id, 0);
}

#[tokio::test(start_paused = true)]
async fn a_borrower_that_panics_loses_its_connection_but_not_the_capacity() {
    let (server, pool) = warm(1, |b| b).await;
    let held = pool.get().await.unwrap();
    let borrower = tokio::spawn(async move { panic!("while holding {}", held.id) });
    assert!(borrower.await.is_err());
    assert_eq!(pool.get().await.unwrap().id, 1);
    assert_eq!(server.open(), 1);
}

#[tokio::test(start_paused = true)]
async fn discarding_closes_and_detaching_does_not() {
    let (server, pool) = warm(1, |b| b).await;
    Pooled::discard(pool.get().await.unwrap());
    let detached = Pooled::detach(pool.get().await.unwrap());
    assert_eq!((detached.id, pool.get().await.unwrap().id), (1, 2));
    assert_eq!((server.is_open(0), server.is_open(1), pool.status().open), (false, true, 1));
}
