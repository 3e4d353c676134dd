//! No pool: each request connects, and closes its connection.

use std::time::Duration;

use poolbench_backends::Backend;
use poolbench_runner::{AcquireError, BuildError, Pool, Settings};
use poolbench_spec::Style;

use crate::setup::with_timeout;

pub struct NoPool<B> {
    backend: B,
    timeout: Option<Duration>,
}

impl<B: Backend> Pool for NoPool<B> {
    type Backend = B;
    type Lease = B::Connection;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        let timeouts = [settings.acquire_timeout(), settings.connect_timeout()];
        Ok(Self { backend, timeout: timeouts.into_iter().flatten().min() })
    }

    async fn acquire(&'static self) -> Result<Self::Lease, AcquireError> {
        with_timeout!(self.timeout, self.backend.connect()).map_err(AcquireError::Connect)
    }
}
