//! sqlx, with its own PostgreSQL driver.

use poolbench_backends::postgres::{Endpoint, encode};
use poolbench_backends::{
    Boundary, Database, DbError, Host, Location, Session, Statement, TlsMode, TransactionBody,
};
use poolbench_runner::{AcquireError, BuildError, Pool, Settings};
use poolbench_spec::{Prepare, Scalar, Secret, Style};
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::pool::PoolConnection;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{
    PgArgumentBuffer, PgConnectOptions, PgPoolOptions, PgQueryResult, PgSslMode, PgTypeInfo,
};
use sqlx::{AssertSqlSafe, Connection, Encode, PgConnection, PgPool, Postgres, Type};

use super::endpoint;
use crate::setup::Builder;
use crate::sqlx::{acquire_error, build, db_error};

/// `PgConnectOptions` does not tell it.
const SHIPPED_STATEMENT_CACHE: usize = 100;

pub struct SqlxPostgres {
    pool: PgPool,
    route: Route,
}

/// What decides how a statement is sent.
#[derive(Clone, Copy)]
struct Route {
    caches: bool,
    behind_pooler: bool,
}

impl Pool for SqlxPostgres {
    type Backend = Database;
    type Lease = Lease;

    const STYLE: Style = Style::Tasks;

    async fn build(database: Database, settings: &mut Settings) -> Result<Self, BuildError> {
        let capacity = settings.asked().statement_cache.map(|capacity| capacity as usize);
        let endpoint = endpoint(&database)?;
        settings.note("statement_cache", capacity.unwrap_or(SHIPPED_STATEMENT_CACHE));
        let route = Route { caches: capacity != Some(0), behind_pooler: endpoint.behind_pooler };
        if route.behind_pooler {
            settings.note("uncached_statements", "each in a transaction, because of the pooler");
        }
        let target =
            connect_options(endpoint).given(capacity, PgConnectOptions::statement_cache_capacity);
        let options = PgPoolOptions::new().after_connect(move |_, _| {
            database.meter().count_connect();
            Box::pin(async { Ok(()) })
        });
        Ok(Self { pool: build(options, target, settings).await?, route })
    }

    async fn acquire(&'static self) -> Result<Lease, AcquireError> {
        let connection = self.pool.acquire().await.map_err(acquire_error)?;
        Ok(Lease {
            connection,
            state: State { route: self.route, begun_in_sql: false, discarded: false },
        })
    }

    fn open_connections(&self) -> Option<u64> {
        Some(self.pool.size().into())
    }
}

fn connect_options(endpoint: &Endpoint) -> PgConnectOptions {
    let Endpoint { location, application_name, settings, .. } = endpoint;
    let options = PgConnectOptions::new_without_pgpass();
    let options = match (&location.host, location.proxy_port) {
        (Host::Tcp(name), _) => options.host(name),
        (Host::Socket(directory), None) => options.socket(directory),
        (Host::Socket(_), Some(_)) => options.host(&Location::PROXY.to_string()),
    };
    options
        .port(location.proxy_port.unwrap_or(location.port))
        .given(location.proxy_port.and(Some(Location::PROXY)), PgConnectOptions::hostaddr)
        .username(&location.user)
        .given(location.password.as_ref().map(Secret::expose), PgConnectOptions::password)
        .given(location.database.as_deref(), PgConnectOptions::database)
        .given(location.root_certificate.as_deref(), PgConnectOptions::ssl_root_cert)
        .ssl_mode(match location.tls {
            TlsMode::Disable => PgSslMode::Disable,
            TlsMode::Prefer => PgSslMode::Prefer,
            TlsMode::Require => PgSslMode::Require,
            TlsMode::VerifyCa => PgSslMode::VerifyCa,
            TlsMode::VerifyFull => PgSslMode::VerifyFull,
        })
        .application_name(application_name)
        // PgBouncer refuses this at start-up, and the other drivers do not send it.
        .extra_float_digits(None)
        .given((!settings.is_empty()).then(|| settings.clone()), PgConnectOptions::options)
}

pub struct Lease {
    connection: PoolConnection<Postgres>,
    state: State,
}

struct State {
    route: Route,
    /// sqlx knows only of the transactions that it began itself.
    begun_in_sql: bool,
    discarded: bool,
}

impl Lease {
    fn scope(&mut self) -> Scope<'_> {
        Scope { connection: &mut self.connection, state: &mut self.state }
    }
}

impl Session for Lease {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        self.scope().execute(statement, values).await
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        self.scope().transaction(body).await
    }

    fn discard(&mut self) {
        self.state.discarded = true;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.state.discarded {
            self.connection.close_on_drop();
        }
    }
}

/// A connection, in or out of a transaction.
struct Scope<'a> {
    connection: &'a mut PgConnection,
    state: &'a mut State,
}

impl Scope<'_> {
    async fn run(
        &mut self,
        statement: &Statement,
        values: &[Scalar],
    ) -> sqlx::Result<PgQueryResult> {
        let (sql, boundary) = (AssertSqlSafe(statement.sql.clone()), Boundary::of(&statement.sql));
        if let Some(boundary) = boundary {
            self.state.begun_in_sql = boundary == Boundary::Begin;
        }
        if boundary.is_some() || statement.prepare == Prepare::Plain && values.is_empty() {
            return sqlx::raw_sql(sql).execute(&mut *self.connection).await;
        }
        let Route { caches, behind_pooler } = self.state.route;
        let cached = caches && statement.prepare == Prepare::Cached;
        let bound = values.iter().zip(&*statement.parameter_types);
        let query = sqlx::query(sql).persistent(cached);
        let query = bound.fold(query, |query, (value, &oid)| query.bind(Bound { value, oid }));
        if !behind_pooler
            || cached
            || self.state.begun_in_sql
            || self.connection.is_in_transaction()
        {
            return query.execute(&mut *self.connection).await;
        }
        // sqlx prepares the unnamed statement in one exchange and runs it in the next. A pooler
        // that changed connections in between would make it run another client's statement.
        let mut transaction = self.connection.begin().await?;
        let done = query.execute(&mut *transaction).await?;
        transaction.commit().await.map(|()| done)
    }
}

impl Session for Scope<'_> {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        Ok(self.run(statement, values).await.map_err(db_error)?.rows_affected())
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        let mut transaction = self.connection.begin().await.map_err(db_error)?;
        body.run(&mut Scope { connection: &mut transaction, state: self.state }).await?;
        transaction.commit().await.map_err(db_error)
    }

    fn discard(&mut self) {
        self.state.discarded = true;
    }
}

/// A value for a parameter whose type is known only at run time.
struct Bound<'a> {
    value: &'a Scalar,
    oid: u32,
}

impl Type<Postgres> for Bound<'_> {
    /// `produces` takes its place.
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_oid(Oid(0))
    }
}

impl Encode<'_, Postgres> for Bound<'_> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        Ok(if encode(self.value, self.oid, &mut **buffer)? { IsNull::Yes } else { IsNull::No })
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_oid(Oid(self.oid)))
    }
}
