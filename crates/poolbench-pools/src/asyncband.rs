//! asyncband's bounded pool.

use std::sync::Arc;
use std::time::Duration;

use asyncband::pool::bounded::{self, Object, PoolConfig};
use asyncband::pool::{ManageObject, ObjectStatus, QueueStrategy, RecycleCancelledStrategy};
use poolbench_backends::{Backend, DbError};
use poolbench_runner::{AcquireError, BuildError, Contestant, Guard, Pool, Settings};
use poolbench_spec::Style;

use crate::manager::{Manager, reset_or_ping};
use crate::setup::{
    Builder, choice, idle_order, idle_order_kind, inlined, outer_timeout, required_size,
    with_timeout,
};

pub struct Asyncband<B: Backend> {
    pool: Arc<bounded::Pool<Manager<B>>>,
    /// asyncband has no timers: its manual has the caller put the runtime's around `get`.
    timeout: Option<Duration>,
}

impl<B: Backend> Pool for Asyncband<B> {
    type Backend = B;
    type Lease = Guard<Object<Manager<B>>>;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        let order =
            idle_order(settings, "queue_strategy", QueueStrategy::Fifo, QueueStrategy::Lifo);
        let if_cancelled =
            settings.native::<String>("recycle_cancelled").map(|action| match action.as_str() {
                "detach" => RecycleCancelledStrategy::Detach,
                _ => RecycleCancelledStrategy::ReturnToPool,
            });
        let config = PoolConfig::new(required_size(settings))
            .given(order, PoolConfig::with_queue_strategy)
            .given(if_cancelled, PoolConfig::with_recycle_cancelled_strategy);
        let pool = bounded::Pool::new(config, Manager::validating(backend, settings));
        Ok(Self { pool, timeout: outer_timeout(settings) })
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                with_timeout!(self.timeout, self.pool.get())
                    .map(Guard)
                    .map_err(AcquireError::Connect)
            },
        )
    }
}

impl<B: Backend> ManageObject for Manager<B> {
    type Object = B::Connection;
    type Error = DbError;

    async fn create(&self) -> Result<B::Connection, DbError> {
        self.backend.connect().await
    }

    #[inline]
    async fn is_recyclable(
        &self,
        connection: &mut B::Connection,
        status: &ObjectStatus,
    ) -> Result<(), DbError> {
        if self.needs_round_trip(connection, || status.last_used().elapsed()) {
            reset_or_ping(connection).await?;
        }
        Ok(())
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    contestant
        .native("queue_strategy", idle_order_kind())
        .native("recycle_cancelled", choice(&["detach", "return"]))
}
