//! A pool's fixed settings, and their defaults.

use std::time::Duration;

use crate::clock::FOREVER;

/// When a connection is validated before it is lent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validate {
    /// Leave dead connections to the keepalive and the manager's verdict.
    Never,
    /// Before every loan.
    Always,
    /// When it has been idle for this long.
    AfterIdle(Duration),
}

/// Which waiter gets a returned connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitOrder {
    /// The oldest. But while the oldest are giving up, the newest, who has the most time left.
    Adaptive,
    /// Always the oldest.
    Arrival,
}

/// What a pool was built with. Each field is described at the [`Builder`](crate::Builder) method
/// of its name, and one that is switched off reads [`FOREVER`]. The sizes can change, so they are
/// in [`Status`](crate::Status).
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Settings {
    pub name: String,
    pub acquire_timeout: Duration,
    pub max_waiting: Option<usize>,
    pub wait_order: WaitOrder,
    pub connect_timeout: Duration,
    pub max_backoff: Duration,
    pub validate: Validate,
    pub(crate) validate_timeout: Option<Duration>,
    pub idle_timeout: Duration,
    pub keepalive: Duration,
    pub max_lifetime: Duration,
    pub leak_threshold: Duration,
    /// The overtaking limit of a task.
    pub task_overtaking: Duration,
    /// The overtaking limit of a thread.
    pub thread_overtaking: Duration,
    pub affinity: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            name: "bagpool".into(),
            acquire_timeout: Duration::from_secs(30),
            max_waiting: None,
            wait_order: WaitOrder::Adaptive,
            connect_timeout: Duration::from_secs(10),
            max_backoff: Duration::from_secs(1),
            validate: Validate::AfterIdle(Duration::from_millis(500)),
            validate_timeout: None,
            idle_timeout: Duration::from_mins(10),
            keepalive: Duration::from_mins(2),
            max_lifetime: Duration::from_mins(30),
            leak_threshold: Duration::from_mins(1),
            task_overtaking: Duration::from_micros(100),
            thread_overtaking: Duration::from_millis(1),
            affinity: true,
        }
    }
}

impl Settings {
    /// As set, or else short enough that a caller who meets a silent connection can get another.
    pub fn validate_timeout(&self) -> Duration {
        let share = self.acquire_timeout / 4;
        self.validate_timeout
            .unwrap_or(share.clamp(Duration::from_millis(250), Duration::from_secs(5)))
    }

    pub(crate) fn validate_after(&self) -> Duration {
        match self.validate {
            Validate::Never => FOREVER,
            Validate::Always => Duration::ZERO,
            Validate::AfterIdle(idle) => idle,
        }
    }
}
