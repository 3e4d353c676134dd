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
mod health;
mod keeper;
mod ledger;
mod manager;
mod pool;
mod ready;
mod settings;
mod shared;
mod status;
mod sweep;
mod usage;
mod waiting;

pub use blocking::{Blocking, BlockingConnection, BlockingManager};
pub use builder::Builder;
pub use clock::FOREVER;
pub use error::{BuildError, ConnectFailure, Error, Timeout};
pub use guard::Pooled;
pub use manager::{Manager, Verdict};
pub use pool::Pool;
pub use settings::{Settings, Validate};
pub use status::{Loan, Metrics, Status};
