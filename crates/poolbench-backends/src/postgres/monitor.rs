//! Watches our connections from the server's side.

use std::time::Duration;

use poolbench_spec::{Activity, Target};
use tokio::runtime::Runtime;
use tokio_postgres::Statement;

use super::{Endpoint, OwnedClient};

/// A server that takes longer than this goes unwatched.
const TIMEOUT: Duration = Duration::from_secs(2);

/// A role may always see the state of its own connections. In the middle of a statement, one
/// that waits for its client is as idle as any other.
const SAMPLE: &str = "
    SELECT count(*) FILTER (WHERE state = 'active' AND wait_event_type IS NULL),
           count(*) FILTER (WHERE state = 'active' AND wait_event_type = 'Lock'),
           count(*) FILTER (WHERE state = 'active' AND wait_event_type NOT IN ('Lock', 'Client')),
           count(*) FILTER (WHERE state LIKE 'idle in%'),
           count(*) FILTER (WHERE state = 'idle' OR state = 'active' AND wait_event_type = 'Client')
    FROM pg_stat_activity
    WHERE application_name = $1 AND backend_type = 'client backend'";

/// A connection of its own that samples `pg_stat_activity`. Its methods block.
pub struct Monitor {
    connection: Option<OwnedClient>,
    sample: Statement,
    session_name: String,
    runtime: Runtime,
}

impl Monitor {
    /// `None` if the server cannot be watched. Behind a pooler, its connections are not ours.
    pub fn connect(target: &Target) -> Option<Self> {
        let session_name = target.session_name.clone()?;
        let target =
            Target { writable: false, proxy_port: None, session_name: None, ..target.clone() };
        let endpoint = Endpoint::new(&target, TIMEOUT).ok().filter(|_| !target.behind_pooler)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
        let (connection, sample) = with_timeout(&runtime, async {
            let connection = endpoint.connect().await.ok()?;
            let sample = connection.client.prepare(SAMPLE).await.ok()?;
            Some((connection, sample))
        })?;
        Some(Self { connection: Some(connection), sample, session_name, runtime })
    }

    /// Adds one sample of each connection to `activity`, unless the server does not answer.
    pub fn sample(&self, activity: Activity) -> Option<Activity> {
        let client = &self.connection.as_ref()?.client;
        let asked = async { client.query_one(&self.sample, &[&self.session_name]).await.ok() };
        let row = with_timeout(&self.runtime, asked)?;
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
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.runtime.block_on(connection.close());
        }
    }
}

fn with_timeout<T>(runtime: &Runtime, work: impl Future<Output = Option<T>>) -> Option<T> {
    runtime.block_on(async { tokio::time::timeout(TIMEOUT, work).await.ok()? })
}
