//! deadpool.

use deadpool::Runtime;
use deadpool::managed::{self, Metrics, Object, PoolBuilder, PoolError, QueueMode, RecycleResult};
use poolbench_backends::{Backend, DbError};
use poolbench_runner::{AcquireError, BuildError, Contestant, Guard, Pool, Settings};
use poolbench_spec::{NativeKind, Style};

use crate::manager::Manager;
use crate::setup::{Builder, idle_order, idle_order_kind, note_duration};

pub struct Deadpool<B: Backend>(managed::Pool<Manager<B>>);

impl<B: Backend> Pool for Deadpool<B> {
    type Backend = B;
    type Lease = Guard<Object<Manager<B>>>;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        let manager = Manager::validating(backend, settings);
        let pings = manager.pings();
        build(managed::Pool::builder(manager), pings, settings).map(Self)
    }

    #[inline]
    async fn acquire(&'static self) -> Result<Self::Lease, AcquireError> {
        self.0.get().await.map(Guard).map_err(acquire_error)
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
        Ok(Manager::recycle(self, conn, || metrics.last_used()).await?)
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    contestant
        .native("queue_mode", idle_order_kind())
        .native("recycle_timeout", NativeKind::Duration)
}

/// deadpool times the wait for a slot, the connect and the recycling apart. Each gets the whole
/// acquire timeout; but recycling is timed only if it `pings`, since a timer costs every borrow.
pub fn build<M: managed::Manager>(
    builder: PoolBuilder<M>,
    pings: bool,
    settings: &mut Settings,
) -> Result<managed::Pool<M>, BuildError> {
    let wait = settings.acquire_timeout();
    let order = idle_order(settings, "queue_mode", QueueMode::Fifo, QueueMode::Lifo);
    let pool = builder
        .runtime(Runtime::Tokio1)
        .given(settings.max_size(), |builder, size| builder.max_size(size as usize))
        .wait_timeout(wait)
        .create_timeout(settings.connect_timeout().or(wait))
        .recycle_timeout(settings.native_duration("recycle_timeout").or(wait.filter(|_| pings)))
        .given(order, PoolBuilder::queue_mode)
        .build()?;
    settings.note("max_size", pool.status().max_size);
    note_duration(settings, "acquire_timeout", pool.timeouts().wait);
    note_duration(settings, "connect_timeout", pool.timeouts().create);
    note_duration(settings, "recycle_timeout", pool.timeouts().recycle);
    Ok(pool)
}

#[cold]
pub fn acquire_error<E: Into<DbError> + std::fmt::Display>(error: PoolError<E>) -> AcquireError {
    match error {
        PoolError::Timeout(_) => AcquireError::Timeout(error.to_string()),
        PoolError::Backend(error) => AcquireError::Connect(error.into()),
        _ => AcquireError::Other(error.to_string()),
    }
}
