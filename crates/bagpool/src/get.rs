//! The future of `Pool::get`.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use pin_project_lite::pin_project;

use crate::acquire::Leftover;
use crate::clock::Tick;
use crate::error::Error;
use crate::guard::{Pooled, put_back};
use crate::manager::Manager;
use crate::shared::Shared;
use crate::usage::Borrower;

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
            let mut leftover = None;
            if let Some(claim) = this.shared.bag.claim() {
                let now = Tick::now();
                if this.shared.yielding.is_due(claim.usage(), now, context) {
                    put_back(claim);
                    return Poll::Pending;
                }
                match this.shared.lend_claimed(claim, this.borrower, now) {
                    Ok(connection) => return Poll::Ready(Ok(connection)),
                    Err(claim) => leftover = Some(claim),
                }
            }
            this.slow.set(Some((this.start_slow)(this.shared, leftover, this.borrower)));
        }
    }
}
