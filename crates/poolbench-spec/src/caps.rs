//! The stated limits on input. Each is refused before anything runs.

/// Bytes in a scenario file.
pub const MAX_SCENARIO_BYTES: u64 = 1 << 20;
/// Clients of a closed loop, or requests in the backlog of an open one.
pub const MAX_CLIENTS: u32 = 1_000_000;
/// Clients of a blocking pool, each of which is a thread.
pub const MAX_CLIENT_THREADS: u32 = 10_000;
/// Async worker threads, or the workers that run branches.
pub const MAX_THREADS: u32 = 1_024;
/// Connections in one pool.
pub const MAX_POOL_SIZE: u32 = 100_000;
/// Application instances in a fleet.
pub const MAX_INSTANCES: u32 = 256;
/// Points in a scenario's matrix.
pub const MAX_MATRIX_POINTS: usize = 1_000;
/// Rounds of one scenario.
pub const MAX_ROUNDS: u32 = 1_000;
/// Kinds of request in a mix.
pub const MAX_REQUEST_KINDS: usize = 64;
/// Levels of steps inside steps.
pub const MAX_STEP_DEPTH: usize = 8;
/// Steps, branches and statement variants in one request.
pub const MAX_STEPS: u64 = 100_000;
/// Bytes in all the variants of one query, on a real database.
pub const MAX_VARIANT_BYTES: u64 = 64 << 20;
/// Steps in a trial's time series.
pub const MAX_SERIES_STEPS: u64 = 100_000;
/// Arrivals a second.
pub const MAX_RATE: f64 = 1e9;
