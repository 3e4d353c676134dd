//! `sqlx::Pool`, over the backend's connections.

mod driver;
mod unused;

use poolbench_backends::{Backend, DbError};
use poolbench_runner::{AcquireError, BuildError, Contestant, Guard, Pool, Settings};
use poolbench_spec::{NativeKind, Style, Validate};
use sqlx::pool::{PoolConnection, PoolOptions};
use sqlx::{Connection, Database};

use self::driver::{Driver, Options};
use crate::manager::is_due;
use crate::setup::{Builder, Effective, inlined, wait_for_fill};

pub struct Sqlx<B: Backend>(sqlx::Pool<Driver<B>>);

impl<B: Backend> Pool for Sqlx<B> {
    type Backend = B;
    type Lease = Guard<PoolConnection<Driver<B>>>;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        build(PoolOptions::new(), Options(backend), settings).await.map(Self)
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                self.0.acquire().await.map(Guard).map_err(acquire_error)
            },
        )
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    contestant.native("test_before_acquire", NativeKind::Boolean)
}

pub async fn build<D: Database>(
    options: PoolOptions<D>,
    target: <D::Connection as Connection>::Options,
    settings: &mut Settings,
) -> Result<sqlx::Pool<D>, BuildError> {
    let native = settings.native("test_before_acquire");
    let native = native.map(|test| if test { Validate::Always } else { Validate::Never });
    let validate = native.or(settings.validate());
    let options = options
        .given(settings.max_size(), PoolOptions::max_connections)
        .given(settings.min_idle(), PoolOptions::min_connections)
        .given(settings.acquire_timeout(), PoolOptions::acquire_timeout)
        .given(settings.idle_timeout(), PoolOptions::idle_timeout)
        .given(settings.max_lifetime(), PoolOptions::max_lifetime)
        .given(validate, validating);
    let effective = Effective {
        max_size: options.get_max_connections(),
        min_idle: options.get_min_connections(),
        acquire_timeout: options.get_acquire_timeout(),
        pings_always: options.get_test_before_acquire(),
        idle_timeout: options.get_idle_timeout(),
        max_lifetime: options.get_max_lifetime(),
    };
    effective.note(settings);
    if let Some(validate) = validate {
        settings.note("validate", String::from(validate));
    }
    // sqlx opens its minimum one by one. The runner fills faster, but could overshoot a minimum
    // that is below the maximum, and would take a single pending connect for a full pool.
    let minimum = options.get_min_connections();
    if minimum == 0 || minimum >= options.get_max_connections().max(2) {
        return Ok(options.connect_lazy_with(target));
    }
    let pool = options.connect_with(target).await?;
    wait_for_fill(minimum as usize, || pool.num_idle());
    Ok(pool)
}

/// A ping after idleness is done as the manual of `before_acquire` shows.
fn validating<D: Database>(options: PoolOptions<D>, validate: Validate) -> PoolOptions<D> {
    let options = options.test_before_acquire(validate == Validate::Always);
    if !matches!(validate, Validate::AfterIdle(_)) {
        return options;
    }
    options.before_acquire(move |connection, metadata| {
        Box::pin(async move {
            if is_due(validate, || metadata.idle_for) {
                connection.ping().await?;
            }
            Ok(true)
        })
    })
}

#[cold]
pub fn acquire_error(error: sqlx::Error) -> AcquireError {
    match error {
        sqlx::Error::PoolTimedOut => AcquireError::Timeout(error.to_string()),
        _ => AcquireError::Connect(db_error(error)),
    }
}

#[cold]
pub fn db_error(error: sqlx::Error) -> DbError {
    match error {
        sqlx::Error::Database(error) => DbError::Server {
            sqlstate: error.code().unwrap_or_default().into(),
            message: error.message().into(),
        },
        sqlx::Error::Io(error) if error.kind() == std::io::ErrorKind::ConnectionRefused => {
            DbError::Refused(error.to_string().into())
        }
        sqlx::Error::Io(error) => DbError::Lost(error.to_string().into()),
        _ => DbError::Driver(error.to_string().into()),
    }
}
