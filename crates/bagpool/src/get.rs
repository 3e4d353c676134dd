//! The future of `Pool::get`.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use pin_project_lite::pin_project;
use tokio::task::coop;

use crate::acquire::Leftover;
use crate::error::Error;
use crate::guard::{Pooled, put_back};
use crate::manager::Manager;
use crate::shared::Shared;
use crate::usage::Borrower;

/// So many loans of a connection spend one unit of the task's budget, and so a loop that never has
/// to wait still lets other tasks run. A unit for each loan would slow the fast path by half.
const LOANS_FOR_EACH_UNIT: u64 = 16;

type GetResult<M> = Result<Pooled<M>, Error<<M as Manager>::Error>>;

/// An `async fn` would do the same. But its poll is too large to inline, and calling it would add
/// half as much again to the fast path.
#[inline]
pub(crate) fn get<M: Manager>(
    shared: &Shared<M>,
    borrower: Borrower,
    timeout: Option<Duration>,
) -> impl Future<Output = GetResult<M>> + Send {
    let start_slow =
        move |shared, leftover, borrower| Shared::lend_to_task(shared, leftover, borrower, timeout);
    Get { shared, borrower, start_slow, slow: None }
}

pin_project! {
    struct Get<'a, M: Manager, S, F> {
        shared: &'a Shared<M>,
        borrower: Borrower,
        start_slow: S,
        #[pin]
        slow: Option<F>,
    }
}

impl<'a, M: Manager, S, F> Future for Get<'a, M, S, F>
where
    S: Fn(&'a Shared<M>, Leftover<M>, Borrower) -> F,
    F: Future<Output = GetResult<M>>,
{
    type Output = GetResult<M>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<GetResult<M>> {
        let mut this = self.project();
        loop {
            if let Some(slow) = this.slow.as_mut().as_pin_mut() {
                return slow.poll(context);
            }
            let mut idle = this.shared.bag.claim();
            if let Some(claim) = idle.take_if(|claim| {
                claim.usage().loans().is_multiple_of(LOANS_FOR_EACH_UNIT) && must_yield(context)
            }) {
                put_back(claim);
                return Poll::Pending;
            }
            match this.shared.lend_now(idle, this.borrower) {
                Ok(connection) => return Poll::Ready(Ok(connection)),
                Err(leftover) => {
                    this.slow.set(Some((this.start_slow)(this.shared, leftover, this.borrower)));
                }
            }
        }
    }
}

#[inline(never)]
fn must_yield(context: &mut Context<'_>) -> bool {
    coop::poll_proceed(context).map(|budget| budget.made_progress()).is_pending()
}
