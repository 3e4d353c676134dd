//! Turning a client away in its server's own protocol.

use std::io;

use bytes::BufMut;
use poolbench_spec::BackendKind;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::rewrite;
use crate::DbError;
use crate::fault_schedule::Refusal;
use crate::mysql::{ACCESS_DENIED, TOO_MANY_CONNECTIONS};

pub(super) async fn answer(
    mut client: TcpStream,
    refusal: Refusal,
    kind: BackendKind,
) -> io::Result<()> {
    // A connect can slip in just before the listener closes.
    let DbError::Server { sqlstate, message } = refusal.error() else {
        return client.set_zero_linger();
    };
    let packet = match (kind, refusal) {
        (BackendKind::Mysql, Refusal::TooMany) => {
            mysql_error(TOO_MANY_CONNECTIONS, "Too many connections")
        }
        (BackendKind::Mysql, _) => mysql_error(ACCESS_DENIED, "Access denied"),
        _ => {
            await_startup(&mut client).await?;
            postgres_error("FATAL", &sqlstate, &message, "")
        }
    };
    client.write_all(&packet).await?;
    client.shutdown().await?;
    // Closing with bytes unread would reset the connection, and might lose the answer.
    tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop)
}

/// Declines each offer of encryption, since the proxy has no certificate. Gives the packet after.
pub(super) async fn await_startup(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    const SSL_REQUEST: u32 = 80_877_103;
    const GSSENC_REQUEST: u32 = 80_877_104;
    loop {
        let (length, code) = (client.read_u32().await?, client.read_u32().await?);
        if ![SSL_REQUEST, GSSENC_REQUEST].contains(&code) {
            let mut packet = [length.to_be_bytes(), code.to_be_bytes()].concat();
            client.take(length.saturating_sub(8).into()).read_to_end(&mut packet).await?;
            return Ok(packet);
        }
        client.write_u8(b'N').await?;
    }
}

pub(super) fn postgres_error(
    severity: &str,
    sqlstate: &str,
    message: &str,
    routine: &str,
) -> Vec<u8> {
    let fields = format!("S{severity}\0V{severity}\0C{sqlstate}\0M{message}\0R{routine}\0\0");
    rewrite::message(b'E', fields.as_bytes())
}

/// Sent in place of the greeting, where an error has no SQLSTATE.
fn mysql_error(code: u16, message: &str) -> Vec<u8> {
    let mut packet = Vec::new();
    // Three bytes of length, and a sequence number of 0.
    packet.put_u32_le(3 + message.len() as u32);
    packet.put_u8(0xff);
    packet.put_u16_le(code);
    packet.put_slice(message.as_bytes());
    packet
}
