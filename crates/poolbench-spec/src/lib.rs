//! What poolbench reads and writes: scenarios, the plans made from them, the messages of a
//! trial, and saved results. Nothing here runs anything.

mod caps;
mod check;
mod delay;
mod format1;
mod latencies;
mod measurement;
mod merge;
mod metric;
mod own_sessions;
mod percent;
mod plan;
mod pool_info;
mod protocol;
mod published;
mod result;
mod scenario;
mod secret;
mod span;
mod suggest;
mod sweep;
mod timing;
mod url;

pub use caps::*;
pub use check::Check;
pub use delay::Delay;
pub use latencies::Latencies;
pub use measurement::*;
pub use metric::{Metric, Quantity};
pub use own_sessions::WATCHING_SESSIONS;
pub use percent::Percent;
pub use plan::{Entrant, Override, Overrides, Point, Source, SpecError, UrlOverride};
pub use pool_info::{NativeKind, PoolInfo, Role, SettingGap, Style};
pub use protocol::*;
pub use published::*;
pub use result::*;
pub use scenario::*;
pub use secret::{Secret, mask_passwords};
pub use span::{Expiry, Span};
pub use suggest::unknown_name;
pub use sweep::*;
pub use timing::{Adjustable, Timing};
pub use url::DatabaseUrl;
