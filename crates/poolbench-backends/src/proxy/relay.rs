//! One connection through the proxy.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{future, io};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::rewrite::{Messages, Requests};
use super::{Shared, refusal, sleep_until};
use crate::Host;
use crate::fault_schedule::{Fate, FaultSchedule, Seat};
use crate::meter::{Tally, Trip};

const CHUNK_BYTES: usize = 32 * 1024;
/// In each direction. At a round trip of 100 ms this still carries 300 MB a second.
const CHUNKS_IN_FLIGHT: usize = 1024;
/// Twice the time in which PostgreSQL notices that a session's client is gone.
const LONG_WAIT_FOR_SESSION: Duration = Duration::from_millis(500);

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

pub(super) async fn serve(mut client: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    let (now, schedule) = (Instant::now(), &shared.schedule);
    client.set_nodelay(true)?;
    let answered = schedule.after_slow_connects(now) + shared.sample(shared.connect);
    let seat = match schedule.admit(now) {
        Ok(seat) => seat,
        Err(refusal) => {
            hold(schedule, answered).await;
            return refusal::answer(client, refusal, shared.upstream.kind).await;
        }
    };
    let (mut tally, mut upstream) = (None, None);
    let connected = async {
        hold(schedule, answered).await;
        let permit = free_session(&shared).await;
        let (server, _) = upstream.insert((connect(&shared).await?, permit));
        relay(&mut client, server, &shared, &seat, tally.insert(shared.meter.tally())).await
    };
    let fate = tokio::select! {
        biased;
        fate = await_fate(schedule, &seat) => Ok(fate),
        ended = connected => Err(ended),
    };
    // Either fate closes the server's side, so that its locks are not held for the rest of the run.
    if let Some((server, Some(permit))) = upstream.take() {
        tokio::spawn(close_and_wait(server, permit));
    }
    match fate {
        Ok(Fate::Reset) => client.set_zero_linger(),
        Ok(Fate::Silenced) => tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop),
        Err(ended) => ended,
    }
}

async fn free_session(shared: &Shared) -> Option<OwnedSemaphorePermit> {
    let mut permit = pin!(shared.free_sessions.clone()?.acquire_owned());
    if let Ok(permit) = tokio::time::timeout(LONG_WAIT_FOR_SESSION, &mut permit).await {
        return permit.ok();
    }
    shared.held_back.store(true, Relaxed);
    permit.await.ok()
}

/// A server closes its side when the session ends, which may be only after its statement.
async fn close_and_wait(mut server: Box<dyn Stream>, _permit: OwnedSemaphorePermit) {
    server.shutdown().await.ok();
    tokio::io::copy(&mut server, &mut tokio::io::sink()).await.ok();
}

async fn await_fate(schedule: &FaultSchedule, seat: &Seat) -> Fate {
    schedule.window_is_known().await;
    let Some((at, fate)) = seat.fate() else { return future::pending().await };
    sleep_until(at).await;
    fate
}

async fn hold(schedule: &FaultSchedule, due: Instant) {
    sleep_until(due).await;
    sleep_until(schedule.after_stalls(due)).await;
}

async fn connect(shared: &Shared) -> io::Result<Box<dyn Stream>> {
    let upstream = &shared.upstream;
    let Host::Tcp(name) = &upstream.host else {
        return Ok(Box::new(
            UnixStream::connect(upstream.socket_file().unwrap_or_default()).await?,
        ));
    };
    let server = TcpStream::connect((name.as_str(), upstream.port)).await?;
    server.set_nodelay(true)?;
    Ok(Box::new(server))
}

/// The whole round trip is added to the answer, as on sim: one timer in place of two.
async fn relay(
    client: &mut TcpStream,
    server: &mut Box<dyn Stream>,
    shared: &Shared,
    seat: &Seat,
    tally: &mut Tally,
) -> io::Result<()> {
    let rewrites = shared.schedule.fails_statements();
    if rewrites {
        server.write_all(&refusal::await_startup(client).await?).await?;
    }
    let (mut sent, mut answered) = (Requests::default(), Messages::default());
    let (from_client, to_client) = client.split();
    let (from_server, to_server) = tokio::io::split(server);
    let asked = AtomicBool::new(false);
    let requests = pump(from_client, to_server, &shared.schedule, |bytes| {
        asked.store(true, Relaxed);
        (Duration::ZERO, if rewrites { sent.rewrite(bytes, seat) } else { bytes.into() })
    });
    let mut round_trip = shared.sample(shared.round_trip);
    let answers = pump(from_server, to_client, &shared.schedule, |bytes| {
        if asked.swap(false, Relaxed) {
            tally.count(Trip::Statement);
            round_trip = shared.sample(shared.round_trip);
        }
        (round_trip, if rewrites { answered.rewrite_answers(bytes) } else { bytes.into() })
    });
    tokio::select! {
        ended = requests => ended,
        ended = answers => ended,
    }
}

/// Goes on reading while earlier bytes wait, so that a delay does not limit throughput.
async fn pump(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    schedule: &FaultSchedule,
    mut delay_and_chunk: impl FnMut(&[u8]) -> (Duration, Vec<u8>),
) -> io::Result<()> {
    let (sender, mut in_flight) = mpsc::channel(CHUNKS_IN_FLIGHT);
    let read = async move {
        let mut buffer = Vec::with_capacity(CHUNK_BYTES);
        // After a failed read too, what was read before it is delivered.
        while let Ok(1..) = from.read_buf(&mut buffer).await {
            let (arrived, (delay, chunk)) = (Instant::now(), delay_and_chunk(&buffer));
            sender.send((arrived + delay, chunk)).await.map_err(io::Error::other)?;
            buffer.clear();
        }
        Ok(())
    };
    let write = async {
        while let Some((due, chunk)) = in_flight.recv().await {
            hold(schedule, due).await;
            to.write_all(&chunk).await?;
        }
        Ok(())
    };
    tokio::try_join!(biased; read, write).map(drop)
}
