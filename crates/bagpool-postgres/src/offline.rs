//! What tokio-postgres neither shows nor lets others make, got by letting it talk to no server.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use futures_util::future::{Either, select};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};
use tokio_postgres::{CancelToken, Client, Config, Connection, Error, NoTls};

const TLS_ACCEPTED: &[u8] = b"S";
/// AuthenticationOk, ReadyForQuery.
const LOGGED_IN: &[u8] = b"R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I";
/// ParseComplete, BindComplete, NoData, EmptyQueryResponse, ReadyForQuery.
const NO_ROWS: &[u8] = b"1\0\0\0\x042\0\0\0\x04n\0\0\0\x04I\0\0\0\x04Z\0\0\0\x05I";
/// The process ID follows this in a cancel request.
const CANCEL_CODE: [u8; 4] = 80_877_102_u32.to_be_bytes();

/// The driver's error, with this cause.
pub(crate) async fn error(cause: io::Error) -> Error {
    log_in(Script::new([Err(cause)], &mut Vec::new()))
        .await
        .err()
        .expect("its one reply is an error")
}

/// The error of `query_one`. From the driver it would not say that the query has ended.
pub(crate) async fn no_row() -> Error {
    let mut written = Vec::new();
    let script = Script::new([Ok(LOGGED_IN), Ok(NO_ROWS)], &mut written);
    let (client, connection) = log_in(script).await.expect("the script logs in");
    match select(pin!(client.query_typed_one("", &[])), connection).await {
        Either::Left((Err(error), _)) => error,
        _ => unreachable!("the script answers with no row"),
    }
}

/// The process ID that the other end gave at login.
pub(crate) async fn process_id(token: &CancelToken) -> Option<i32> {
    let mut written = Vec::new();
    token.cancel_query_raw(Script::new([Ok(TLS_ACCEPTED)], &mut written), PlainTls).await.ok()?;
    let fields = written.windows(8).find_map(|fields| fields.strip_prefix(&CANCEL_CODE))?;
    Some(i32::from_be_bytes(fields.try_into().ok()?))
}

type Login<'a> = (Client, Connection<Script<'a>, tokio_postgres::tls::NoTlsStream>);

async fn log_in(script: Script<'_>) -> Result<Login<'_>, Error> {
    Config::new().user("none").ssl_mode(SslMode::Disable).connect_raw(script, NoTls).await
}

/// Gives one reply for each write.
struct Script<'a> {
    replies: VecDeque<io::Result<&'static [u8]>>,
    written: &'a mut Vec<u8>,
    owes_reply: bool,
    reader: Waker,
}

impl<'a> Script<'a> {
    fn new(
        replies: impl Into<VecDeque<io::Result<&'static [u8]>>>,
        written: &'a mut Vec<u8>,
    ) -> Self {
        Self { replies: replies.into(), written, owes_reply: false, reader: Waker::noop().clone() }
    }
}

impl AsyncRead for Script<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if std::mem::take(&mut self.owes_reply)
            && let Some(reply) = self.replies.pop_front()
        {
            return Poll::Ready(reply.map(|bytes| buffer.put_slice(bytes)));
        }
        self.reader.clone_from(context.waker());
        Poll::Pending
    }
}

impl AsyncWrite for Script<'_> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.written.extend_from_slice(bytes);
        self.owes_reply = true;
        self.reader.wake_by_ref();
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl TlsStream for Script<'_> {
    fn channel_binding(&self) -> ChannelBinding {
        ChannelBinding::none()
    }
}

/// Stands in for TLS, which a token may insist on.
struct PlainTls;

impl<'a> TlsConnect<Script<'a>> for PlainTls {
    type Stream = Script<'a>;
    type Error = Infallible;
    type Future = Ready<Result<Script<'a>, Infallible>>;

    fn connect(self, script: Script<'a>) -> Self::Future {
        ready(Ok(script))
    }
}
