//! The pool trait, the load loops and the round scheduler. Nothing here prints, draws, or
//! knows a pool by name.
//!
//! `schedule` runs in the parent, and starts a process for each trial. In that process `trial`
//! builds the pool and keeps the time, `load` makes the requests and `record` counts them.

mod contestant;
mod load;
mod pool;
mod record;
mod schedule;
mod settings;
mod trial;

pub use contestant::Contestant;
pub use pool::{AcquireError, BuildError, Guard, Pool};
pub use schedule::{
    Bench, Job, JobDatabase, Launcher, NeededTiming, Observer, Order, RunError, Runner, Runners,
    Turn, trial_time,
};
pub use settings::Settings;
pub use trial::serve_trial;
