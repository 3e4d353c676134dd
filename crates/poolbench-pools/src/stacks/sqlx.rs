//! sqlx, with its own PostgreSQL driver.

use poolbench_backends::postgres::{APPLICATION_NAME, Endpoint, encode};
use poolbench_backends::{
    Database, DbError, Host, Location, Session, Statement, TlsMode, TransactionBody,
};
use poolbench_runner::{AcquireError, BuildError, Pool, Settings};
use poolbench_spec::{Prepare, Query, Scalar, Style, TrialRequest};
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::pool::PoolConnection;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgConnectOptions, PgPoolOptions, PgSslMode, PgTypeInfo};
use sqlx::{AssertSqlSafe, Connection, Encode, PgConnection, PgPool, Postgres, Type};

use super::endpoint;
use crate::setup::Builder;
use crate::sqlx::{acquire_error, build, db_error};

pub struct SqlxPostgres(PgPool);

impl Pool for SqlxPostgres {
    type Backend = Database;
    type Lease = Lease;

    const STYLE: Style = Style::Tasks;

    /// sqlx parses an unnamed statement in one exchange and executes it in the next. A pooler may
    /// change the server connection in between, and another client's statement then runs.
    fn declines(request: &TrialRequest) -> Option<String> {
        let is_unnamed = |query: &Query| match query.prepare {
            Prepare::Plain => !query.params.is_empty(),
            Prepare::EachTime => true,
            Prepare::Cached => false,
        };
        (request.target.as_ref()?.behind_pooler && request.scenario.queries().any(is_unnamed)).then(
            || "through a pooler, sqlx's unnamed statements can run another client's SQL".into(),
        )
    }

    async fn build(database: Database, settings: &mut Settings) -> Result<Self, BuildError> {
        let capacity = settings.asked().statement_cache.map(|capacity| capacity as usize);
        let target = connect_options(endpoint(&database)?)
            .given(capacity, PgConnectOptions::statement_cache_capacity);
        let options = PgPoolOptions::new().after_connect(move |_, _| {
            database.meter().count_connect();
            Box::pin(async { Ok(()) })
        });
        build(options, target, settings).await.map(Self)
    }

    async fn acquire(&'static self) -> Result<Lease, AcquireError> {
        self.0.acquire().await.map(Lease).map_err(acquire_error)
    }

    fn open_connections(&self) -> Option<u64> {
        Some(self.0.size().into())
    }
}

fn connect_options(Endpoint { location, settings, .. }: &Endpoint) -> PgConnectOptions {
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
        .given(location.password.as_deref(), PgConnectOptions::password)
        .given(location.database.as_deref(), PgConnectOptions::database)
        .given(location.root_certificate.as_deref(), PgConnectOptions::ssl_root_cert)
        .ssl_mode(match location.tls {
            TlsMode::Disable => PgSslMode::Disable,
            TlsMode::Prefer => PgSslMode::Prefer,
            TlsMode::Require => PgSslMode::Require,
            TlsMode::VerifyCa => PgSslMode::VerifyCa,
            TlsMode::VerifyFull => PgSslMode::VerifyFull,
        })
        .application_name(APPLICATION_NAME)
        // PgBouncer refuses this at start-up, and the other drivers do not send it.
        .extra_float_digits(None)
        .given((!settings.is_empty()).then(|| settings.clone()), PgConnectOptions::options)
}

pub struct Lease(PoolConnection<Postgres>);

impl Session for Lease {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        Scope { connection: &mut self.0, discarded: &mut false }.execute(statement, values).await
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        let discarded = &mut false;
        let outcome = Scope { connection: &mut self.0, discarded }.transaction(body).await;
        if *discarded {
            self.discard();
        }
        outcome
    }

    fn discard(&mut self) {
        self.0.close_on_drop();
    }
}

/// A connection, in or out of a transaction.
struct Scope<'a> {
    connection: &'a mut PgConnection,
    discarded: &'a mut bool,
}

impl Session for Scope<'_> {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        let sql = AssertSqlSafe(statement.sql.clone());
        let done = if statement.prepare == Prepare::Plain && values.is_empty() {
            sqlx::raw_sql(sql).execute(&mut *self.connection).await
        } else {
            let query = sqlx::query(sql).persistent(statement.prepare == Prepare::Cached);
            let bound = values.iter().zip(&*statement.parameter_types);
            let query = bound.fold(query, |query, (value, &oid)| query.bind(Bound { value, oid }));
            query.execute(&mut *self.connection).await
        };
        Ok(done.map_err(db_error)?.rows_affected())
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        let mut transaction = self.connection.begin().await.map_err(db_error)?;
        body.run(&mut Scope { connection: &mut transaction, discarded: self.discarded }).await?;
        transaction.commit().await.map_err(db_error)
    }

    fn discard(&mut self) {
        *self.discarded = true;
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
