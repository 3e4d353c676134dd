//! Waiting for warm-up. It borrows nothing, or the pool would open a spare to make up for that.

use std::pin::pin;

use crate::bag::Refusal;
use crate::error::Error;
use crate::manager::Manager;
use crate::shared::Shared;

impl<M: Manager> Shared<M> {
    pub async fn ready(&self) -> Result<(), Error<M::Error>> {
        let (start, failures) = (self.clock.now(), self.ledger().metrics.failed_connects);
        let settled = self.until(|| self.readiness(failures));
        let outcome = self.within(Some(self.settings.acquire_timeout), pin!(settled)).await;
        outcome.map_err(|refusal| self.explain(refusal, start))
    }

    /// `None` while there is hope. Failures from before the call may since have been cured.
    fn readiness(&self, earlier_failures: u64) -> Option<Result<(), Refusal>> {
        let ledger = self.ledger();
        if ledger.closed {
            return Some(Err(Refusal::Closed));
        }
        let min_idle = ledger.size.min_idle;
        if self.bag.count(|slot| slot.is_live()) >= min_idle.max(1) {
            return Some(Ok(()));
        }
        if ledger.is_hopeless() && ledger.metrics.failed_connects > earlier_failures {
            return Some(Err(Refusal::CannotConnect));
        }
        let nothing_asked_for = min_idle + ledger.open == 0;
        drop(ledger);
        if nothing_asked_for {
            self.note_unmet_demand();
        }
        None
    }
}
