//! Opens, resets and closes PostgreSQL connections for the pool.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use bagpool::{Manager, Verdict};
use bagpool_cancel::cancel_query;
use futures_util::future::join;
use hashlink::LruCache;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres::{Config, Error, SimpleQueryMessage, Socket};

use crate::client::Client;
use crate::effect::Effect;
use crate::session::SessionState;

/// `DISCARD ALL` but for its `DEALLOCATE ALL` and `DISCARD PLANS`, which would empty the cache.
/// It ends by counting the prepared statements: those made in SQL, and all of them.
const RESET: &str = "ROLLBACK; CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; \
    RESET ALL; UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES; \
    SELECT pg_catalog.pg_advisory_unlock_all(), count(*) FILTER (WHERE from_sql), count(*) \
    FROM pg_catalog.pg_prepared_statements";

/// Statements that the server may hold beside the cache: the driver's own, those that the
/// application keeps, and those leaked by a cancelled prepare.
const UNCACHED_ALLOWANCE: usize = 64;
/// A cancel ends one query, and a borrower may have left several in the pipeline.
const MOST_CANCELS: usize = 32;

/// Most abandoned queries end within this. A distant server gets as long as connecting took.
const LEAST_GRACE: Duration = Duration::from_millis(100);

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
}

impl<T> PostgresManager<T> {
    /// Pass [`tokio_postgres::NoTls`] for no TLS.
    pub fn new(config: Config, tls: T) -> Self {
        Self {
            config: RwLock::new(Arc::new(config)),
            tls,
            cache_capacity: 100,
            reset: Reset::WhenDirty,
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

    /// Changes where and how later connections are made, for a new password or a new primary.
    /// Follow it with [`evict_all`](bagpool::Pool::evict_all) to replace the open ones.
    pub fn set_config(&self, config: Config) {
        *self.config.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(config);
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
        let config = Arc::clone(&self.config.read().unwrap_or_else(PoisonError::into_inner));
        let start = Instant::now();
        let (inner, connection) = config.connect(self.tls.clone()).await?;
        let mut driver = JoinSet::new();
        driver.spawn(async move {
            if let Err(error) = connection.await {
                tracing::debug!(?error, "a PostgreSQL connection was lost");
            }
        });
        Ok(Client {
            inner,
            session: SessionState::default(),
            driver,
            config,
            grace: start.elapsed().max(LEAST_GRACE),
            cache: Mutex::new(LruCache::new(self.cache_capacity)),
        })
    }

    async fn validate(&self, client: &mut Client) -> Result<(), Error> {
        client.inner.check_connection().await
    }

    fn verdict(&self, client: &Client) -> Verdict {
        match client.session.verdict() {
            _ if client.is_closed() => Verdict::Broken,
            Verdict::Clean if self.reset == Reset::Always => Verdict::NeedsReset,
            verdict => verdict,
        }
    }

    async fn reset(&self, client: &mut Client) -> Result<(), Error> {
        let busy = client.session.may_be_busy();
        let limit = if busy { client.grace } else { Duration::MAX };
        // A cancel can land late, on the next borrower's query, so a stuck connection is not reused.
        match timeout(limit, reset_session(client)).await {
            Ok(Ok(true)) => client.session = SessionState::default(),
            Ok(Ok(false)) | Err(_) => client.session.note(Effect::Lasting),
            Ok(Err(error)) => return Err(error),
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
        matches!(
            error.code(),
            Some(
                &SqlState::INVALID_PASSWORD
                    | &SqlState::INVALID_AUTHORIZATION_SPECIFICATION
                    | &SqlState::INVALID_CATALOG_NAME
            )
        )
    }
}

/// Says whether the session is now as good as new.
async fn reset_session(client: &Client) -> Result<bool, Error> {
    // `ROLLBACK` outside a transaction would put a warning in the server's log each time. This
    // `BEGIN` shares its round trip, and complains only if a transaction really was left open.
    let (_, answers) =
        join(client.inner.batch_execute("BEGIN"), client.inner.simple_query(RESET)).await;
    let cached = client.cache().len();
    let expected = |count| (cached..=cached + UNCACHED_ALLOWANCE).contains(&count);
    let statements_match_cache = |answer: &_| match answer {
        SimpleQueryMessage::Row(row) => {
            row.get(1) == Some("0") && row.get(2).is_some_and(|all| all.parse().is_ok_and(expected))
        }
        _ => false,
    };
    Ok(answers?.iter().any(statements_match_cache))
}
