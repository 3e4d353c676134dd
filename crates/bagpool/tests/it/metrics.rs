//! What the pool counts and times.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bagpool::{CloseReason, Observer, Pooled, Validate, Verdict, WaitOutcome};
use tokio::time::{sleep, timeout};

use crate::server::{REFUSE, Reply, eventually, ms, queued, warm};

#[derive(Clone, Default)]
struct Heard(Arc<Mutex<Vec<(&'static str, Duration)>>>);

impl Observer for Heard {
    fn waited(&self, wait: Duration, outcome: WaitOutcome) {
        self.0.lock().unwrap().push((outcome.label(), wait));
    }

    fn held(&self, hold: Duration) {
        self.0.lock().unwrap().push(("held", hold));
    }
}

#[tokio::test(start_paused = true)]
async fn an_observer_hears_of_every_wait_and_loan() {
    let heard = Heard::default();
    let (_, pool) =
        warm(1, |b| b.observer(heard.clone()).acquire_timeout(ms(100)).max_waiting(1)).await;
    let held = pool.get().await.unwrap();
    assert!(timeout(ms(30), pool.get()).await.is_err() && pool.get().await.is_err());
    let waiter = queued(pool.get());
    assert!(pool.get().await.is_err());
    sleep(ms(2)).await;
    drop(held);
    Pooled::discard(waiter.await.unwrap());
    let expected = [
        ("lent", 0),
        ("cancelled", 30),
        ("timed_out", 100),
        ("queue_full", 0),
        ("held", 132),
        ("lent", 2),
        ("held", 0),
    ];
    assert_eq!(*heard.0.lock().unwrap(), expected.map(|(what, time)| (what, ms(time))));
    let counters: Vec<_> = pool.metrics().counters().filter(|(_, count)| *count > 0).collect();
    assert_eq!(
        counters[..5],
        [
            ("bagpool_acquired_total", 2),
            ("bagpool_waited_total", 1),
            ("bagpool_timeouts_total", 1),
            ("bagpool_cancelled_total", 1),
            ("bagpool_rejected_total", 1),
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn each_close_is_counted_under_its_reason() {
    use CloseReason::*;
    let (server, pool) = warm(1, |b| b.validate(Validate::Always)).await;
    let return_as = async |verdict| server.judge(pool.get().await.unwrap().id, verdict);
    return_as(Verdict::Broken).await;
    return_as(Verdict::NeedsReset).await;
    drop(pool.get().await.unwrap());
    server.reset.set(REFUSE);
    return_as(Verdict::NeedsReset).await;
    Pooled::discard(pool.get().await.unwrap());
    drop(Pooled::detach(pool.get().await.unwrap()));
    let held = pool.get().await.unwrap();
    assert!(tokio::spawn(async move { panic!("holding {}", held.id) }).await.is_err());
    drop(pool.get().await.unwrap());
    server.validate.set(Reply::Hang);
    let waiter = queued(pool.get());
    server.validate.set(Reply::Now);
    drop(waiter.await.unwrap());
    pool.close();
    pool.closed().await;

    let metrics = pool.metrics();
    for reason in [Broken, FailedReset, Discarded, Detached, Panic, FailedValidation, Evicted] {
        assert_eq!(metrics.closed_for(reason), 1, "{}", reason.label());
    }
    assert_eq!((metrics.closed, metrics.resets), (7, 2));
    assert_eq!(metrics.validations, server.validate.calls() as u64);
}

#[tokio::test]
async fn age_and_idleness_are_reasons_too() {
    let (_, old) = warm(1, |b| b.max_lifetime(ms(20))).await;
    eventually("it grew old", || old.metrics().closed_for(CloseReason::Lifetime) > 0).await;
    let (_, idle) = warm(1, |b| b.min_idle(0).idle_timeout(ms(20))).await;
    eventually("it idled", || idle.metrics().closed_for(CloseReason::Idle) == 1).await;
}
