//! bagpool, from tasks and from threads.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bagpool::{Blocking, BlockingManager, Error, Pooled, Verdict, WaitOrder};
use poolbench_backends::{Backend, Condition, Connection, DbError, now};
use poolbench_runner::{AcquireError, BuildError, Contestant, Guard, Pool, Settings};
use poolbench_spec::{NativeKind, Span, Style, Validate};

use crate::manager::Manager;
use crate::setup::{Builder, choice, inlined, note_duration, wait_for_fill};

pub struct Bag<B: Backend>(bagpool::Pool<Manager<B>>);

impl<B: Backend> Pool for Bag<B> {
    type Backend = B;
    type Lease = Guard<Pooled<Manager<B>>>;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        build(Manager::new(backend), settings).map(Self)
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                self.0.get().await.map(Guard).map_err(|error| acquire_error(error, DbError::clone))
            },
        )
    }
}

impl<B: Backend> bagpool::Manager for Manager<B> {
    type Connection = B::Connection;
    type Error = DbError;

    async fn connect(&self) -> Result<B::Connection, DbError> {
        self.backend.connect().await
    }

    async fn validate(&self, connection: &mut B::Connection) -> Result<(), DbError> {
        connection.ping().await
    }

    #[inline]
    fn verdict(&self, connection: &B::Connection) -> Verdict {
        match connection.condition() {
            Condition::Clean => Verdict::Clean,
            Condition::Dirty => Verdict::NeedsReset,
            Condition::Broken => Verdict::Broken,
        }
    }

    async fn reset(&self, connection: &mut B::Connection) -> Result<(), DbError> {
        connection.reset().await
    }

    /// SQLSTATE class 28 is a refused login.
    fn is_permanent(&self, error: &DbError) -> bool {
        error.code().starts_with("28")
    }
}

pub struct BlockingBag<B: Backend>(bagpool::Pool<Blocking<OnThreads<B>>>);

impl<B: Backend> Pool for BlockingBag<B> {
    type Backend = B;
    type Lease = Guard<Unwrapped<B>>;

    const STYLE: Style = Style::Threads;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        let manager = Blocking::new(OnThreads(Manager::new(backend)))?;
        Ok(Self(started(configure(manager, settings).build_blocking()?, settings)))
    }

    #[inline]
    fn acquire(&'static self) -> impl Future<Output = Result<Self::Lease, AcquireError>> {
        inlined(
            #[inline(always)]
            async {
                let pooled =
                    self.0.get_blocking().map_err(|error| acquire_error(error, DbError::clone))?;
                Ok(Guard(Unwrapped(pooled)))
            },
        )
    }
}

pub struct OnThreads<B>(Manager<B>);

impl<B: Backend> BlockingManager for OnThreads<B> {
    type Connection = B::Connection;
    type Error = DbError;

    fn connect(&self) -> Result<B::Connection, DbError> {
        now(self.0.backend.connect())
    }

    fn validate(&self, connection: &mut B::Connection) -> Result<(), DbError> {
        now(connection.ping())
    }

    #[inline]
    fn verdict(&self, connection: &B::Connection) -> Verdict {
        bagpool::Manager::verdict(&self.0, connection)
    }

    fn reset(&self, connection: &mut B::Connection) -> Result<(), DbError> {
        now(connection.reset())
    }

    fn is_permanent(&self, error: &DbError) -> bool {
        bagpool::Manager::is_permanent(&self.0, error)
    }
}

/// Looks through the blocking pool's wrapper to the connection itself.
pub struct Unwrapped<B: Backend>(Pooled<Blocking<OnThreads<B>>>);

impl<B: Backend> Deref for Unwrapped<B> {
    type Target = B::Connection;

    fn deref(&self) -> &B::Connection {
        &self.0
    }
}

impl<B: Backend> DerefMut for Unwrapped<B> {
    fn deref_mut(&mut self) -> &mut B::Connection {
        &mut self.0
    }
}

pub fn declare_natives(contestant: Contestant) -> Contestant {
    contestant
        .native("overtaking", NativeKind::Duration)
        .native("barging", NativeKind::Boolean)
        .native("affinity", NativeKind::Boolean)
        .native("validate_timeout", NativeKind::Duration)
        .native("max_backoff", NativeKind::Duration)
        .native("wait_order", choice(&["adaptive", "arrival"]))
        .native("max_waiting", NativeKind::Integer)
}

pub fn build<M: bagpool::Manager>(
    manager: M,
    settings: &mut Settings,
) -> Result<bagpool::Pool<M>, BuildError> {
    Ok(started(configure(manager, settings).build()?, settings))
}

fn configure<M: bagpool::Manager>(manager: M, settings: &mut Settings) -> bagpool::Builder<M> {
    use bagpool::Builder as Bag;
    let barging = settings.native("barging").filter(|&barging: &bool| barging);
    let overtaking = settings.native_duration("overtaking").or(barging.and(Some(Duration::MAX)));
    let validate = settings.validate().map(|validate| match validate {
        Validate::Never => bagpool::Validate::Never,
        Validate::Always => bagpool::Validate::Always,
        Validate::AfterIdle(idle) => bagpool::Validate::AfterIdle(idle.0),
    });
    let in_order = settings.native("wait_order").filter(|order: &String| order == "arrival");
    bagpool::Pool::builder(manager)
        .given(in_order.and(Some(WaitOrder::Arrival)), Bag::wait_order)
        .given(settings.native::<usize>("max_waiting"), Bag::max_waiting)
        .given(settings.max_size().map(|size| size as usize), Bag::max_size)
        .given(settings.min_idle().map(|idle| idle as usize), Bag::min_idle)
        .given(settings.acquire_timeout(), Bag::acquire_timeout)
        .given(settings.connect_timeout(), Bag::connect_timeout)
        .given(validate, Bag::validate)
        .given(settings.idle_timeout(), Bag::idle_timeout)
        .given(settings.max_lifetime(), Bag::max_lifetime)
        .given(settings.keepalive(), Bag::keepalive)
        .given(overtaking, Bag::overtaking_limit)
        .given(settings.native("affinity"), Bag::affinity)
        .given(settings.native_duration("validate_timeout"), Bag::validate_timeout)
        .given(settings.native_duration("max_backoff"), Bag::max_backoff)
}

/// Notes the pool's settings, and lets it fill.
fn started<M: bagpool::Manager>(
    pool: bagpool::Pool<M>,
    settings: &mut Settings,
) -> bagpool::Pool<M> {
    let (status, built) = (pool.status(), pool.settings());
    settings.note("max_size", status.max_size);
    settings.note("min_idle", status.min_idle);
    let validate = match built.validate {
        bagpool::Validate::Never => Validate::Never,
        bagpool::Validate::Always => Validate::Always,
        bagpool::Validate::AfterIdle(idle) => Validate::AfterIdle(Span(idle)),
    };
    settings.note("validate", String::from(validate));
    for (key, limit) in [
        ("acquire_timeout", built.acquire_timeout),
        ("connect_timeout", built.connect_timeout),
        ("idle_timeout", built.idle_timeout),
        ("max_lifetime", built.max_lifetime),
        ("keepalive", built.keepalive),
    ] {
        note_duration(settings, key, Some(limit).filter(|&limit| limit < bagpool::FOREVER));
    }
    settings.read_back("overtaking", Span(built.task_overtaking));
    settings.read_back("barging", built.task_overtaking >= bagpool::FOREVER);
    settings.read_back("affinity", built.affinity);
    settings.read_back("validate_timeout", Span(built.validate_timeout()));
    settings.read_back("max_backoff", Span(built.max_backoff));
    let in_order = built.wait_order == WaitOrder::Arrival;
    settings.read_back("wait_order", if in_order { "arrival" } else { "adaptive" });
    settings.read_back("max_waiting", built.max_waiting.unwrap_or(usize::MAX));
    wait_for_fill(status.min_idle, || pool.status().idle);
    pool
}

#[cold]
pub fn acquire_error<E: std::error::Error>(
    error: Error<E>,
    db_error: fn(&E) -> DbError,
) -> AcquireError {
    match &error {
        Error::Timeout(_) => AcquireError::Timeout(error.to_string()),
        Error::Connect(cause) => AcquireError::Connect(db_error(cause)),
        Error::Closed => AcquireError::Other(error.to_string()),
    }
}
