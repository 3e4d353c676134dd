//! Opens, resets and closes PostgreSQL connections for the pool.

use std::error::Error as _;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use bagpool::{Manager, Verdict};
use bagpool_cancel::cancel_query;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_postgres::config::TargetSessionAttrs;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres::{Config, Error, Socket};

use crate::cache::Cache;
use crate::client::Client;
use crate::effect::Effect;
use crate::failover::Failover;
use crate::offline;
use crate::reset::{Baseline, reset};
use crate::session::SessionState;

/// A cancel ends one query, and a borrower may have left several in the pipeline.
const MOST_CANCELS: usize = 32;

/// Most abandoned queries end within this. A distant server gets as long as connecting took.
const LEAST_GRACE: Duration = Duration::from_millis(100);

const UNKNOWN_SETUP: &str = "this connection ran statements before it entered the pool, and a \
    reset would undo them, so it is replaced. Give them to `PostgresManager::session_setup`";

type Credentials = Box<dyn Fn(Config) -> BoxFuture<'static, io::Result<Config>> + Send + Sync>;

/// When a returned connection is reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reset {
    /// When the borrower did anything but finish ordinary statements.
    WhenDirty,
    /// After every loan, for functions and triggers that change the session.
    Always,
}

/// A [`bagpool::Manager`] for tokio-postgres, with the TLS connector `T`.
pub struct PostgresManager<T> {
    config: RwLock<Arc<Config>>,
    tls: T,
    cache_capacity: usize,
    reset: Reset,
    session_setup: String,
    session_pooler: bool,
    credentials: Option<Credentials>,
    failover: Arc<Failover>,
    schema_version: Arc<AtomicU64>,
}

impl<T> PostgresManager<T> {
    /// Pass [`tokio_postgres::NoTls`] for no TLS.
    pub fn new(config: Config, tls: T) -> Self {
        Self {
            config: RwLock::new(Arc::new(config)),
            tls,
            cache_capacity: 100,
            reset: Reset::WhenDirty,
            session_setup: String::new(),
            session_pooler: false,
            credentials: None,
            failover: Arc::default(),
            schema_version: Arc::default(),
        }
    }

    /// How many statements [`Client::prepare_cached`] keeps on each connection. The least recently
    /// used goes first, and zero keeps none. Default: 100.
    #[must_use]
    pub fn statement_cache(mut self, capacity: usize) -> Self {
        self.cache_capacity = capacity;
        self
    }

    /// When to reset. Default: [`Reset::WhenDirty`].
    #[must_use]
    pub fn reset(mut self, when: Reset) -> Self {
        self.reset = when;
        self
    }

    /// SQL that runs on each new connection and again in every reset, such as
    /// `SET ROLE app; SET search_path = shop`. No borrower gets a connection on which it failed.
    #[must_use]
    pub fn session_setup(mut self, sql: impl Into<String>) -> Self {
        self.session_setup = sql.into();
        self
    }

    /// Says that a pooler in between keeps each client to one session, as PgBouncer does in session
    /// mode. A client cannot tell that, and [`session_setup`](Self::session_setup) needs it.
    #[must_use]
    pub fn session_pooler(mut self) -> Self {
        self.session_pooler = true;
        self
    }

    /// Has `source` complete the configuration before each connect, with a short-lived password for
    /// instance. Its time counts towards the connect timeout, and its error fails the connect.
    #[must_use]
    pub fn credentials<F, E>(mut self, source: impl Fn(Config) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Config, E>> + Send + 'static,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let explain = |error: E| io::Error::other(format!("no credentials: {}", error.into()));
        self.credentials = Some(Box::new(move |config| source(config).map_err(explain).boxed()));
        self
    }

    /// Changes where and how later connections are made, for a new password or a new primary.
    /// Follow it with [`evict_all`](bagpool::Pool::evict_all) to replace the open ones.
    pub fn set_config(&self, config: Config) {
        *self.config.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(config);
    }

    async fn next_config(&self) -> Result<Arc<Config>, Error> {
        let config = Arc::clone(&self.config.read().unwrap_or_else(PoisonError::into_inner));
        let Some(source) = &self.credentials else { return Ok(config) };
        match source(Config::clone(&config)).await {
            Ok(config) => Ok(Arc::new(config)),
            Err(cause) => Err(offline::error(cause).await),
        }
    }

    /// Once a failover has been seen, a host that takes writes comes before the first that answers.
    fn for_primary(&self, config: &Config) -> Option<Config> {
        let hosts = config.get_hosts().len().max(config.get_hostaddrs().len());
        let takes_any = config.get_target_session_attrs() == TargetSessionAttrs::Any;
        (hosts > 1 && takes_any && self.failover.prefers_primary())
            .then(|| config.clone().target_session_attrs(TargetSessionAttrs::ReadWrite).clone())
    }
}

impl<T> Manager for PostgresManager<T>
where
    T: MakeTlsConnect<Socket, Stream: Send, TlsConnect: Send> + Clone + Send + Sync + 'static,
    <T::TlsConnect as TlsConnect<Socket>>::Future: Send,
{
    type Connection = Client;
    type Error = Error;

    async fn connect(&self) -> Result<Client, Error> {
        let config = self.next_config().await?;
        let start = Instant::now();
        let mut connected = None;
        if let Some(for_primary) = self.for_primary(&config) {
            connected = for_primary.connect(self.tls.clone()).await.ok();
        }
        let (inner, connection) = match connected {
            Some(connected) => connected,
            None => config.connect(self.tls.clone()).await?,
        };
        let grace = start.elapsed().max(LEAST_GRACE);
        let mut driver = JoinSet::new();
        driver.spawn(async move {
            if let Err(error) = connection.await {
                tracing::debug!(?error, "a PostgreSQL connection was lost");
            }
        });
        let baseline =
            Baseline::establish(&inner, &self.session_setup, self.session_pooler).await?;
        Ok(Client {
            inner,
            session: SessionState::default(),
            has_unknown_setup: OnceLock::new(),
            role: self.failover.connected(baseline.is_read_only),
            failover: Arc::clone(&self.failover),
            baseline,
            driver,
            config,
            grace,
            cache: Cache::new(self.cache_capacity, Arc::clone(&self.schema_version)),
        })
    }

    async fn validate(&self, client: &mut Client) -> Result<(), Error> {
        client.inner.check_connection().await
    }

    fn verdict(&self, client: &Client) -> Verdict {
        // The first verdict comes before the first loan. What ran until then was sent by a manager
        // that wraps this one.
        client.has_unknown_setup.get_or_init(|| client.session.adopt_as_setup());
        match client.session.verdict() {
            _ if client.is_closed() || client.failover.is_outdated(client.role) => Verdict::Broken,
            Verdict::Clean if self.reset == Reset::Always => Verdict::NeedsReset,
            verdict => verdict,
        }
    }

    async fn reset(&self, client: &mut Client) -> Result<(), Error> {
        if client.has_unknown_setup.get() != Some(&false) {
            return Err(offline::error(io::Error::other(UNKNOWN_SETUP)).await);
        }
        let limit = if client.session.may_be_busy() { client.grace } else { Duration::MAX };
        // A cancel can land late, on the next borrower's query, so a stuck connection is not reused.
        let Ok(findings) = timeout(limit, reset(client, self.reset == Reset::Always)).await else {
            client.session.note(Effect::Lasting);
            return Ok(());
        };
        let findings = findings?;
        let leaves = client.session.was_refused_a_write()
            && findings.is_read_only
            && client.should_leave_server();
        client.session = SessionState::default();
        if leaves || !findings.statements_match_cache {
            client.session.note(Effect::Lasting);
        }
        Ok(())
    }

    async fn disconnect(&self, client: Client) {
        let Client { inner, session, mut driver, config, grace, .. } = client;
        let (token, busy) = (inner.cancel_token(), session.may_be_busy() && !inner.is_closed());
        // The driver now ends as soon as it has had its last answer.
        drop(inner);
        // The server would run an abandoned query to its end before it noticed a closed socket.
        // Each step is a courtesy, which a dead server must not hold up for long.
        for _ in 0..MOST_CANCELS {
            let cancel = || timeout(grace * 4, cancel_query(&token, &config, self.tls.clone()));
            let cancelled = busy && matches!(cancel().await, Ok(Ok(())));
            if timeout(grace, driver.join_next()).await.is_ok() || !cancelled {
                break;
            }
        }
    }

    fn is_permanent(&self, error: &Error) -> bool {
        let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        // A refused login, a missing database, and a wrong value, name or right in the set-up.
        let is_lasting = |code: &SqlState| {
            ["28", "3D", "22", "42"].iter().any(|class| code.code().starts_with(class))
        };
        error.code().is_some_and(is_lasting)
            || cause.is_some_and(|cause| cause.kind() == io::ErrorKind::Unsupported)
    }
}
