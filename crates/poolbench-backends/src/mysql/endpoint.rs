//! How to connect to one MySQL or MariaDB server.

use std::time::Duration;

use poolbench_spec::{Secret, Target};

use super::TaskDriver;
use super::sessions::{SessionLimit, take_name};
use crate::driver::DbResult;
use crate::{DbError, Host, Location, TlsMode, tls};

/// Given to the drivers, so that they do not ask the server for them at each connect.
const MAX_PACKET_BYTES: usize = 64 << 20;
const WAIT_TIMEOUT_SECONDS: usize = 28_800;

pub(crate) struct Endpoint {
    tasks: mysql_async::Opts,
    threads: ::mysql::Opts,
    limit: Option<SessionLimit>,
}

impl Endpoint {
    /// The drivers cannot fall back from TLS, so `prefer` is taken as `require` here: the
    /// preflight has written `disable` into the target of a server that lacks it.
    pub(crate) fn new(target: &Target, statement_timeout: Duration) -> DbResult<Self> {
        let location = Location::of_target(target)?;
        let (name, socket) = match &location.host {
            Host::Tcp(name) => (name.clone(), None),
            Host::Socket(file) => ("localhost".into(), Some(file.display().to_string())),
        };
        let (host, port, socket) = match location.proxy_port {
            Some(port) => (Location::PROXY.to_string(), port, None),
            None => (name.clone(), location.port, socket),
        };
        let session = session_settings(target, statement_timeout);
        // The two builders have the same methods, and no trait in common.
        macro_rules! with_common_options {
            ($builder:expr) => {
                $builder
                    .tcp_port(port)
                    .socket(socket.clone())
                    // Or the driver would move to the server's socket, and so around the proxy.
                    .prefer_socket(false)
                    .user(Some(&location.user))
                    .pass(location.password.as_ref().map(Secret::expose))
                    .db_name(location.database.as_ref())
                    .max_allowed_packet(Some(MAX_PACKET_BYTES))
                    // The connection's own cache takes the place of the driver's.
                    .stmt_cache_size(0)
                    .init(session.clone())
                    .into()
            };
        }
        let tasks = mysql_async::OptsBuilder::default()
            .ip_or_hostname(&host)
            .wait_timeout(Some(WAIT_TIMEOUT_SECONDS))
            .ssl_opts(tls_for_tasks(&location, name)?);
        let threads = ::mysql::OptsBuilder::new()
            .ip_or_hostname(Some(&host))
            .ssl_opts(tls_for_threads(&location));
        let limit = target.max_sessions.zip(target.session_name.as_deref());
        Ok(Self {
            tasks: with_common_options!(tasks),
            threads: with_common_options!(threads),
            limit: limit.map(|(most, name)| SessionLimit::new(most, name)),
        })
    }

    pub(crate) async fn connect(&self) -> Result<TaskDriver, mysql_async::Error> {
        let options = self.tasks.clone();
        let Some(limit) = &self.limit else {
            let connection = mysql_async::Conn::new(options).await?;
            return Ok(TaskDriver { connection, _killer: None });
        };
        let (connection, killer) = limit.connect(options).await?;
        Ok(TaskDriver { connection, _killer: Some(killer) })
    }

    pub(crate) fn connect_blocking(&self) -> Result<::mysql::Conn, DbError> {
        Ok(::mysql::Conn::new(self.threads.clone())?)
    }
}

pub(crate) fn set_statement_timeout(timeout: Duration) -> String {
    // MariaDB runs only the first of these comments, and MySQL only the second.
    format!(
        "SET SESSION /*M! max_statement_time = {} */ /*!50708 max_execution_time = {} */",
        timeout.as_secs_f64(),
        timeout.as_millis(),
    )
}

fn session_settings(target: &Target, timeout: Duration) -> Vec<String> {
    // In one statement, so that the name costs no round trip.
    let name = target.session_name.as_ref().map(|name| format!(", @named = {}", take_name(name)));
    let mut statements = vec![set_statement_timeout(timeout) + &name.unwrap_or_default()];
    if !target.writable {
        statements.push("SET SESSION TRANSACTION READ ONLY".into());
    }
    statements
}

/// `verify-ca` checks the name too: mysql_async's switch to skip it has no effect with this rustls.
fn tls_for_tasks(location: &Location, name: String) -> DbResult<Option<mysql_async::SslOpts>> {
    let roots = tls::root_certificates(location)?;
    let options = mysql_async::SslOpts::default()
        .with_disable_built_in_roots(!roots.is_empty())
        .with_root_certs(roots.iter().map(|root| root.to_vec().into()).collect())
        .with_danger_accept_invalid_certs(location.tls < TlsMode::VerifyCa)
        .with_danger_tls_hostname_override(Some(name));
    Ok((location.tls != TlsMode::Disable).then_some(options))
}

fn tls_for_threads(location: &Location) -> Option<::mysql::SslOpts> {
    // This driver can check only the name that it connects to. Through the proxy, it relies on
    // the preflight's check of the name.
    let checks_name = location.proxy_port.is_none();
    let options = ::mysql::SslOpts::default()
        .with_root_cert_path(location.root_certificate.clone())
        .with_danger_accept_invalid_certs(location.tls < TlsMode::VerifyCa)
        .with_danger_skip_domain_validation(!checks_name);
    (location.tls != TlsMode::Disable).then_some(options)
}
