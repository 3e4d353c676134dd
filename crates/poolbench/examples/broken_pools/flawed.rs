//! bagpool with one flaw built in. Each flaw is named after the check that must find it.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use bagpool::{Pooled, Validate, Verdict};
use poolbench::{
    AcquireError, Backend, BuildError, Condition, Connection, Contestant, Database, DbError,
    NativeKind, Pool, Session, Settings, Style,
};
use poolbench_backends::{DatabaseConnection, Statement, TransactionBody};
use poolbench_spec::{BackendKind, Check, Scalar};
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::timeout;

const HOUR: Duration = Duration::from_secs(3600);

type Shared = Mutex<Pooled<Manager>>;

pub fn contestant() -> Contestant {
    let flaws = NativeKind::Choice(Check::ALL.map(|check| check.to_string()).into());
    Contestant::with_own_driver::<Flawed>("flawed", "has one flaw", BackendKind::Sim)
        .native("flaw", flaws)
}

struct Flawed {
    flaw: Check,
    pool: bagpool::Pool<Manager>,
    /// For the flaws that lose capacity: one permit for each connection.
    gate: Option<Semaphore>,
    last_lent: Mutex<Weak<Shared>>,
}

impl Pool for Flawed {
    type Backend = Database;
    type Lease = Lease;

    const STYLE: Style = Style::Tasks;

    async fn build(database: Database, settings: &mut Settings) -> Result<Self, BuildError> {
        let flaw = settings.native("flaw").ok_or("no flaw was chosen")?;
        let size = settings.max_size().ok_or("no size")? as usize;
        let patience = settings.acquire_timeout().ok_or("no timeout")?;
        let (lifetime, idle) =
            (settings.max_lifetime().flatten(), settings.idle_timeout().flatten());
        let pings = settings.validate_always() == Some(true);
        let manager = Manager { flaw, database, failed: Mutex::new(false) };
        let correct = bagpool::Pool::builder(manager)
            .max_size(size)
            .min_idle(settings.min_idle().unwrap_or(0) as usize)
            .acquire_timeout(patience)
            .connect_timeout(settings.connect_timeout().unwrap_or(HOUR))
            .validate(if pings { Validate::Always } else { Validate::Never })
            .keepalive(settings.keepalive().flatten())
            .max_lifetime(lifetime)
            .idle_timeout(idle);
        let pool = match flaw {
            Check::MaxSize => correct.max_size(size + 1),
            Check::NestedAcquire => correct.acquire_timeout(None),
            Check::NoStarvation => correct.overtaking_limit(Duration::MAX),
            Check::OverloadGoodput => correct.wait_order(bagpool::WaitOrder::Arrival),
            Check::OutageTimeout | Check::SilentTimeout => correct.acquire_timeout(patience * 3),
            Check::SilentRecovery => correct.validate_timeout(HOUR),
            Check::DeadIdle => correct.keepalive(None),
            Check::BusyLifetime | Check::LifetimeSpread => correct.max_lifetime(None),
            Check::Shrinks => correct.idle_timeout(None),
            _ => correct,
        }
        .build()?;
        if pool.status().min_idle > 0 {
            pool.ready().await?;
        }
        match flaw {
            Check::LifetimeSpread => evict_every(lifetime, pool.clone()),
            Check::SteadyMinimum => evict_every(idle, pool.clone()),
            _ => {}
        }
        let gated = matches!(flaw, Check::Cancellation | Check::WakesWaiters);
        Ok(Self {
            flaw,
            pool,
            gate: gated.then(|| Semaphore::new(size)),
            last_lent: Mutex::default(),
        })
    }

    async fn acquire(&'static self) -> Result<Lease, AcquireError> {
        if self.flaw == Check::LentOnce
            && let Some(shared) = self.last_lent.lock().await.upgrade()
            && Arc::strong_count(&shared) == 2
        {
            return Ok(Lease { flaw: self.flaw, shared, permit: None });
        }
        let permit = match &self.gate {
            Some(gate) => {
                let permit = timeout(self.pool.settings().acquire_timeout, gate.acquire()).await;
                permit.map_err(|late| AcquireError::Timeout(late.to_string()))?.ok()
            }
            None => None,
        };
        // If the caller gives up at the next await, this permit is never returned.
        let permit = std::mem::ManuallyDrop::new(permit);
        let pooled = self.pool.get().await.map_err(|error| match self.flaw {
            Check::WrongPassword => AcquireError::Timeout("timed out".into()),
            _ => AcquireError::Timeout(error.to_string()),
        })?;
        let shared = Arc::new(Mutex::new(pooled));
        *self.last_lent.lock().await = Arc::downgrade(&shared);
        Ok(Lease { flaw: self.flaw, shared, permit: std::mem::ManuallyDrop::into_inner(permit) })
    }
}

fn evict_every(period: Option<Duration>, pool: bagpool::Pool<Manager>) {
    tokio::spawn(async move {
        while let Some(period) = period {
            tokio::time::sleep(period).await;
            pool.evict_all();
        }
    });
}

struct Lease {
    flaw: Check,
    shared: Arc<Shared>,
    permit: Option<SemaphorePermit<'static>>,
}

impl Session for Lease {
    async fn execute(&mut self, statement: &Statement, values: &[Scalar]) -> Result<u64, DbError> {
        self.shared.lock().await.execute(statement, values).await
    }

    async fn transaction(&mut self, body: &mut dyn TransactionBody) -> Result<(), DbError> {
        self.shared.lock().await.transaction(body).await
    }

    fn discard(&mut self) {
        self.shared.try_lock().expect("not shared").discard();
        if let Some(permit) = self.permit.take_if(|_| self.flaw == Check::WakesWaiters) {
            permit.forget();
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let started = Instant::now();
        while self.flaw == Check::NoSpinning && started.elapsed() < Duration::from_millis(20) {}
    }
}

struct Manager {
    flaw: Check,
    database: Database,
    /// Whether a connect has ever failed.
    failed: Mutex<bool>,
}

impl bagpool::Manager for Manager {
    type Connection = DatabaseConnection;
    type Error = DbError;

    async fn connect(&self) -> Result<DatabaseConnection, DbError> {
        if !matches!(self.flaw, Check::HungConnect | Check::OutageRecovery) {
            return self.database.connect().await;
        }
        // One connect at a time, and none after a failure.
        let mut failed = self.failed.lock().await;
        if *failed {
            return Err(DbError::Driver("given up".into()));
        }
        self.database.connect().await.inspect_err(|_| *failed = true)
    }

    async fn validate(&self, connection: &mut DatabaseConnection) -> Result<(), DbError> {
        if self.flaw == Check::DeadNotLent { Ok(()) } else { connection.ping().await }
    }

    fn verdict(&self, connection: &DatabaseConnection) -> Verdict {
        match (connection.condition(), self.flaw) {
            (Condition::Clean, _)
            | (Condition::Dirty, Check::OpenTransaction)
            | (Condition::Broken, Check::DeadNotLent) => Verdict::Clean,
            _ => Verdict::Broken,
        }
    }
}
