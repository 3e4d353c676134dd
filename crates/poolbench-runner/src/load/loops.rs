//! The part of the load that is compiled for each pool. All that starts it is compiled once.

use std::io;

use super::erased::AnyPool;
use super::executor::Work;
use super::open::Arrival;
use super::trial_state::TrialState;
use super::{closed, open};
use crate::Pool;

pub(crate) trait Loops: Sync {
    fn pool(&self) -> &dyn AnyPool;
    /// The whole life of one client of a closed loop.
    fn client(&'static self, trial_state: &'static TrialState, index: usize) -> Work;
    /// One request of an open loop.
    fn serve(&'static self, arrival: Arrival) -> Work;
}

/// `NULL` says whether the backend is null, the only one that has a pass with no clock.
pub(crate) struct LoopsOf<P, const NULL: bool>(pub P);

impl<P: Pool, const NULL: bool> Loops for LoopsOf<P, NULL> {
    fn pool(&self) -> &dyn AnyPool {
        &self.0
    }

    fn client(&'static self, trial_state: &'static TrialState, index: usize) -> Work {
        Box::pin(closed::client::<P, NULL>(&self.0, trial_state, index))
    }

    fn serve(&'static self, arrival: Arrival) -> Work {
        Box::pin(open::serve(&self.0, arrival))
    }
}

/// Starts the clients, which wait for [`TrialState::begin`].
pub(crate) fn spawn(loops: &'static dyn Loops, trial_state: &'static TrialState) -> io::Result<()> {
    if trial_state.scenario.load.is_open() {
        return open::spawn(trial_state, |arrival| loops.serve(arrival));
    }
    let mut clients = 0..trial_state.records.clients.len();
    clients.try_for_each(|index| trial_state.executor.spawn(loops.client(trial_state, index)))
}
