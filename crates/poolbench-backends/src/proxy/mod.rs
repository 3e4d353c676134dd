//! A loopback TCP proxy that adds latency and faults to a real database, and counts round trips.

mod refusal;
mod relay;
mod rewrite;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{future, io};

use parking_lot::Mutex;
use poolbench_spec::{Delay, Scenario, Style};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::{Semaphore, oneshot};

use crate::fault_schedule::FaultSchedule;
use crate::{Location, Meter, Reading, delay};

const BACKLOG: u32 = 4096;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(10);

/// Serves one trial, on a thread of its own. Dropping it closes every connection.
pub struct Proxy {
    shared: Arc<Shared>,
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Shared {
    upstream: Location,
    schedule: Arc<FaultSchedule>,
    connect: Delay,
    round_trip: Delay,
    rng: Mutex<SmallRng>,
    meter: Meter,
    /// A connection holds one of these until the server has closed its side.
    free_sessions: Option<Arc<Semaphore>>,
    held_back: AtomicBool,
}

impl Shared {
    fn sample(&self, delay: Delay) -> Duration {
        delay.sample(&mut *self.rng.lock())
    }
}

impl Proxy {
    /// Passes connections on to `scenario.backend.url`.
    /// With `max_sessions`, a connect waits while the server has that many.
    pub fn start(scenario: &Scenario, seed: u64, max_sessions: Option<u32>) -> io::Result<Self> {
        let backend = &scenario.backend;
        let url = backend.url.as_ref().ok_or_else(|| io::Error::other("the proxy needs a URL"))?;
        let shared = Arc::new(Shared {
            upstream: Location::new(url).map_err(io::Error::other)?,
            schedule: FaultSchedule::new(scenario),
            connect: backend.connect_delay(),
            round_trip: backend.round_trip_delay(),
            rng: SmallRng::seed_from_u64(seed).into(),
            meter: Meter::default(),
            free_sessions: max_sessions.map(|most| Semaphore::new(most as usize).into()),
            held_back: AtomicBool::new(false),
        });
        // Never listens, and keeps the port while the listener is closed for a `refuse`.
        let keeper = bind((Location::PROXY, 0).into())?;
        let address = keeper.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            bind(address)?.listen(BACKLOG)?
        };
        runtime.spawn(listen(listener, address, shared.clone()));
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("proxy".into()).spawn(move || {
            runtime.block_on(stopped).ok();
            drop(keeper);
        })?;
        Ok(Self { shared, address, running: Some((stop, thread)) })
    }

    /// On [`Location::PROXY`].
    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// Sets the moment from which faults are timed. Only the first call counts.
    pub fn open_window(&self, at: Instant) {
        self.shared.schedule.open_window(at);
    }

    /// How often a server's bytes have followed its client's. Those of logging in are included,
    /// since under TLS they look like any others.
    pub fn round_trips(&self) -> u64 {
        self.reading().round_trips
    }

    /// Whether `max_sessions` kept a connect waiting for long enough to change the figures.
    pub fn held_back_a_connect(&self) -> bool {
        self.shared.held_back.load(Ordering::Relaxed)
    }

    /// The proxy cannot tell pings or prepares from other round trips, and counts none.
    pub fn reading(&self) -> Reading {
        self.shared.meter.read()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseport(true)?;
    socket.bind(address)?;
    Ok(socket)
}

fn sleep_until(deadline: Instant) -> impl Future<Output = ()> + Send {
    delay::sleep_until(Style::Tasks, deadline)
}

/// During a `refuse` nothing listens, so that clients get the kernel's own refusal.
async fn listen(mut listener: TcpListener, address: SocketAddr, shared: Arc<Shared>) {
    loop {
        let outage_ends = tokio::select! {
            ends = next_outage(&shared.schedule) => ends,
            () = accept(&listener, &shared) => return,
        };
        drop(listener);
        sleep_until(outage_ends).await;
        listener = loop {
            match bind(address).and_then(|socket| socket.listen(BACKLOG)) {
                Ok(listener) => break listener,
                Err(_) => tokio::time::sleep(PAUSE_AFTER_ERROR).await,
            }
        };
    }
}

/// Waits for a `refuse` to start, and gives its end.
async fn next_outage(schedule: &FaultSchedule) -> Instant {
    schedule.window_is_known().await;
    let Some(outage) = schedule.next_refuse(Instant::now()) else { return future::pending().await };
    sleep_until(outage.start).await;
    outage.end
}

async fn accept(listener: &TcpListener, shared: &Arc<Shared>) {
    loop {
        match listener.accept().await {
            Ok((client, _)) => drop(tokio::spawn(relay::serve(client, shared.clone()))),
            // Such as running out of descriptors, which a closing connection will fix.
            Err(_) => tokio::time::sleep(PAUSE_AFTER_ERROR).await,
        }
    }
}
