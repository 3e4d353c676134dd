//! What a connection talks to: nothing, a simulated database, PostgreSQL or MySQL.
//!
//! One set of traits serves tasks and threads. A backend made for [`Style::Threads`] uses a
//! synchronous driver, and its futures block and finish on their first poll: see [`now`].
//!
//! [`Style::Threads`]: poolbench_spec::Style::Threads

mod contract;

pub use contract::*;
