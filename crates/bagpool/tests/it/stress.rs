//! Tasks and threads doing everything at once, by seeded choices.
//!
//! `BAGPOOL_STRESS_OPERATIONS` and `BAGPOOL_STRESS_SEED` change the run.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;
use std::{env, io, thread};

use bagpool::{Manager, Pool, Pooled, Validate, Verdict};
use fastrand::Rng;
use tokio::task::{JoinSet, yield_now};

use crate::server::ms;

const MAX_SIZE: usize = 4;
const TASKS: u64 = 12;
const THREADS: u64 = 3;
/// A lost wake-up is often healed by the next operation. It shows at the end of a round, when
/// there is none, so rounds are short and many.
const ROUND: u64 = 100;
const ROUNDS_PER_POOL: u64 = 10;

struct Connection {
    borrowed: AtomicBool,
    verdict: Verdict,
    open: Arc<AtomicUsize>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.open.fetch_sub(1, SeqCst);
    }
}

struct Flaky {
    rng: Mutex<Rng>,
    open: Arc<AtomicUsize>,
    peak: AtomicUsize,
}

impl Flaky {
    async fn attempt(&self) -> io::Result<()> {
        let roll = self.rng.lock().unwrap().u32(..100);
        if roll.is_multiple_of(2) {
            yield_now().await;
        }
        if roll == 0 { Err(io::Error::other("bad luck")) } else { Ok(()) }
    }
}

impl Manager for Flaky {
    type Connection = Connection;
    type Error = io::Error;

    async fn connect(&self) -> io::Result<Connection> {
        self.attempt().await?;
        self.peak.fetch_max(self.open.fetch_add(1, SeqCst) + 1, SeqCst);
        let open = Arc::clone(&self.open);
        Ok(Connection { borrowed: false.into(), verdict: Verdict::Clean, open })
    }

    async fn validate(&self, _: &mut Connection) -> io::Result<()> {
        self.attempt().await
    }

    fn verdict(&self, connection: &Connection) -> Verdict {
        connection.verdict
    }

    async fn reset(&self, connection: &mut Connection) -> io::Result<()> {
        self.attempt().await.inspect(|()| connection.verdict = Verdict::Clean)
    }
}

fn begin_use(connection: &Pooled<Flaky>) {
    assert!(!connection.borrowed.swap(true, SeqCst), "two borrowers hold one connection");
    assert_eq!(connection.verdict, Verdict::Clean);
}

fn end_use(pool: &Pool<Flaky>, mut connection: Pooled<Flaky>, rng: &mut Rng) {
    connection.borrowed.store(false, SeqCst);
    match rng.u32(..2000) {
        0..40 => connection.verdict = Verdict::NeedsReset,
        40..44 => connection.verdict = Verdict::Broken,
        44..48 => Pooled::discard(connection),
        48 => pool.evict_all(),
        49 => pool.resize(rng.usize(1..=MAX_SIZE), rng.usize(0..=1)).unwrap(),
        50 => {
            pool.suspend();
            drop(connection);
            pool.resume();
        }
        51..55 => linger(connection),
        _ => {}
    }
}

/// Holds up the others for long enough that some give up, and the newest are served first.
fn linger(connection: Pooled<Flaky>) {
    thread::spawn(move || {
        thread::sleep(ms(4));
        drop(connection);
    });
}

/// Gives up after `polls` polls, and then only after a pause in which it may be handed something.
async fn get_or_cancel(pool: &Pool<Flaky>, polls: u32) -> Option<Pooled<Flaky>> {
    let mut get = pin!(pool.get());
    for _ in 0..polls {
        if let Poll::Ready(outcome) = poll_fn(|cx| Poll::Ready(get.as_mut().poll(cx))).await {
            return Some(outcome.unwrap());
        }
        yield_now().await;
    }
    None
}

async fn task(pool: Pool<Flaky>, mut rng: Rng) {
    for _ in 0..ROUND {
        let connection = match rng.u32(..10) {
            0 => pool.try_get().await,
            1..4 => get_or_cancel(&pool, rng.u32(1..4)).await,
            4..7 => pool.get_timeout(ms(1)).await.ok(),
            _ => Some(pool.get().await.unwrap()),
        };
        let Some(connection) = connection else { continue };
        begin_use(&connection);
        if rng.bool() {
            yield_now().await;
        }
        end_use(&pool, connection, &mut rng);
    }
}

fn plain_thread(pool: &Pool<Flaky>, mut rng: Rng) {
    for _ in 0..ROUND {
        let connection = pool.get_blocking().unwrap();
        begin_use(&connection);
        if rng.u32(..50) == 0 {
            thread::yield_now();
        }
        end_use(pool, connection, &mut rng);
    }
}

/// A new pool with settings chosen by `rng`, used for some rounds and then closed.
async fn one_pool(rng: &mut Rng) {
    let manager = Flaky { rng: rng.fork().into(), open: Arc::default(), peak: 0.into() };
    let limits = [Duration::ZERO, Duration::from_micros(20), Duration::MAX];
    let validations = [Validate::Never, Validate::Always, Validate::AfterIdle(ms(1))];
    let pool = Pool::builder(manager)
        .max_size(rng.usize(1..=MAX_SIZE))
        .overtaking_limit(rng.choice(limits).unwrap())
        .validate(rng.choice(validations).unwrap())
        .affinity(rng.bool())
        .max_lifetime(rng.choice([None, Some(ms(20))]).unwrap())
        .max_backoff(ms(1))
        .build()
        .unwrap();
    for _ in 0..ROUNDS_PER_POOL {
        let mut clients: JoinSet<_> = (0..TASKS).map(|_| task(pool.clone(), rng.fork())).collect();
        for _ in 0..THREADS {
            let (pool, rng) = (pool.clone(), rng.fork());
            clients.spawn_blocking(move || plain_thread(&pool, rng));
        }
        clients.join_all().await;
    }

    pool.resize(MAX_SIZE, 0).unwrap();
    let mut all = Vec::new();
    for _ in 0..MAX_SIZE {
        all.push(pool.get().await.expect("capacity was lost"));
    }
    assert_eq!(pool.manager().peak.load(SeqCst), MAX_SIZE);
    pool.close();
    drop(all);
    tokio::time::timeout(ms(30_000), pool.closed()).await.expect("a connection was lost");
    assert_eq!(pool.manager().open.load(SeqCst), 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn mixed_operations_keep_every_promise() {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let operations: u64 = setting("BAGPOOL_STRESS_OPERATIONS", 300_000);
    let mut rng = Rng::with_seed(setting("BAGPOOL_STRESS_SEED", 1));
    for _ in 0..operations.div_ceil((TASKS + THREADS) * ROUND * ROUNDS_PER_POOL) {
        one_pool(&mut rng).await;
    }
}
