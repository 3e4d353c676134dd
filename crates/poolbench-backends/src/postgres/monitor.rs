//! Watches our connections from the server's side.

use std::time::Duration;

use poolbench_spec::{Activity, Target};
use tokio::runtime::Runtime;
use tokio_postgres::Statement;

use super::{APPLICATION_NAME, Endpoint, OwnedClient};

/// A server that takes longer than this goes unwatched.
const PATIENCE: Duration = Duration::from_secs(2);

/// A role may always see the state of its own connections. In the middle of a statement, one
/// that waits for its client is as idle as any other.
const SAMPLE: &str = "
    SELECT count(*) FILTER (WHERE state = 'active' AND wait_event_type IS NULL),
           count(*) FILTER (WHERE state = 'active' AND wait_event_type = 'Lock'),
           count(*) FILTER (WHERE state = 'active' AND wait_event_type NOT IN ('Lock', 'Client')),
           count(*) FILTER (WHERE state LIKE 'idle in%'),
           count(*) FILTER (WHERE state = 'idle' OR state = 'active' AND wait_event_type = 'Client')
    FROM pg_stat_activity
    WHERE application_name = $1 AND usename = session_user AND datname = current_database()
      AND backend_type = 'client backend' AND pid <> pg_backend_pid()";

/// A connection of its own that samples `pg_stat_activity`. Its methods block.
pub struct Monitor {
    connection: Option<OwnedClient>,
    sample: Statement,
    runtime: Runtime,
}

impl Monitor {
    /// `None` if the server cannot be watched. Behind a pooler, its connections are not ours.
    pub fn connect(target: &Target) -> Option<Self> {
        let target = Target { writable: false, proxy_port: None, ..target.clone() };
        let endpoint = Endpoint::new(&target, PATIENCE).ok().filter(|_| !target.behind_pooler)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
        let (connection, sample) = patiently(&runtime, async {
            let connection = endpoint.connect().await.ok()?;
            let sample = connection.client.prepare(SAMPLE).await.ok()?;
            Some((connection, sample))
        })?;
        Some(Self { connection: Some(connection), sample, runtime })
    }

    /// Adds one sample of each connection to `activity`, unless the server does not answer.
    pub fn sample(&self, activity: Activity) -> Option<Activity> {
        let client = &self.connection.as_ref()?.client;
        let asked = async { client.query_one(&self.sample, &[&APPLICATION_NAME]).await.ok() };
        let row = patiently(&self.runtime, asked)?;
        let count = |column: usize| row.get::<_, i64>(column).unsigned_abs();
        Some(Activity {
            running: activity.running + count(0),
            locked: activity.locked + count(1),
            waiting: activity.waiting + count(2),
            idle_in_transaction: activity.idle_in_transaction + count(3),
            idle: activity.idle + count(4),
        })
    }
}

impl Drop for Monitor {
    /// Lets the connection's task say goodbye.
    fn drop(&mut self) {
        self.connection = None;
        self.runtime.block_on(tokio::task::yield_now());
    }
}

fn patiently<T>(runtime: &Runtime, work: impl Future<Output = Option<T>>) -> Option<T> {
    runtime.block_on(async { tokio::time::timeout(PATIENCE, work).await.ok()? })
}
