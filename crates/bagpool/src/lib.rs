#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod acquire;
mod bag;
mod blocking;
mod builder;
mod clock;
mod entry;
mod error;
mod get;
mod growth;
mod guard;
mod hand_off;
mod health;
mod keeper;
mod ledger;
mod manager;
mod metrics;
mod observer;
mod pool;
mod ready;
mod settings;
mod shared;
mod shield;
mod status;
mod sweep;
mod usage;
mod waiting;
mod yielding;

pub use blocking::{Blocking, BlockingConnection, BlockingManager};
pub use builder::Builder;
pub use clock::FOREVER;
pub use error::{BuildError, ConnectFailure, Error, Timeout};
pub use guard::Pooled;
pub use manager::{Manager, Verdict};
pub use metrics::{CloseReason, Metrics};
pub use observer::{Observer, WaitOutcome};
pub use pool::Pool;
pub use settings::{Settings, Validate, WaitOrder};
pub use status::{Loan, Status};
