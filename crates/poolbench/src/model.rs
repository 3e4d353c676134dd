//! The simulated database, as the analysis asks it for a sweep's fits and map.

use poolbench_backends::sim::virtual_time;
use poolbench_spec::BackendSettings;

/// A [`poolbench_analysis::Model`].
pub fn simulate(backend: &BackendSettings, connections: u32, statements: u64, seed: u64) -> f64 {
    virtual_time::closed_loop(backend, connections, statements, seed).per_second
}
