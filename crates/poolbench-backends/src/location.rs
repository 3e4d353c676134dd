//! A database's URL, read once, so that every driver is told the same. The environment is never
//! consulted.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use poolbench_spec::{BackendKind, DatabaseUrl, Secret, Target, unknown_name};

use crate::DbError;

const TLS_MODES: [(&str, TlsMode); 5] = [
    ("disable", TlsMode::Disable),
    ("prefer", TlsMode::Prefer),
    ("require", TlsMode::Require),
    ("verify-ca", TlsMode::VerifyCa),
    ("verify-full", TlsMode::VerifyFull),
];

/// Where a database is, and how to log in.
#[derive(Clone, PartialEq, Eq)]
pub struct Location {
    pub kind: BackendKind,
    pub host: Host,
    pub port: u16,
    pub user: String,
    pub password: Option<Secret>,
    pub database: Option<String>,
    pub tls: TlsMode,
    /// The only certificates to trust, in place of the system's.
    pub root_certificate: Option<PathBuf>,
    /// If given, connect to this port of [`Self::PROXY`]; `host` is still the name to verify.
    pub proxy_port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    /// A name or an IP address.
    Tcp(String),
    /// PostgreSQL's socket directory, or MySQL's socket file.
    Socket(PathBuf),
}

/// libpq's `sslmode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TlsMode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Location {
    pub const PROXY: Ipv4Addr = Ipv4Addr::LOCALHOST;

    /// Whether the proxy may decline TLS without giving up any protection that the URL asks for.
    pub fn can_do_without_tls(url: &DatabaseUrl) -> bool {
        Self::new(url).is_ok_and(|it| {
            it.tls == TlsMode::Disable || (it.tls == TlsMode::Prefer && it.is_local())
        })
    }

    /// The error never holds a value from the URL.
    pub fn new(url: &DatabaseUrl) -> Result<Self, String> {
        let (kind, password, url) = (url.kind(), url.password().cloned(), url.masked());
        let given = |text: &str| decode(text).map(|text| (!text.is_empty()).then_some(text));
        let mut host = given(url.host_str().unwrap_or_default().trim_matches(['[', ']']))?;
        let mut port = url.port().unwrap_or(if kind == BackendKind::Mysql { 3306 } else { 5432 });
        let mut user = given(url.username())?;
        let mut database = given(url.path().trim_start_matches('/'))?;
        let (mut mode, mut root) = (None, None);
        // Not `query_pairs`, which would read a `+` as a space.
        for (name, value) in
            url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='))
        {
            let value = given(value)?;
            match decode(name)?.as_str() {
                "host" | "socket" => host = value,
                "port" => {
                    port = value
                        .and_then(|port| port.parse().ok())
                        .ok_or("the URL's port is not a number")?
                }
                "user" => user = value,
                "password" => {}
                "dbname" => database = value,
                "sslmode" => mode = value,
                "sslrootcert" => root = value,
                _ if url.query().is_some_and(|query| query.contains("password=")) => {
                    let known = DatabaseUrl::PARAMETERS.join(", ");
                    return Err(format!(
                        "the URL has a parameter other than {known}; write a password's & as %26"
                    ));
                }
                name => return Err(unknown_name("URL parameter", name, DatabaseUrl::PARAMETERS)),
            }
        }
        let host = match host.ok_or("the URL names no host")? {
            host if host.contains(',') => return Err("the URL must name one host only".into()),
            path if path.starts_with('/') => Host::Socket(path.into()),
            name => Host::Tcp(name),
        };
        let user = user.ok_or("the URL names no user")?;
        let (tls, root_certificate) = match host {
            Host::Tcp(_) => read_tls(mode, root)?,
            // As in libpq: a socket is never encrypted.
            Host::Socket(_) => (TlsMode::Disable, None),
        };
        Ok(Self {
            kind,
            host,
            port,
            user,
            password,
            database,
            tls,
            root_certificate,
            proxy_port: None,
        })
    }

    pub(crate) fn of_target(target: &Target) -> Result<Self, DbError> {
        let location = target.url.expose().parse().and_then(|url| Self::new(&url));
        Ok(Self { proxy_port: target.proxy_port, ..location.map_err(DbError::driver)? })
    }

    /// The server's Unix socket, if it is reached by one.
    pub fn socket_file(&self) -> Option<PathBuf> {
        match &self.host {
            Host::Tcp(_) => None,
            Host::Socket(file) if self.kind == BackendKind::Mysql => Some(file.clone()),
            Host::Socket(directory) => Some(directory.join(format!(".s.PGSQL.{}", self.port))),
        }
    }

    /// Whether the URL names this machine.
    pub fn is_local(&self) -> bool {
        match &self.host {
            Host::Tcp(name) => {
                name.eq_ignore_ascii_case("localhost")
                    || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
            }
            Host::Socket(_) => true,
        }
    }
}

/// The server's address alone.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Host::Tcp(address) if address.contains(':') => write!(f, "[{address}]:{}", self.port),
            Host::Tcp(name) => write!(f, "{name}:{}", self.port),
            Host::Socket(_) => self.socket_file().unwrap_or_default().display().fmt(f),
        }
    }
}

fn decode(text: &str) -> Result<String, String> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map(Into::into).map_err(|_| "a percent-encoded part of the URL is not UTF-8".into())
}

fn read_tls(
    mode: Option<String>,
    root: Option<String>,
) -> Result<(TlsMode, Option<PathBuf>), String> {
    let names = TLS_MODES.map(|(name, _)| name);
    let find = |text: String| TLS_MODES.into_iter().find(|&(name, _)| name == text);
    let mode = mode.map(|text| {
        find(text).ok_or_else(|| format!("sslmode must be one of {}", names.join(", ")))
    });
    match (mode.transpose()?.map(|(_, mode)| mode), root.as_deref()) {
        (None | Some(TlsMode::VerifyFull), Some("system")) => Ok((TlsMode::VerifyFull, None)),
        // Anybody can get a certificate from a public authority, for some name.
        (Some(_), Some("system")) => Err("sslrootcert=system needs sslmode=verify-full".into()),
        (Some(TlsMode::VerifyCa), None) => Err("sslmode=verify-ca needs sslrootcert=FILE".into()),
        (Some(TlsMode::Require), Some(file)) => Ok((TlsMode::VerifyCa, Some(file.into()))),
        (mode, file) => Ok((mode.unwrap_or(TlsMode::Prefer), file.map(Into::into))),
    }
}
