//! The pool trait, the load loops and the round scheduler. Nothing here prints, draws, or
//! knows a pool by name.

mod pool;
mod settings;

pub use pool::{AcquireError, BuildError, Guard, Pool};
pub use settings::Settings;
