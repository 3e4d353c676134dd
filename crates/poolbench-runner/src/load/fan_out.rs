//! The branches of one request.

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use poolbench_spec::Fan;
use tokio::sync::oneshot;

use super::context::{Context, StepResult};
use super::executor::Work;
use super::program::Program;
use crate::record::Failed;

type RunBranch = for<'a> fn(&'static Program, &'a mut Context) -> BoxFuture<'a, StepResult>;

/// Branches that are no longer needed are cancelled; on a blocking pool, they run to their end.
pub(super) async fn fan_out(
    fan: Fan,
    branches: &'static [Program],
    repeat: u32,
    run: RunBranch,
    context: &mut Context,
) -> StepResult {
    let mut answers = FuturesUnordered::new();
    for index in 0..branches.len() * repeat as usize {
        let branch = &branches[index % branches.len()];
        if fan == Fan::Serial {
            run(branch, context).await?;
            continue;
        }
        let (job, answer) = job(branch, run, context.branch());
        answers.push(answer);
        if let Some(job) = context.trial_state.workers.offer(job, context.trial_state.executor) {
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
    run: RunBranch,
    mut context: Context,
) -> (Work, oneshot::Receiver<Result<u64, Box<Failed>>>) {
    let (mut sender, answer) = oneshot::channel();
    let job = async move {
        let outcome = tokio::select! {
            biased;
            () = sender.closed() => return,
            outcome = run(branch, &mut context) => outcome,
        };
        // The request may have been answered or cancelled in the meantime.
        drop(sender.send(outcome.map(|()| context.rows)));
    };
    (Box::pin(job), answer)
}
