//! The machine and the build, as a result records them.

use poolbench_spec::Environment;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

pub(crate) fn cores() -> u32 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32)
}

pub(crate) fn describe() -> Environment {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    Environment {
        poolbench: env!("CARGO_PKG_VERSION").into(),
        rustc: env!("POOLBENCH_RUSTC").into(),
        opt_level: env!("POOLBENCH_OPT_LEVEL").into(),
        debug_assertions: cfg!(debug_assertions),
        os: System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into()),
        arch: std::env::consts::ARCH.into(),
        cpu: system.cpus().first().map(|cpu| cpu.brand().trim().into()).unwrap_or_default(),
        cores: cores(),
        memory_bytes: system.total_memory(),
    }
}
