//! One borrow of a connection, with its wait and its time in use on record.

use super::context::Context;
use super::stage::Stage;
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
    let stage = context.stage;
    let mut wait = context.timed.then(|| Wait::begin(stage, context.client));
    let lease = acquire().await.map_err(Failed::Acquire)?;
    wait.iter_mut().for_each(|wait| wait.succeeded = true);
    Ok(Held {
        _in_use: (!stage.two_passes).then(|| InUse { stage, since: stage.clock.now() }),
        lease,
    })
}

/// Records on drop, so that a cancelled wait is recorded too.
struct Wait {
    stage: &'static Stage,
    client: &'static ClientState,
    asked: Nanos,
    succeeded: bool,
}

impl Wait {
    #[inline]
    fn begin(stage: &'static Stage, client: &'static ClientState) -> Self {
        let asked = stage.clock.now();
        // Branches share their client, which shows the wait of the first.
        if client.waiting_since.get().is_none() {
            client.waiting_since.set(asked);
        }
        if !stage.two_passes
            && let Some(step) = stage.records.recorder().step(stage.window(), asked)
        {
            step.waiting_change += 1;
        }
        Self { stage, client, asked, succeeded: false }
    }
}

impl Drop for Wait {
    #[inline]
    fn drop(&mut self) {
        let ended = self.stage.clock.now();
        let mut recorder = self.stage.records.recorder();
        if self.client.waiting_since.get() == Some(self.asked) {
            self.client.waiting_since.clear();
            self.client.waited.set(self.client.waited.get() + ended.saturating_sub(self.asked));
        }
        recorder.wait(self.stage.window(), self.asked, ended, self.succeeded);
    }
}

struct InUse {
    stage: &'static Stage,
    since: Nanos,
}

impl Drop for InUse {
    fn drop(&mut self) {
        let Self { stage, since } = *self;
        stage.records.recorder().give_back(stage.window(), since, stage.clock.now());
    }
}
