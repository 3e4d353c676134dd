//! The future of `Pool::get`.

use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::acquire::Leftover;
use crate::error::Error;
use crate::guard::Pooled;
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
) -> impl Future<Output = GetResult<M>> + Send {
    Get { shared, borrower, start_slow: Shared::lend_to_task, slow: None }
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
            match this.shared.lend_now(this.borrower) {
                Ok(connection) => return Poll::Ready(Ok(connection)),
                Err(leftover) => {
                    this.slow.set(Some((this.start_slow)(this.shared, leftover, this.borrower)));
                }
            }
        }
    }
}
