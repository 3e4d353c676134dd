//! The part of the load that is compiled for each pool. All that starts it is compiled once.

use std::io;

use super::erased::AnyPool;
use super::executor::Work;
use super::open::Arrival;
use super::stage::Stage;
use super::{closed, open};
use crate::Pool;

pub(crate) trait Loops: Sync {
    fn pool(&self) -> &dyn AnyPool;
    /// The whole life of one client of a closed loop.
    fn client(&'static self, stage: &'static Stage, index: usize) -> Work;
    /// One request of an open loop.
    fn serve(&'static self, arrival: Arrival) -> Work;
}

/// `NULL` says whether the backend is null, the only one that has a pass with no clock.
pub(crate) struct LoopsOf<P, const NULL: bool>(pub P);

impl<P: Pool, const NULL: bool> Loops for LoopsOf<P, NULL> {
    fn pool(&self) -> &dyn AnyPool {
        &self.0
    }

    fn client(&'static self, stage: &'static Stage, index: usize) -> Work {
        Box::pin(closed::client::<P, NULL>(&self.0, stage, index))
    }

    fn serve(&'static self, arrival: Arrival) -> Work {
        Box::pin(open::serve(&self.0, arrival))
    }
}

/// Starts the clients, which wait for [`Stage::begin`].
pub(crate) fn spawn(loops: &'static dyn Loops, stage: &'static Stage) -> io::Result<()> {
    if stage.scenario.load.is_open() {
        return open::spawn(stage, |arrival| loops.serve(arrival));
    }
    let mut clients = 0..stage.records.clients.len();
    clients.try_for_each(|index| stage.executor.spawn(loops.client(stage, index)))
}
