//! bb8.

use std::time::Duration;

use bb8::{ManageConnection, PooledConnection, QueueStrategy, RunError};
use poolbench_backends::{Backend, Connection, DbError};
use poolbench_runner::{AcquireError, BuildError, Contestant, Guard, Pool, Settings};
use poolbench_spec::{NativeKind, Style};

use crate::manager::{Manager, is_reusable};
use crate::setup::{
    Builder, Effective, idle_order, idle_order_kind, inlined, note_duration, pings_always,
    wait_for_fill,
};

pub struct Bb8<B: Backend>(bb8::Pool<Manager<B>>);

impl<B: Backend> Pool for Bb8<B> {
    type Backend = B;
    type Lease = Guard<PooledConnection<'static, Manager<B>>>;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        Ok(Self(build(Manager::new(backend), settings)))
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                self.0.get().await.map(Guard).map_err(acquire_error)
            },
        )
    }
}

impl<B: Backend> ManageConnection for Manager<B> {
    type Connection = B::Connection;
    type Error = DbError;

    async fn connect(&self) -> Result<B::Connection, DbError> {
        self.backend.connect().await
    }

    async fn is_valid(&self, connection: &mut B::Connection) -> Result<(), DbError> {
        connection.ping().await
    }

    #[inline]
    fn has_broken(&self, connection: &mut B::Connection) -> bool {
        !is_reusable(connection)
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    contestant
        .native("test_on_check_out", NativeKind::Boolean)
        .native("queue_strategy", idle_order_kind())
        .native("retry_connection", NativeKind::Boolean)
        .native("reaper_rate", NativeKind::Duration)
}

pub fn build<M: ManageConnection<Error = DbError>>(
    manager: M,
    settings: &mut Settings,
) -> bb8::Pool<M> {
    let (idle_timeout, max_lifetime) = (settings.idle_timeout(), settings.max_lifetime());
    let shortest = [idle_timeout, max_lifetime].into_iter().flatten().flatten().min();
    let order = idle_order(settings, "queue_strategy", QueueStrategy::Fifo, QueueStrategy::Lifo);
    let pool = bb8::Builder::new()
        .given(settings.max_size(), bb8::Builder::max_size)
        .given(settings.min_idle(), bb8::Builder::min_idle)
        .given(settings.acquire_timeout(), bb8::Builder::connection_timeout)
        .given(pings_always(settings, "test_on_check_out"), bb8::Builder::test_on_check_out)
        .given(idle_timeout, bb8::Builder::idle_timeout)
        .given(max_lifetime, bb8::Builder::max_lifetime)
        .given(reaper_rate(settings, shortest), bb8::Builder::reaper_rate)
        .given(order, bb8::Builder::queue_strategy)
        .given(settings.native("retry_connection"), bb8::Builder::retry_connection)
        .build_unchecked(manager);
    let config = pool.config();
    wait_for_fill(config.min_idle.unwrap_or(0) as usize, || pool.state().idle_connections as usize);
    let effective = Effective {
        max_size: config.max_size,
        min_idle: config.min_idle.unwrap_or(0),
        acquire_timeout: config.connection_timeout,
        pings_always: config.test_on_check_out,
        idle_timeout: config.idle_timeout,
        max_lifetime: config.max_lifetime,
    };
    effective.note(settings);
    settings.read_back("retry_connection", config.retry_connection);
    note_duration(settings, "reaper_rate", Some(config.reaper_rate));
    pool
}

/// The shipped reaper is too slow for limits of less than a minute, so `equal` hurries it.
fn reaper_rate(settings: &mut Settings, shortest_limit: Option<Duration>) -> Option<Duration> {
    let too_short = |limit: &Duration| settings.is_equal() && *limit < Duration::from_secs(60);
    let hurried = shortest_limit.filter(too_short).map(|limit| limit / 2);
    settings.native_duration("reaper_rate").or(hurried)
}

#[cold]
pub fn acquire_error(error: RunError<DbError>) -> AcquireError {
    match error {
        RunError::User(error) => AcquireError::Connect(error),
        RunError::TimedOut => AcquireError::Timeout(error.to_string()),
    }
}
