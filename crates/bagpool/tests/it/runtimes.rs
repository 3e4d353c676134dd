//! Runtimes that are idle, paused or gone, and tasks that misbehave.

use std::sync::Arc;
use std::task::{Context, Wake, Waker};
use std::thread;

use bagpool::Error;
use tokio::runtime::{self, Runtime};
use tokio::sync::oneshot;
use tokio::time::{Instant, advance};

use crate::server::{Reply, builder, ms, warm};

fn current_thread(paused: bool) -> Runtime {
    runtime::Builder::new_current_thread().enable_all().start_paused(paused).build().unwrap()
}

#[test]
fn a_task_times_out_though_the_pools_runtime_stands_still() {
    for paused in [false, true] {
        let home = current_thread(paused);
        let (_, pool) = home.block_on(warm(1, |b| b.acquire_timeout(ms(50))));
        let _held = pool.get_blocking().unwrap();
        let error = current_thread(false).block_on(pool.get()).err().unwrap().to_string();
        assert!(error.contains("is not running") && error.contains("build_blocking"), "{error}");
        assert!(pool.get_blocking().err().unwrap().to_string().contains("is not running"));
    }
}

#[test]
fn a_paused_runtime_that_skips_ahead_times_out_no_task_of_another() {
    let home = current_thread(true);
    let (_, pool) = home.block_on(warm(1, |b| b));
    let held = pool.get_blocking().unwrap();
    thread::scope(|scope| {
        let caller = scope.spawn(|| current_thread(false).block_on(pool.get()).is_ok());
        while pool.status().waiting == 0 {
            thread::yield_now();
        }
        home.block_on(async { tokio::time::sleep(ms(3_600_000)).await });
        drop(held);
        assert!(caller.join().unwrap());
    });
}

#[test]
fn a_pool_whose_runtime_is_gone_names_the_remedy_and_the_remedy_works() {
    let (_, pool) = current_thread(false).block_on(warm(1, |b| b));
    let error = current_thread(false).block_on(pool.get()).err().unwrap().to_string();
    assert!(error.contains("runtime") && error.contains("build_blocking"), "{error}");

    let (server, builder) = builder();
    server.connect.set(Reply::After(ms(20)));
    let pool = builder.build_blocking().unwrap();
    for paused in [false, true, false] {
        pool.evict_all();
        current_thread(paused).block_on(async {
            if paused {
                advance(ms(3_600_000)).await;
            }
            drop(pool.get().await.unwrap());
        });
    }
    assert!(pool.metrics().longest_wait < ms(60_000));
}

#[tokio::test(start_paused = true)]
async fn a_connect_that_a_paused_clock_skips_is_explained() {
    let (server, builder) = builder();
    server.connect.set(Reply::Hang);
    let error = builder.build().unwrap().get().await.err().unwrap().to_string();
    assert!(error.contains("clock is paused") && error.contains("build_blocking"), "{error}");
}

#[tokio::test]
async fn a_connect_that_hangs_in_real_time_is_not_blamed_on_the_clock() {
    let (server, builder) = builder();
    server.connect.set(Reply::Hang);
    let error = builder.acquire_timeout(ms(10)).build().unwrap().get().await.err().unwrap();
    assert!(!error.to_string().contains("paused"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn an_idle_pool_does_not_run_a_paused_clock_ahead() {
    let (_, _pool) = warm(1, |b| b.max_size(2)).await;
    let (start, (done, real_work)) = (Instant::now(), oneshot::channel());
    thread::spawn(move || {
        thread::sleep(ms(400));
        done.send(())
    });
    real_work.await.unwrap();
    assert!(start.elapsed() < ms(5000), "{:?}", start.elapsed());
}

struct Panics;

impl Wake for Panics {
    fn wake(self: Arc<Self>) {
        panic!("the waker was told to panic");
    }
}

#[tokio::test(start_paused = true)]
async fn a_waker_that_panics_harms_nobody_else() {
    let (_, pool) = warm(1, |b| b.acquire_timeout(ms(100))).await;
    let held = pool.get().await.unwrap();
    let waker = Waker::from(Arc::new(Panics));
    let queue_badly = || {
        let mut waiter = Box::pin(pool.get());
        assert!(waiter.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        waiter
    };
    let _timed_out = queue_badly();
    assert!(matches!(pool.get().await, Err(Error::Timeout(_))));
    let served = queue_badly();
    drop(held);
    assert_eq!(served.await.unwrap().id, 0);
}

async fn lets_another_run(step: impl AsyncFn()) -> bool {
    let other = tokio::spawn(async {});
    for _ in 0..5000 {
        step().await;
    }
    other.is_finished()
}

#[tokio::test]
async fn a_loop_that_never_waits_lets_other_tasks_run() {
    let (_, pool) = warm(1, |b| b.max_waiting(0)).await;
    assert!(lets_another_run(async || drop(pool.get().await.unwrap())).await);
    let _held = pool.get().await.unwrap();
    assert!(lets_another_run(async || assert!(pool.get().await.is_err())).await);
    assert!(lets_another_run(async || assert!(pool.try_get().await.is_none())).await);
}
