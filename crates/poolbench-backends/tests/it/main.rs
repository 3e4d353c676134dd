//! The backends, through their public interface.

mod delays;
mod faults;
mod mysql;
mod pooler;
mod postgres;
mod preflight;
mod queueing;
mod rig;
mod sessions;
mod tls;
mod urls;
