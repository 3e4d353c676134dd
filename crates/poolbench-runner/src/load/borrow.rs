//! One borrow of a connection, with its wait and its time in use on record.

use super::context::Context;
use super::trial_state::TrialState;
use crate::AcquireError;
use crate::record::{ClientState, Failed, Nanos};

pub(super) struct Held<L> {
    // Before `lease`, so that a connection is never in use by two on the record.
    _in_use: Option<InUse>,
    pub lease: L,
}

#[inline]
pub(super) async fn borrow<L, F>(
    acquire: impl FnOnce() -> F,
    context: &Context,
) -> Result<Held<L>, Box<Failed>>
where
    F: Future<Output = Result<L, AcquireError>>,
{
    let trial_state = context.trial_state;
    let mut wait = context.timed.then(|| Wait::begin(trial_state, context.client));
    let lease = acquire().await.map_err(Failed::Acquire)?;
    wait.iter_mut().for_each(|wait| wait.succeeded = true);
    Ok(Held {
        _in_use: (!trial_state.two_passes)
            .then(|| InUse { trial_state, since: trial_state.clock.now() }),
        lease,
    })
}

/// Records on drop, so that a cancelled wait is recorded too.
struct Wait {
    trial_state: &'static TrialState,
    client: &'static ClientState,
    asked: Nanos,
    succeeded: bool,
}

impl Wait {
    #[inline]
    fn begin(trial_state: &'static TrialState, client: &'static ClientState) -> Self {
        let asked = trial_state.clock.now();
        // Branches share their client, which shows the wait of the first.
        if client.waiting_since.get().is_none() {
            client.waiting_since.set(asked);
        }
        if !trial_state.two_passes
            && let Some(step) = trial_state.records.recorder().step(trial_state.window(), asked)
        {
            step.waiting_change += 1;
        }
        Self { trial_state, client, asked, succeeded: false }
    }
}

impl Drop for Wait {
    #[inline]
    fn drop(&mut self) {
        let ended = self.trial_state.clock.now();
        let mut recorder = self.trial_state.records.recorder();
        if self.client.waiting_since.get() == Some(self.asked) {
            self.client.waiting_since.clear();
            self.client.waited.set(self.client.waited.get() + ended.saturating_sub(self.asked));
        }
        recorder.wait(self.trial_state.window(), self.asked, ended, self.succeeded);
    }
}

struct InUse {
    trial_state: &'static TrialState,
    since: Nanos,
}

impl Drop for InUse {
    fn drop(&mut self) {
        let Self { trial_state, since } = *self;
        trial_state.records.recorder().give_back(
            trial_state.window(),
            since,
            trial_state.clock.now(),
        );
    }
}
