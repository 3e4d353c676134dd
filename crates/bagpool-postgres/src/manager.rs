//! Opens, resets and closes PostgreSQL connections for the pool.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use bagpool::{Manager, Verdict};
use futures_util::future::join;
use hashlink::LruCache;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres::{Config, Error, SimpleQueryMessage, Socket};

use crate::client::Client;
use crate::effect::Effect;
use crate::session::Session;

/// `DISCARD ALL` but for its `DEALLOCATE ALL` and `DISCARD PLANS`, which would empty the cache.
/// It ends by asking whether a borrower prepared a statement in SQL.
const RESET: &str = "ROLLBACK; CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; \
    RESET ALL; UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES; \
    SELECT pg_catalog.pg_advisory_unlock_all(), \
    EXISTS (SELECT FROM pg_catalog.pg_prepared_statements WHERE from_sql)";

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
            session: Session::default(),
            driver,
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
        match timeout(limit, reset_session(&client.inner)).await {
            Ok(Ok(true)) => client.session = Session::default(),
            Ok(Ok(false)) | Err(_) => client.session.note(Effect::Lasting),
            Ok(Err(error)) => return Err(error),
        }
        Ok(())
    }

    async fn disconnect(&self, client: Client) {
        let Client { inner, session, driver, grace, .. } = client;
        // The server would run an abandoned query to its end before it noticed the closed socket.
        // Each step is a courtesy, which a dead server must not hold up for long.
        if session.may_be_busy() && !inner.is_closed() {
            let token = inner.cancel_token();
            let _ = timeout(grace * 4, token.cancel_query(self.tls.clone())).await;
        }
        drop(inner);
        let _ = timeout(grace, driver.join_all()).await;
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
async fn reset_session(client: &tokio_postgres::Client) -> Result<bool, Error> {
    // `ROLLBACK` outside a transaction would put a warning in the server's log each time. This
    // `BEGIN` shares its round trip, and complains only if a transaction really was left open.
    let (_, answers) = join(client.batch_execute("BEGIN"), client.simple_query(RESET)).await;
    let no_sql_statements = |answer: &_| match answer {
        SimpleQueryMessage::Row(row) => row.get(1) == Some("f"),
        _ => false,
    };
    Ok(answers?.iter().any(no_sql_statements))
}
