//! What the branches of a request run on.

use std::io;

use crossbeam_channel::Sender;
use poolbench_spec::{Branches, Load};

use super::executor::{Executor, Work, or_cores};

pub(super) enum Workers {
    Tasks,
    /// With no queue, the channel has no capacity: it takes a job only if a worker is waiting.
    Fixed(Sender<Work>),
}

impl Workers {
    pub fn start(load: &Load, executor: &'static Executor) -> io::Result<Self> {
        let (sender, jobs) = match load.branches {
            Branches::Tasks => return Ok(Self::Tasks),
            Branches::Queue => crossbeam_channel::unbounded(),
            Branches::CallerRuns => crossbeam_channel::bounded(0),
        };
        executor.spawn_workers(or_cores(load.workers), &jobs)?;
        Ok(Self::Fixed(sender))
    }

    /// Gives the job back if the caller has to run it.
    pub fn offer(&self, job: Work, executor: &Executor) -> Option<Work> {
        match self {
            Self::Tasks => {
                executor.spawn(job).expect("the system has no thread left for a branch");
                None
            }
            Self::Fixed(sender) => sender.try_send(job).err().map(|refused| refused.into_inner()),
        }
    }
}
