//! Waking takes time: tens of microseconds on an idle virtual machine. So alarms are set that much
//! early, and the few that ring too soon are made up for by a short spin.

use std::hint;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const LONGEST_NS: u64 = 50_000;
/// With these steps it settles where one wake-up in five is early.
const STEP_UP_NS: u64 = 250;
const STEP_DOWN_NS: u64 = 1_000;

static HEAD_START_NS: AtomicU64 = AtomicU64::new(0);

/// How long to set an alarm for, in order to wake at `deadline`.
pub(super) fn wait_for(deadline: Instant) -> Duration {
    (deadline - Instant::now()).saturating_sub(Duration::from_nanos(HEAD_START_NS.load(Relaxed)))
}

/// Learns from the wake-up for `deadline`, and waits out what is left.
pub(super) fn finish(deadline: Instant) {
    let head_start = HEAD_START_NS.load(Relaxed);
    let next = match (deadline - Instant::now()).as_nanos() as u64 {
        0 => (head_start + STEP_UP_NS).min(LONGEST_NS),
        1..=LONGEST_NS => head_start.saturating_sub(STEP_DOWN_NS),
        // The alarm rang for an earlier setting.
        _ => return,
    };
    HEAD_START_NS.store(next, Relaxed);
    while Instant::now() < deadline {
        hint::spin_loop();
    }
}
