//! Gets a woken waiter running while the task that woke it computes.
//!
//! tokio keeps the task that was woken last for the waking worker, and no other can take it. That
//! is quickest if the returning task soon waits again. If it does not, the connection lies unused.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::Instant;

/// Beside this, waking another worker costs little.
const SLOW: Duration = Duration::from_micros(200);
/// Help hides the need for it, so one slow hand-off earns it for this many.
const HELPED: u8 = 16;

/// One connection's hand-offs to callers who waited long.
#[derive(Default)]
pub(crate) struct HandOffs {
    returned: Option<Instant>,
    to_help: u8,
}

impl HandOffs {
    /// Notes a loan that has ended, and says whether the next waiter needs help.
    pub fn next_needs_help(&mut self, began: Instant, ended: Instant) -> bool {
        let unused = self.returned.replace(ended).map_or(Duration::ZERO, |before| began - before);
        let was_slow = unused >= SLOW.max((ended - began) / 4);
        self.to_help = if was_slow { HELPED } else { self.to_help.saturating_sub(1) };
        self.to_help > 0
    }
}

/// Another task pushes the woken one out to where an idle worker can take it.
pub(crate) fn offer_to_other_workers() {
    if let Ok(runtime) = Handle::try_current()
        && runtime.metrics().num_workers() > 1
    {
        runtime.spawn(async {});
    }
}
