//! The cores of a server on this machine, as Linux tells them.

use poolbench_spec::ServerCores;

/// `None` unless `process` is a `program` here. A tunnel or a container also listens on loopback,
/// and its server's process numbers mean nothing on this machine.
pub(super) fn of_process(process: i32, program: &str) -> Option<ServerCores> {
    let (name, theirs) = status(&process.to_string())?;
    let (_, ours) = status("self")?;
    (name == program).then(|| ServerCores {
        count: theirs.iter().map(|word| word.count_ones()).sum(),
        shared: theirs.iter().zip(&ours).any(|(theirs, ours)| theirs & ours != 0),
    })
}

/// A process's name, and the mask of the cores that it may use.
fn status(process: &str) -> Option<(String, Vec<u32>)> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let mask = field("Cpus_allowed:")?.split(',').map(|word| u32::from_str_radix(word, 16).ok());
    Some((field("Name:")?.into(), mask.collect::<Option<_>>()?))
}
