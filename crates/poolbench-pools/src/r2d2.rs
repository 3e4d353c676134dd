//! r2d2.

use poolbench_backends::{Backend, Connection, DbError, now};
use poolbench_runner::{AcquireError, BuildError, Contestant, Guard, Pool, Settings};
use poolbench_spec::{NativeKind, Style};
use r2d2::{ManageConnection, PooledConnection};

use crate::manager::{Manager, is_reusable};
use crate::setup::{Builder, Effective, inlined, pings_always, wait_for_fill};

pub struct R2d2<B: Backend>(r2d2::Pool<Manager<B>>);

impl<B: Backend> Pool for R2d2<B> {
    type Backend = B;
    type Lease = Guard<PooledConnection<Manager<B>>>;

    const STYLE: Style = Style::Threads;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        Ok(Self(build(Manager::new(backend), settings)))
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                self.0.get().map(Guard).map_err(acquire_error)
            },
        )
    }
}

impl<B: Backend> ManageConnection for Manager<B> {
    type Connection = B::Connection;
    type Error = DbError;

    fn connect(&self) -> Result<B::Connection, DbError> {
        now(self.backend.connect())
    }

    fn is_valid(&self, connection: &mut B::Connection) -> Result<(), DbError> {
        now(connection.ping())
    }

    #[inline]
    fn has_broken(&self, connection: &mut B::Connection) -> bool {
        !is_reusable(connection)
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    contestant.native("test_on_check_out", NativeKind::Boolean)
}

pub fn build<M: ManageConnection>(manager: M, settings: &mut Settings) -> r2d2::Pool<M> {
    let pool = r2d2::Builder::new()
        .given(settings.max_size(), r2d2::Builder::max_size)
        .given(settings.min_idle().map(Some), r2d2::Builder::min_idle)
        .given(settings.acquire_timeout(), r2d2::Builder::connection_timeout)
        .given(pings_always(settings, "test_on_check_out"), r2d2::Builder::test_on_check_out)
        .given(settings.idle_timeout(), r2d2::Builder::idle_timeout)
        .given(settings.max_lifetime(), r2d2::Builder::max_lifetime)
        .build_unchecked(manager);
    let effective = Effective {
        max_size: pool.max_size(),
        min_idle: pool.min_idle().unwrap_or(pool.max_size()),
        acquire_timeout: pool.connection_timeout(),
        pings_always: pool.test_on_check_out(),
        idle_timeout: pool.idle_timeout(),
        max_lifetime: pool.max_lifetime(),
    };
    wait_for_fill(effective.min_idle as usize, || pool.state().idle_connections as usize);
    effective.note(settings);
    pool
}

/// r2d2's only error is a timeout, which quotes the last failure to connect.
#[cold]
pub fn acquire_error(error: r2d2::Error) -> AcquireError {
    AcquireError::Timeout(error.to_string())
}
