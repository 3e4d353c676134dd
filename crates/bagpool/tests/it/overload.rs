//! More callers than the pool can serve, in virtual time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bagpool::{Builder, Error, Pool, Validate, WaitOrder};
use fastrand::Rng;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::server::{Fake, Reply, builder, hold, ms, poll, queued, warm};

/// Its start, and how long it took if it succeeded.
type Request = (Instant, Option<Duration>);

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<Request>>>);

impl Log {
    async fn request(self, pool: Pool<Fake>, hold: Duration, deadline: Duration) {
        let start = Instant::now();
        let work = async {
            let _connection = pool.get().await.ok()?;
            sleep(hold).await;
            Some(start.elapsed())
        };
        let took = timeout(deadline, work).await.ok().flatten();
        self.0.lock().unwrap().push((start, took));
    }

    /// The times of the successes, sorted, and the number of failures.
    fn between(&self, from: Instant, to: Instant) -> (Vec<Duration>, usize) {
        let log = self.0.lock().unwrap();
        let within = log.iter().filter(|(start, _)| (from..to).contains(start));
        let mut times: Vec<_> = within.clone().filter_map(|(_, took)| *took).collect();
        times.sort();
        let failures = within.count() - times.len();
        (times, failures)
    }
}

#[derive(Clone, Copy, Debug)]
struct Load {
    size: usize,
    hold: Duration,
    deadline: Duration,
    times_capacity: f64,
    poisson: bool,
}

const USUAL: Load =
    Load { size: 8, hold: ms(8), deadline: ms(200), times_capacity: 2.0, poisson: true };

impl Load {
    fn capacity(&self) -> f64 {
        self.size as f64 / self.hold.as_secs_f64()
    }

    async fn offer(&self, pool: &Pool<Fake>, log: &Log, lasts: Duration) {
        let (mut rng, mut next) = (Rng::with_seed(7), Instant::now());
        let end = next + lasts;
        while next < end {
            sleep_until(next).await;
            tokio::spawn(log.clone().request(pool.clone(), self.hold, self.deadline));
            let gaps = if self.poisson { -(1.0 - rng.f64()).ln() } else { 1.0 };
            next += Duration::from_secs_f64(gaps / self.capacity() / self.times_capacity);
        }
    }

    /// The share of capacity that was served in time, and the median success.
    async fn served(&self, configure: fn(Builder<Fake>) -> Builder<Fake>) -> (f64, Duration) {
        let ((_, pool), log) = (warm(self.size, configure).await, Log::default());
        let (from, window) = (Instant::now() + self.deadline * 5, self.deadline * 15);
        self.offer(&pool, &log, self.deadline * 22).await;
        let (times, _) = log.between(from, from + window);
        let median = times.get(times.len() / 2).copied().unwrap_or_default();
        (times.len() as f64 / window.as_secs_f64() / self.capacity(), median)
    }
}

#[tokio::test(start_paused = true)]
async fn most_of_capacity_is_served_in_time_and_quickly() {
    let mut short = Vec::new();
    for times_capacity in [1.5, 2.0, 3.0, 10.0] {
        for (size, hold, deadline) in
            [(8, 4, 200), (8, 20, 200), (8, 100, 200), (4, 50, 500), (32, 60, 300), (16, 200, 2000)]
        {
            for poisson in [true, false] {
                let load =
                    Load { size, hold: ms(hold), deadline: ms(deadline), times_capacity, poisson };
                let (share, median) = load.served(|b| b).await;
                if share < 0.9 || median > (load.deadline / 4).max(load.hold * 3 / 2) {
                    short.push(format!("{load:?}: {share:.2}, {median:?}"));
                }
            }
        }
    }
    assert!(short.is_empty(), "{short:#?}");
}

#[tokio::test(start_paused = true)]
async fn strict_order_stays_available() {
    assert!(USUAL.served(|b| b.wait_order(WaitOrder::Arrival)).await.0 < 0.1);
    assert!(USUAL.served(|b| b.overtaking_limit(Duration::ZERO)).await.0 < 0.1);
}

#[tokio::test(start_paused = true)]
async fn after_an_overload_all_are_served_and_in_order() {
    let ((_, pool), log) = (warm(8, |b| b).await, Log::default());
    Load { times_capacity: 10.0, ..USUAL }.offer(&pool, &log, ms(1000)).await;
    let end = Instant::now();
    Load { times_capacity: 0.7, ..USUAL }.offer(&pool, &log, ms(1000)).await;
    assert_eq!(log.between(end + ms(300), end + ms(1000)).1, 0);
    assert!(is_in_order(&pool, 8).await);
}

async fn is_in_order(pool: &Pool<Fake>, size: usize) -> bool {
    let mut held = hold(pool, size).await;
    let mut first = queued(pool.get());
    sleep(ms(1)).await;
    let _second = queued(pool.get());
    held.pop();
    poll(&mut first).is_some()
}

#[tokio::test(start_paused = true)]
async fn a_burst_that_drains_in_time_is_served_in_order() {
    let (_, pool) = warm(4, |b| b).await;
    let (order, mut callers) = (Arc::new(Mutex::new(Vec::new())), JoinSet::new());
    let mut rng = Rng::with_seed(1);
    for number in 0..2000 {
        let (pool, order, hold) = (pool.clone(), order.clone(), ms(rng.u64(1..10)));
        callers.spawn(async move {
            sleep(ms(number / 10)).await;
            let _connection = pool.get().await.unwrap();
            order.lock().unwrap().push(number / 10);
            sleep(hold).await;
        });
    }
    callers.join_all().await;
    assert!(order.lock().unwrap().is_sorted());
}

#[tokio::test(start_paused = true)]
async fn impatient_callers_behind_patient_ones_change_nothing() {
    let (_, pool) = warm(1, |b| b).await;
    let held = pool.get().await.unwrap();
    let mut patient = queued(pool.get());
    sleep(ms(100)).await;
    for _ in 0..20 {
        assert!(timeout(ms(5), pool.get()).await.is_err());
    }
    let _newest = queued(pool.get());
    drop(held);
    assert!(poll(&mut patient).is_some());
}

#[tokio::test(start_paused = true)]
async fn timeouts_that_are_far_apart_are_no_overload() {
    let (_, pool) = warm(1, |b| b).await;
    let held = pool.get().await.unwrap();
    for _ in 0..5 {
        sleep(ms(60_000)).await;
        assert!(pool.get_timeout(ms(1000)).await.is_err());
    }
    let mut first = queued(pool.get());
    sleep(ms(1)).await;
    let _second = queued(pool.get());
    drop(held);
    assert!(poll(&mut first).is_some());
}

#[tokio::test(start_paused = true)]
async fn a_patient_caller_is_served_during_an_overload() {
    let ((_, pool), log) = (warm(8, |b| b).await, Log::default());
    let patient = tokio::spawn({
        let pool = pool.clone();
        async move {
            sleep(ms(1000)).await;
            pool.get_timeout(ms(1000)).await.is_ok()
        }
    });
    Load { times_capacity: 5.0, ..USUAL }.offer(&pool, &log, ms(3000)).await;
    assert!(patient.await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_fixed_set_of_clients_is_back_in_order_soon_after_a_stall() {
    for (clients, hold, limit, on_request) in [
        (200, 5, 200, true),
        (200, 10, 270, true),
        (200, 10, 255, false),
        (200, 5, 200, false),
        (16, 100, 150, false),
        (4000, 2, 3000, true),
    ] {
        let pool_limit = Some(ms(limit)).filter(|_| !on_request);
        let deadline = if on_request { ms(limit) } else { ms(60_000) };
        let ((_, pool), log) = (warm(8, |b| b.acquire_timeout(pool_limit)).await, Log::default());
        let mut running = JoinSet::new();
        for _ in 0..clients {
            let (pool, log) = (pool.clone(), log.clone());
            running.spawn(async move {
                loop {
                    log.clone().request(pool.clone(), ms(hold), deadline).await;
                }
            });
        }
        sleep(ms(500)).await;
        pool.suspend();
        sleep(ms(limit * 5 / 2)).await;
        pool.resume();
        let recovered = Instant::now() + ms(1000);
        sleep(ms(2000 + 2 * limit)).await;
        let (times, failures) = log.between(recovered, recovered + ms(1000 + limit));
        assert!(failures == 0 && !times.is_empty(), "{failures} of {clients} clients' requests");
    }
}

#[tokio::test(start_paused = true)]
async fn every_validation_yields_a_loan() {
    for order in [WaitOrder::Adaptive, WaitOrder::Arrival] {
        let settings = |b: Builder<Fake>| b.validate(Validate::Always).acquire_timeout(ms(50));
        let (server, pool) = warm(10, |b| settings(b).wait_order(order)).await;
        server.validate.set(Reply::After(ms(2)));
        let load = Load { size: 10, hold: ms(3), times_capacity: 2.4, poisson: false, ..USUAL };
        load.offer(&pool, &Log::default(), ms(1000)).await;
        let metrics = pool.metrics();
        assert!(metrics.acquired > 1900, "{metrics:?}");
        assert!(metrics.validations <= metrics.acquired + 10, "{metrics:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_validation_that_ended_before_the_caller_came_is_not_its_own() {
    let (server, pool) = warm(1, |b| b.validate(Validate::Always)).await;
    server.validate.set(Reply::After(ms(2)));
    drop(queued(pool.get()));
    sleep(ms(10)).await;
    drop(pool.get().await.unwrap());
    assert_eq!(server.validate.calls(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_full_queue_fails_the_next_caller_at_once() {
    let (_, pool) = warm(1, |b| b.max_waiting(2)).await;
    let held = pool.get().await.unwrap();
    let (mut first, _second, start) = (queued(pool.get()), queued(pool.get()), Instant::now());
    let error = pool.get().await.err().unwrap();
    assert!(matches!(&error, Error::Timeout(timeout) if timeout.queue_full));
    assert!(error.to_string().contains("the queue is full") && start.elapsed().is_zero());
    assert_eq!((pool.metrics().rejected, pool.metrics().timeouts), (1, 0));

    // One that was overtaken comes back, though its place has been filled.
    drop(held);
    let (_barger, _third) = (pool.try_get().await.unwrap(), queued(pool.get()));
    assert!(poll(&mut first).is_none());
}

#[tokio::test(start_paused = true)]
async fn callers_for_whom_a_connection_can_be_opened_are_not_refused() {
    let (server, builder) = builder();
    server.connect.set(Reply::After(ms(10)));
    let pool = builder.max_size(2).max_waiting(0).build().unwrap();
    let (first, second, third) = tokio::join!(biased; pool.get(), pool.get(), pool.get());
    assert!(first.is_ok() && second.is_ok() && third.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_call_may_have_a_shorter_or_a_longer_timeout() {
    let (_, pool) = warm(1, |b| b.acquire_timeout(ms(100))).await;
    let _held = pool.get().await.unwrap();
    let start = Instant::now();
    let took = async |outcome: Result<_, _>| outcome.err().map(|_| start.elapsed());
    let times = tokio::join!(
        async { took(pool.get_timeout(ms(300)).await).await },
        async { took(pool.get().await).await },
        async { took(pool.get_timeout(ms(20)).await).await },
    );
    assert_eq!(times, (Some(ms(300)), Some(ms(100)), Some(ms(20))));
    assert_eq!((pool.metrics().timeouts, pool.metrics().cancelled), (3, 0));
    assert!(matches!(pool.get_timeout_blocking(ms(1)), Err(Error::Timeout(_))));
}
