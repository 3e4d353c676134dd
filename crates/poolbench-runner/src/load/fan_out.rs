//! Branches of one request, and what they run on.

use std::io;

use crossbeam_channel::Sender;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use poolbench_spec::{Branches, Fan, Load};
use tokio::sync::oneshot;

use super::executor::{Executor, Work, or_cores};
use super::perform::{Context, Outcome, nested};
use super::program::Program;
use crate::record::Failed;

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
    fn offer(&self, job: Work, executor: &Executor) -> Option<Work> {
        match self {
            Self::Tasks => {
                executor.spawn(job).expect("the system has no thread left for a branch");
                None
            }
            Self::Fixed(sender) => sender.try_send(job).err().map(|refused| refused.into_inner()),
        }
    }
}

/// Branches that are no longer needed are cancelled; on a blocking pool, they run to their end.
pub(super) async fn fan_out(
    fan: Fan,
    branches: &'static [Program],
    repeat: u32,
    context: &mut Context,
) -> Outcome {
    let mut answers = FuturesUnordered::new();
    for index in 0..branches.len() * repeat as usize {
        let branch = &branches[index % branches.len()];
        if fan == Fan::Serial {
            nested(branch, context).await?;
            continue;
        }
        let (job, answer) = job(branch, context.branch());
        answers.push(answer);
        if let Some(job) = context.stage.workers.offer(job, context.stage.executor) {
            job.await;
        }
    }
    while let Some(answer) = answers.next().await {
        match answer.unwrap_or_else(|_| Err(Failed::Cancelled.into())) {
            Ok(rows) => context.rows += rows,
            Err(_) if fan == Fan::Race && !answers.is_empty() => continue,
            Err(failed) => return Err(failed),
        }
        if fan == Fan::Race {
            break;
        }
    }
    Ok(())
}

fn job(
    branch: &'static Program,
    mut context: Context,
) -> (Work, oneshot::Receiver<Result<u64, Box<Failed>>>) {
    let (mut sender, answer) = oneshot::channel();
    let job = async move {
        let outcome = tokio::select! {
            biased;
            () = sender.closed() => return,
            outcome = nested(branch, &mut context) => outcome,
        };
        // The request may have been answered or cancelled in the meantime.
        drop(sender.send(outcome.map(|()| context.rows)));
    };
    (Box::pin(job), answer)
}
