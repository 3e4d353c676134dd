//! Sends a cancel request as libpq does: it waits for the server to close the socket.
//!
//! tokio-postgres closes it as soon as the request is written, and that crashes PgBouncer 1.18.

mod exit;
mod stream;

use std::io;
use std::net::SocketAddr;

use futures_util::future::join_all;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{CancelToken, Config, NoTls, Socket};

use crate::exit::UnderWay;
pub use crate::exit::finish_before_exit;
use crate::stream::WaitsForClose;

const DEFAULT_PORT: u16 = 5432;

/// Cancels the running query of a connection that was made from `config`. It has no time limit.
///
/// Unless `config` requires TLS, the request is not encrypted, and goes to each of its addresses:
/// the driver does not tell which one it chose, and the other servers ignore the request.
pub async fn cancel_query<T>(token: &CancelToken, config: &Config, tls: T) -> io::Result<()>
where
    T: MakeTlsConnect<Socket>,
{
    let _under_way = UnderWay::begin().ok_or_else(|| io::Error::other("the process is exiting"))?;
    if config.get_ssl_mode() == SslMode::Require {
        return token.cancel_query(WaitsForClose(tls)).await.map_err(io::Error::other);
    }
    let hosts = config.get_hosts().len().max(config.get_hostaddrs().len());
    any_success(join_all((0..hosts).map(|index| send_to_host(token, config, index))).await)
}

async fn send_to_host(token: &CancelToken, config: &Config, index: usize) -> io::Result<()> {
    let ports = config.get_ports();
    let port = ports.get(index).or(ports.first()).copied().unwrap_or(DEFAULT_PORT);
    let addresses: Vec<SocketAddr> = match config.get_hostaddrs().get(index) {
        Some(&address) => vec![(address, port).into()],
        None => match &config.get_hosts()[index] {
            Host::Tcp(name) => lookup_host((name.as_str(), port)).await?.collect(),
            #[cfg(unix)]
            Host::Unix(directory) => {
                let path = directory.join(format!(".s.PGSQL.{port}"));
                return send(token, tokio::net::UnixStream::connect(path).await?).await;
            }
        },
    };
    let send_to = async |address| send(token, TcpStream::connect(address).await?).await;
    any_success(join_all(addresses.into_iter().map(send_to)).await)
}

async fn send(token: &CancelToken, socket: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
    token.cancel_query_raw(WaitsForClose(socket), NoTls).await.map_err(io::Error::other)
}

fn any_success(results: Vec<io::Result<()>>) -> io::Result<()> {
    results.into_iter().reduce(Result::or).unwrap_or(Err(io::ErrorKind::AddrNotAvailable.into()))
}
