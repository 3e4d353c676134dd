//! Validation and reset. Each owns its connection, so that any way of ending early closes it.

use std::pin::Pin;
use std::sync::Arc;
use std::thread;

use tokio::time::{Instant, timeout, timeout_at};

use crate::bag::{Claim, Refusal};
use crate::clock::Tick;
use crate::entry::Entry;
use crate::error::{Causes, ConnectFailure};
use crate::guard::put_back;
use crate::manager::{Manager, Verdict};
use crate::metrics::CloseReason;
use crate::shared::Shared;

type Survivor<M> = Option<Claim<Entry<M>>>;

/// Closes a connection that is evicted, expired or broken.
pub(crate) fn unless_spent<M: Manager>(claim: Claim<Entry<M>>, now: Tick) -> Survivor<M> {
    if claim.verdict(now) == Verdict::Broken {
        claim.note_death(ConnectFailure::Broken, now);
        claim.close_spent(now);
        return None;
    }
    (!claim.is_condemned()).then_some(claim)
}

/// A connection that is always in use is never idle when the sweep comes.
#[inline]
pub(crate) fn put_back_or_check<M: Manager>(claim: Claim<Entry<M>>, now: Tick) {
    #[cold]
    fn keep_alive<M: Manager>(claim: Claim<Entry<M>>) {
        Check::in_background(&Arc::clone(&claim.pool), claim);
    }

    if now < claim.keepalive_at { put_back(claim) } else { keep_alive(claim) }
}

/// A validation under way. If it is dropped unfinished it goes on in the background, so a caller
/// that is cancelled or runs out of time costs no connection.
pub(crate) struct Check<'a, M: Manager> {
    shared: &'a Shared<M>,
    running: Option<Pin<Box<dyn Future<Output = Survivor<M>> + Send>>>,
    dead_at: Instant,
}

impl<'a, M: Manager> Check<'a, M> {
    pub fn start(shared: &'a Shared<M>, claim: Claim<Entry<M>>) -> Self {
        Self {
            shared,
            running: Some(Box::pin(validate(claim))),
            dead_at: shared.clock.now() + shared.settings.validate_timeout(),
        }
    }

    pub fn in_background(shared: &'a Shared<M>, claim: Claim<Entry<M>>) {
        drop(Self::start(shared, claim));
    }

    /// Runs the validation in the caller's own task, which saves two wake-ups.
    pub async fn finish_by(mut self, deadline: Instant) -> Result<Survivor<M>, Refusal> {
        let (shared, limit) = (self.shared, deadline.min(self.dead_at));
        let running = self.running.as_mut().expect("only this method finishes it");
        let survivor = match shared.timeout_at(limit, running).await {
            Ok(survivor) => survivor,
            Err(Refusal::Closed) => return Err(Refusal::Closed),
            Err(_) if deadline < self.dead_at => return Err(Refusal::TimedOut),
            Err(_) => {
                warn_of_timeout(&shared.settings.name);
                None
            }
        };
        self.running = None;
        if survivor.is_none() {
            check_all_stale(shared);
        }
        Ok(survivor.filter(|claim| !claim.is_condemned()))
    }
}

impl<M: Manager> Drop for Check<'_, M> {
    fn drop(&mut self) {
        // The panic may be the validation's own, and then it must not be polled again.
        let Some(running) = self.running.take().filter(|_| !thread::panicking()) else {
            return;
        };
        let (dead_at, name) = (self.dead_at, self.shared.settings.name.clone());
        self.shared.runtime.spawn(async move {
            match timeout_at(dead_at, running).await {
                Ok(None) => {}
                Ok(Some(mut claim)) => {
                    claim.unclaimed_check = Some(claim.pool.clock.now());
                    put_back(claim);
                }
                Err(_) => warn_of_timeout(&name),
            }
        });
    }
}

async fn validate<M: Manager>(mut claim: Claim<Entry<M>>) -> Survivor<M> {
    let pool = Arc::clone(&claim.pool);
    claim.usage().count_validation();
    claim.set_close_reason(CloseReason::FailedValidation);
    if let Err(error) = pool.manager.validate(claim.connection_mut()).await {
        tracing::warn!(pool = pool.settings.name, error = %Causes(&error), "a connection failed validation");
        claim.note_death(ConnectFailure::Failed(Arc::new(error)), Tick::now());
        return None;
    }
    claim.set_close_reason(CloseReason::Evicted);
    claim.note_alive(Tick::now());
    Some(claim)
}

fn warn_of_timeout(pool: &str) {
    tracing::warn!(pool, "a connection did not answer its validation");
}

/// Connections tend to die together. Checking the rest at once saves callers from sitting through
/// one validation timeout after another.
fn check_all_stale<M: Manager>(shared: &Shared<M>) {
    let now = Tick::now();
    for claim in shared.bag.slots().filter_map(|slot| slot.claim()) {
        if claim.is_fresh(now) {
            put_back(claim);
        } else {
            Check::in_background(shared, claim);
        }
    }
}

#[inline(never)]
pub(crate) fn reset_in_background<M: Manager>(mut claim: Claim<Entry<M>>) {
    let pool = Arc::clone(&claim.pool);
    Arc::clone(&pool).runtime.spawn(async move {
        let name = &pool.settings.name;
        claim.usage().count_reset();
        claim.set_close_reason(CloseReason::FailedReset);
        let reset = pool.manager.reset(claim.connection_mut());
        match timeout(pool.settings.connect_timeout, reset).await {
            Ok(Ok(())) => {
                claim.set_close_reason(CloseReason::Evicted);
                let now = Tick::now();
                if let Some(claim) = unless_spent(claim, now) {
                    put_back_or_check(claim, now);
                }
            }
            Ok(Err(error)) => {
                tracing::warn!(pool = name, error = %Causes(&error), "a reset failed")
            }
            Err(_) => tracing::warn!(pool = name, "a reset timed out"),
        }
    });
}
