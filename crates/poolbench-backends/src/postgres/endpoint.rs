//! How to connect to one PostgreSQL server.

use std::borrow::Borrow;
use std::time::Duration;

use poolbench_spec::Target;
use tokio::sync::oneshot;
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config};

use crate::{DbError, Host, Location, TlsMode, tls};

pub const APPLICATION_NAME: &str = "poolbench";

pub type Tls = tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Clone)]
pub struct Endpoint {
    /// Complete: use it as it is. The synchronous driver's is `config.clone().into()`.
    pub config: Config,
    pub tls: Tls,
    /// What `config` was made from, for a driver that has options of its own.
    pub location: Location,
    /// Server settings to send at start-up, as `-c name=value` in `options`.
    pub settings: Vec<(&'static str, String)>,
    /// Whether a pooler may give each transaction another server connection.
    pub behind_pooler: bool,
}

impl Endpoint {
    pub fn new(target: &Target, statement_timeout: Duration) -> Result<Self, DbError> {
        let mut settings = Vec::new();
        if !target.behind_pooler {
            settings.push(("statement_timeout", statement_timeout.as_millis().to_string()));
            if !target.writable {
                settings.push(("default_transaction_read_only", "on".into()));
            }
        }
        let location = Location::of_target(target)?;
        let tls = Tls::new(tls::client_config(&location)?);
        Ok(Self {
            config: config(&location, &settings),
            tls,
            location,
            settings,
            behind_pooler: target.behind_pooler,
        })
    }

    pub(crate) async fn connect(&self) -> Result<OwnedClient, DbError> {
        let (client, connection) = self.config.connect(self.tls.clone()).await?;
        let (_alive, dropped) = oneshot::channel();
        // Left alone, the task would keep the socket for as long as an answer is owed.
        tokio::spawn(async {
            tokio::select! {
                biased;
                _ = connection => {}
                _ = dropped => {}
            }
        });
        Ok(OwnedClient { client, _alive })
    }

    pub(crate) fn connect_blocking(&self) -> Result<::postgres::Client, DbError> {
        Ok(::postgres::Config::from(self.config.clone()).connect(self.tls.clone())?)
    }
}

fn config(location: &Location, settings: &[(&str, String)]) -> Config {
    let mut config = Config::new();
    config.application_name(APPLICATION_NAME).user(&location.user);
    config.port(location.proxy_port.unwrap_or(location.port));
    match &location.host {
        Host::Tcp(name) => config.host(name),
        Host::Socket(_) if location.proxy_port.is_some() => &mut config,
        Host::Socket(directory) => config.host_path(directory),
    };
    if location.proxy_port.is_some() {
        config.hostaddr(Location::PROXY.into());
    }
    config.ssl_mode(match location.tls {
        TlsMode::Disable => SslMode::Disable,
        TlsMode::Prefer => SslMode::Prefer,
        TlsMode::Require | TlsMode::VerifyCa | TlsMode::VerifyFull => SslMode::Require,
    });
    if let Some(password) = &location.password {
        config.password(password);
    }
    if let Some(database) = &location.database {
        config.dbname(database);
    }
    if !settings.is_empty() {
        let options = settings.iter().map(|(name, value)| format!("-c {name}={value}"));
        config.options(options.collect::<Vec<_>>().join(" "));
    }
    config
}

/// A client whose socket closes when it is dropped.
pub(crate) struct OwnedClient {
    /// Dropped first, so that an idle connection says goodbye.
    pub client: Client,
    _alive: oneshot::Sender<()>,
}

impl Borrow<Client> for OwnedClient {
    fn borrow(&self) -> &Client {
        &self.client
    }
}
