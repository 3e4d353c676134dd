//! The count of connections, which only opening and closing touch.

use std::sync::Arc;

use crate::error::{BuildError, ConnectFailure};
use crate::manager::Manager;
use crate::metrics::{CloseReason, Metrics};
use crate::shared::Shared;

#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub max: usize,
    pub min_idle: usize,
}

impl Size {
    pub fn check(self) -> Result<(), BuildError> {
        match self {
            Self { max: 0, .. } => Err(BuildError::Zero("max_size")),
            Self { max, min_idle } if min_idle > max => {
                Err(BuildError::MinIdleAboveMax { min_idle, max_size: max })
            }
            _ => Ok(()),
        }
    }
}

pub(crate) struct Ledger<E> {
    pub size: Size,
    pub connecting: usize,
    pub open: usize,
    /// No slot before this index is vacant, so that filling a large pool scans each slot once.
    pub occupied_below: usize,
    /// Counts evictions, so that a connect which straddles one can be told apart.
    pub generation: u64,
    pub closed: bool,
    /// A caller who is not in the queue wanted a connection, and no connect has started since.
    pub unmet_demand: bool,
    pub last_connect: Option<ConnectFailure<E>>,
    failure_is_permanent: bool,
    /// A new connection has died since the keeper last looked.
    pub died_young: bool,
    /// The totals that the slots do not keep.
    pub metrics: Metrics,
}

impl<E> Ledger<E> {
    pub fn new(size: Size) -> Self {
        Self {
            size,
            connecting: 0,
            open: 0,
            occupied_below: 0,
            generation: 0,
            closed: false,
            unmet_demand: false,
            last_connect: None,
            failure_is_permanent: false,
            died_young: false,
            metrics: Metrics::default(),
        }
    }

    pub fn record_failure(&mut self, failure: ConnectFailure<E>, permanent: bool) {
        self.metrics.failed_connects += 1;
        self.last_connect = Some(failure);
        self.failure_is_permanent = permanent;
    }

    pub fn is_hopeless(&self) -> bool {
        self.failure_is_permanent && self.last_connect.is_some() && self.open == 0
    }

    pub fn is_drained(&self) -> bool {
        self.closed && self.open + self.connecting == 0
    }

    pub fn room(&self) -> usize {
        self.size.max.saturating_sub(self.open + self.connecting)
    }
}

/// One unit of the pool's capacity, held from the start of a connect to the end of the disconnect.
/// However its holder ends, dropping it gives the capacity back.
pub(crate) struct Seat<M: Manager> {
    pub shared: Arc<Shared<M>>,
    pub generation: u64,
    pub close_reason: CloseReason,
    connected: bool,
}

impl<M: Manager> Seat<M> {
    pub fn reserve(shared: &Arc<Shared<M>>) -> Option<Self> {
        let mut ledger = shared.ledger();
        (ledger.room() > 0 && !ledger.closed).then(|| {
            ledger.connecting += 1;
            ledger.unmet_demand = false;
            Self {
                shared: Arc::clone(shared),
                generation: ledger.generation,
                close_reason: CloseReason::Evicted,
                connected: false,
            }
        })
    }

    pub fn mark_connected(&mut self) {
        let mut ledger = self.shared.ledger();
        ledger.connecting -= 1;
        ledger.open += 1;
        ledger.metrics.opened += 1;
        ledger.last_connect = None;
        self.connected = true;
    }
}

impl<M: Manager> Drop for Seat<M> {
    fn drop(&mut self) {
        let mut ledger = self.shared.ledger();
        if self.connected {
            ledger.open -= 1;
            ledger.occupied_below = 0;
            ledger.metrics.count_close(self.close_reason);
        } else {
            ledger.connecting -= 1;
        }
        drop(ledger);
        self.shared.announce_change();
    }
}
