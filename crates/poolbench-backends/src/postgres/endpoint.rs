//! How to connect to one PostgreSQL server.

use std::borrow::Borrow;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use poolbench_spec::Target;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config};

use super::sessions::cancel_until_closed;
use crate::driver::connect_to_the_end;
use crate::{DbError, Host, Location, TlsMode, tls};

pub(crate) const APPLICATION_NAME: &str = "poolbench";

pub type Tls = tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Clone)]
pub struct Endpoint {
    /// Complete: use it as it is. The synchronous driver's is `config.clone().into()`.
    pub config: Config,
    pub tls: Tls,
    /// What `config` was made from, for a driver that has options of its own.
    pub location: Location,
    /// Each session must have it, or it cannot be ended after the trial.
    pub application_name: String,
    /// Server settings to send at start-up, as `-c name=value` in `options`.
    pub settings: Vec<(&'static str, String)>,
    /// Whether a pooler may give each transaction another server connection.
    pub behind_pooler: bool,
    /// A session holds one of these until its last statement has ended.
    free_sessions: Option<Arc<Semaphore>>,
}

impl Endpoint {
    pub fn new(target: &Target, statement_timeout: Duration) -> Result<Self, DbError> {
        let mut settings = Vec::new();
        if !target.behind_pooler {
            settings.push(("statement_timeout", statement_timeout.as_millis().to_string()));
            if !target.writable {
                settings.push(("default_transaction_read_only", "on".into()));
            }
            if let Some(interval) = target.client_check_interval {
                let millis = interval.0.as_millis().to_string();
                settings.push(("client_connection_check_interval", millis));
            }
        }
        let location = Location::of_target(target)?;
        let tls = Tls::new(tls::client_config(&location)?);
        let application_name = target
            .session_name
            .as_deref()
            .filter(|_| !target.behind_pooler)
            .unwrap_or(APPLICATION_NAME);
        Ok(Self {
            config: config(&location, application_name, &settings),
            tls,
            location,
            application_name: application_name.into(),
            settings,
            behind_pooler: target.behind_pooler,
            free_sessions: target.max_sessions.map(|most| Semaphore::new(most as usize).into()),
        })
    }

    /// Keeps to the target's `max_sessions`, which connecting through `config` would not.
    pub async fn connect(&self) -> Result<OwnedClient, tokio_postgres::Error> {
        let Some(free) = self.free_sessions.clone() else { return self.connect_with(None).await };
        let (permit, endpoint) = (free.acquire_owned().await.ok(), self.clone());
        connect_to_the_end(async move { endpoint.connect_with(permit).await }).await
    }

    async fn connect_with(
        &self,
        permit: Option<OwnedSemaphorePermit>,
    ) -> Result<OwnedClient, tokio_postgres::Error> {
        let (client, connection) = self.config.connect(self.tls.clone()).await?;
        let (alive, dropped) = oneshot::channel();
        let cancel = permit.map(|permit| (permit, client.cancel_token(), self.clone()));
        // Left alone, the task would keep the socket for as long as an answer is owed.
        tokio::spawn(async {
            let mut connection = pin!(connection);
            tokio::select! {
                biased;
                _ = &mut connection => return,
                _ = dropped => {}
            }
            if let Some((_permit, token, endpoint)) = cancel {
                cancel_until_closed(connection, token, endpoint).await;
            }
        });
        Ok(OwnedClient { client, closer: CloseOnDrop { _alive: alive } })
    }

    pub(crate) fn connect_blocking(&self) -> Result<::postgres::Client, DbError> {
        Ok(::postgres::Config::from(self.config.clone()).connect(self.tls.clone())?)
    }
}

fn config(location: &Location, application_name: &str, settings: &[(&str, String)]) -> Config {
    let mut config = Config::new();
    config.application_name(application_name).user(&location.user);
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
        config.password(password.expose());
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
pub struct OwnedClient {
    /// Dropped first, so that an idle connection says goodbye.
    pub client: Client,
    pub closer: CloseOnDrop,
}

pub struct CloseOnDrop {
    _alive: oneshot::Sender<()>,
}

impl OwnedClient {
    /// Lets the connection's task say goodbye, before its runtime ends.
    pub(crate) async fn close(self) {
        drop(self);
        tokio::task::yield_now().await;
    }
}

impl Borrow<Client> for OwnedClient {
    fn borrow(&self) -> &Client {
        &self.client
    }
}
