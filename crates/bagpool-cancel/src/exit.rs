//! An exit closes every socket at once, those of cancel requests too.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

struct Requests {
    under_way: usize,
    exiting: bool,
}

static REQUESTS: Mutex<Requests> = Mutex::new(Requests { under_way: 0, exiting: false });
static ONE_ENDED: Condvar = Condvar::new();

fn requests() -> MutexGuard<'static, Requests> {
    REQUESTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to exit while its runtime is still running: refuses further cancel
/// requests, and blocks for up to `limit` until those under way have ended.
pub fn finish_before_exit(limit: Duration) {
    let mut requests = requests();
    requests.exiting = true;
    drop(ONE_ENDED.wait_timeout_while(requests, limit, |requests| requests.under_way > 0));
}

pub(crate) struct UnderWay(());

impl UnderWay {
    pub fn begin() -> Option<Self> {
        let mut requests = requests();
        (!requests.exiting).then(|| {
            requests.under_way += 1;
            Self(())
        })
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        requests().under_way -= 1;
        ONE_ENDED.notify_all();
    }
}
