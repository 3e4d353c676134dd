//! deadpool.

use std::time::Duration;

use deadpool::Runtime;
use deadpool::managed::{self, Metrics, Object, PoolBuilder, PoolError, QueueMode, RecycleResult};
use poolbench_backends::{Backend, DbError};
use poolbench_runner::{AcquireError, BuildError, Contestant, Guard, Pool, Settings};
use poolbench_spec::{NativeKind, Style};

use crate::manager::{Manager, reset_or_ping};
use crate::setup::{
    Builder, idle_order, idle_order_kind, inlined, note_duration, outer_timeout, with_timeout,
};

pub struct Deadpool<B: Backend> {
    pool: managed::Pool<Manager<B>>,
    timeout: Option<Duration>,
}

impl<B: Backend> Pool for Deadpool<B> {
    type Backend = B;
    type Lease = Guard<Object<Manager<B>>>;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        let manager = Manager::validating(backend, settings);
        let pings = manager.pings();
        let (pool, timeout) = build(managed::Pool::builder(manager), settings, pings)?;
        Ok(Self { pool, timeout })
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                with_timeout!(self.timeout, self.pool.get()).map(Guard).map_err(acquire_error)
            },
        )
    }
}

impl<B: Backend> managed::Manager for Manager<B> {
    type Type = B::Connection;
    type Error = DbError;

    async fn create(&self) -> Result<B::Connection, DbError> {
        self.backend.connect().await
    }

    #[inline]
    async fn recycle(&self, conn: &mut B::Connection, metrics: &Metrics) -> RecycleResult<DbError> {
        if self.needs_round_trip(conn, || metrics.last_used()) {
            reset_or_ping(conn).await?;
        }
        Ok(())
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    contestant
        .native("queue_mode", idle_order_kind())
        .native("wait_timeout", NativeKind::Duration)
        .native("recycle_timeout", NativeKind::Duration)
}

/// deadpool's own timeouts are for one phase each, and add up. So this also gives a timeout to put
/// around `get`, as for asyncband.
pub fn build<M: managed::Manager>(
    builder: PoolBuilder<M>,
    settings: &mut Settings,
    pings: bool,
) -> Result<(managed::Pool<M>, Option<Duration>), BuildError> {
    // A ping that is cut short costs deadpool the connection, and under overload every ping would
    // be. So it times the wait itself then, and gets a quarter more for the ping.
    let timeout = outer_timeout(settings);
    let wait_timeout = timeout.filter(|_| pings);
    let order = idle_order(settings, "queue_mode", QueueMode::Fifo, QueueMode::Lifo);
    let pool = builder
        .runtime(Runtime::Tokio1)
        .given(settings.max_size(), |builder, size| builder.max_size(size as usize))
        .wait_timeout(settings.native_duration("wait_timeout").or(wait_timeout))
        .create_timeout(settings.connect_timeout())
        .recycle_timeout(settings.native_duration("recycle_timeout"))
        .given(order, PoolBuilder::queue_mode)
        .build()?;
    settings.note("max_size", pool.status().max_size);
    note_duration(settings, "connect_timeout", pool.timeouts().create);
    Ok((pool, wait_timeout.map(|wait| wait * 5 / 4).or(timeout)))
}

#[cold]
pub fn acquire_error<E: Into<DbError> + std::fmt::Display>(error: PoolError<E>) -> AcquireError {
    match error {
        PoolError::Timeout(_) => AcquireError::Timeout(error.to_string()),
        PoolError::Backend(error) => AcquireError::Connect(error.into()),
        _ => AcquireError::Other(error.to_string()),
    }
}
