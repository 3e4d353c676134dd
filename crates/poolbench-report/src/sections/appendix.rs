//! The machine, the method, and how to repeat the run.

use poolbench_spec::{Environment, RunResult};

use super::ResultView;
use crate::words::{Unit, counted};
use crate::{Block, Cell, Section, Table};

const METHOD: [&str; 4] = [
    "Each trial is one pool in a fresh process. A round runs each pool once, in a shuffled \
     order. Rounds that are added for precision go mostly to the pools that are still in doubt.",
    "± and the figures in brackets are 95% intervals over the rounds. A ratio divides the two \
     figures shown, and is paired by round; ≈ marks one whose interval spans 1, which is no clear difference.",
    "Latency includes the wait for a connection, and counts failed requests too, unless a \
     table says otherwise. In an open loop it runs from the planned start.",
    "`none` connects for each request, and `control` does nothing, which shows the harness's \
     own cost. They are references, and are not ranked.",
];

pub(super) fn subtitle(result: &RunResult) -> String {
    let header = &result.header;
    let day = header.started.split('T').next().unwrap_or_default();
    let partial = if result.partial { " · partial" } else { "" };
    let trials = counted(result.trials.len() as u64, "trial");
    format!("{day} · {} · {trials}{partial}", processor(&header.environment))
}

pub(super) fn processor(machine: &Environment) -> String {
    let cores = counted(machine.cores.into(), "core");
    if machine.cpu.is_empty() { cores } else { format!("{cores} of {}", machine.cpu.trim()) }
}

pub(super) fn section(view: &ResultView) -> Section {
    let header = &view.result.header;
    let blocks = [
        Block::Text("This command repeats it:".into()),
        Block::Code(header.command.clone()),
        Block::Table(machine(view)),
        method(),
    ];
    Section::new("About this run", blocks)
}

pub fn method() -> Block {
    Block::Bullets(METHOD.map(Into::into).into())
}

pub fn machine(view: &ResultView) -> Table {
    let header = &view.result.header;
    let machine = &header.environment;
    let checks = if machine.debug_assertions { ", with debug assertions" } else { "" };
    let server = view.result.points.iter().find_map(|point| point.server.as_ref());
    let lateness = view.summary.rows.iter().filter_map(|row| row.delay_error_ns).reduce(f64::max);
    let facts = [
        ("Processor", Some(processor(machine))),
        ("Memory", Some(Unit::Bytes.format(machine.memory_bytes as f64))),
        ("System", Some(format!("{}, {}", machine.os, machine.arch))),
        ("Build", Some(format!("{}, opt-level {}{checks}", machine.rustc, machine.opt_level))),
        ("poolbench", Some(machine.poolbench.clone())),
        (
            "Database",
            server.map(|it| format!("{}, {} connections at most", it.version, it.max_connections)),
        ),
        (
            "Simulated delays",
            lateness.map(|it| format!("{} late on average, at worst", Unit::Nanos.format(it))),
        ),
        ("Started", Some(header.started.clone())),
        ("Seed", Some(header.seed.to_string())),
    ];
    let lines = facts
        .into_iter()
        .filter_map(|(name, fact)| Some(vec![Cell::text(name), Cell::text(fact?)]));
    Table::new(["Where it ran", ""], lines)
}
