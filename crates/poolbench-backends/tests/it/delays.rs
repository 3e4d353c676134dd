//! Sleeps never end early, and none is lost. `examples/accuracy.rs` measures how late they are.

use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::join_all;
use poolbench_backends::delay::{lateness, sleep_until};
use poolbench_backends::now;
use poolbench_spec::Style;
use tokio::runtime::Runtime;
use tokio::time::timeout;

use crate::rig::{PATIENCE, ms};

async fn sleep(style: Style, delay: Duration) {
    let deadline = Instant::now() + delay;
    sleep_until(style, deadline).await;
    assert!(Instant::now() >= deadline);
}

#[test]
fn a_thread_sleeps_without_a_runtime() {
    now(sleep(Style::Threads, ms(100)));
    assert!(lateness().mean_ns().is_some_and(|late| late > 0.0));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn more_tasks_sleep_at_once_than_there_are_descriptors() {
    let delays = (0..100_000).map(|task| Duration::from_micros(task * 7919 % 200_000));
    let tasks = delays.map(|delay| tokio::spawn(sleep(Style::Tasks, delay)));
    timeout(PATIENCE, join_all(tasks)).await.unwrap().into_iter().for_each(Result::unwrap);
}

#[tokio::test]
async fn a_sleep_is_not_held_up_by_later_or_cancelled_ones() {
    let mut later = sleep_until(Style::Tasks, Instant::now() + Duration::from_secs(3600));
    assert!((&mut later).now_or_never().is_none());
    sleep(Style::Tasks, ms(1)).now_or_never();
    timeout(PATIENCE, sleep(Style::Tasks, ms(20))).await.unwrap();
}

#[test]
fn a_plain_thread_sleeps_through_one_runtime_after_another() {
    let (first, second) = (Runtime::new().unwrap(), Runtime::new().unwrap());
    let sleep_on = |runtime: &Runtime| {
        runtime.handle().block_on(async { timeout(PATIENCE, sleep(Style::Tasks, ms(5))).await })
    };
    sleep_on(&first).unwrap();
    drop(first);
    sleep_on(&second).unwrap();
}
