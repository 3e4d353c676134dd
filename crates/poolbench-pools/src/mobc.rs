//! mobc.

use poolbench_backends::{Backend, Connection, DbError};
use poolbench_runner::{AcquireError, BuildError, Contestant, Guard, Pool, Settings};
use poolbench_spec::{NativeKind, Style, Validate};

use crate::manager::{Manager, is_reusable};
use crate::setup::{Builder, inlined};

pub struct Mobc<B: Backend>(mobc::Pool<Manager<B>>);

impl<B: Backend> Pool for Mobc<B> {
    type Backend = B;
    type Lease = Guard<mobc::Connection<Manager<B>>>;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        let max_open = settings.max_size().map(u64::from);
        // As shipped, mobc closes all but two idle connections.
        let max_idle = settings.native("max_idle").or(max_open.filter(|_| settings.is_equal()));
        let pool = mobc::Builder::new()
            .given(max_open, mobc::Builder::max_open)
            .given(max_idle, mobc::Builder::max_idle)
            .given(settings.acquire_timeout().map(Some), mobc::Builder::get_timeout)
            .given(settings.idle_timeout(), mobc::Builder::max_idle_lifetime)
            .given(settings.max_lifetime(), mobc::Builder::max_lifetime)
            .given(settings.validate(), |builder, validate| match validate {
                Validate::AfterIdle(idle) => builder.health_check_interval(Some(idle.0)),
                _ => builder.test_on_check_out(validate == Validate::Always),
            })
            .build(Manager::new(backend));
        settings.note("max_size", pool.state().await.max_open);
        if let Some(max_idle) = max_idle {
            settings.note("max_idle", max_idle);
        }
        Ok(Self(pool))
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                self.0.get().await.map(Guard).map_err(|error| match error {
                    mobc::Error::Inner(error) => AcquireError::Connect(error),
                    mobc::Error::Timeout => AcquireError::Timeout(error.to_string()),
                    _ => AcquireError::Other(error.to_string()),
                })
            },
        )
    }
}

#[mobc::async_trait]
impl<B: Backend> mobc::Manager for Manager<B> {
    type Connection = B::Connection;
    type Error = DbError;

    async fn connect(&self) -> Result<B::Connection, DbError> {
        self.backend.connect().await
    }

    async fn check(&self, mut connection: B::Connection) -> Result<B::Connection, DbError> {
        connection.ping().await?;
        Ok(connection)
    }

    #[inline]
    fn validate(&self, connection: &mut B::Connection) -> bool {
        is_reusable(connection)
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    contestant.native("max_idle", NativeKind::Integer)
}
