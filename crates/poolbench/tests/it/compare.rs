//! `poolbench compare` on real runs, and `scripts/gate`'s refusals.

use std::path::Path;

use crate::support::{POOLBENCH, Sandbox, example};

/// Eight clients that only wait, so that a pool of one is eight times as slow on any machine.
const HOLDS: &str = "
    pools = ['deadpool']
    load.clients = 8
    request = [{ steps = [{ hold = '20ms' }] }]
    measure = { rounds = 4, warmup = '20ms', duration = '300ms' }";

#[test]
fn the_exit_status_gives_the_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write("holds.toml", HOLDS);
    sandbox.run("run holds.toml --out old").exits(0);
    sandbox.run("run holds.toml --out slow --set pool.max_size=1").exits(0);
    sandbox.run("run holds.toml --out once --set measure.rounds=1").exits(0);
    sandbox.run("run holds.toml --out other --set measure.rounds=1 --set load.clients=2").exits(0);

    let slower = sandbox.run("compare old slow --markdown gate.md").exits(1).stdout;
    assert!(slower.contains("1 row is slower") && slower.contains("max_size was 16, and is 1"));
    assert!(sandbox.read("gate.md").contains("| `deadpool` | **slower** |"));
    let faster = sandbox.run("compare slow old --json").exits(0).json();
    assert_eq!(faster["rows"][0]["change"], "faster");
    assert!(sandbox.run("compare old once").exits(3).stdout.contains("rounds would decide"));
    sandbox.run("compare old other").exits(2).says("load.clients was 8, and is 2");
    sandbox.run("compare old").exits(2).says("--runner old=");
    sandbox.run("compare old nowhere").exits(2).says("cannot read nowhere");
    sandbox.run("compare old slow --threshold 0.05").exits(2).says("such as 5%");
}

#[test]
fn two_builds_in_one_run_are_compared_round_by_round() {
    let sandbox = Sandbox::new();
    sandbox.write("holds.toml", HOLDS);
    let both = format!("--runner 'old={POOLBENCH}' --pools deadpool,deadpool@old");
    sandbox.run(&format!("run holds.toml --out both {both}")).exits(0);
    let comparison = sandbox.run("compare both --threshold 90% --json").exits(0).json();
    assert_eq!(comparison["method"], "interleaved");
    assert_eq!(comparison["rows"][0]["pool"], "deadpool");
}

#[test]
fn a_check_that_now_fails_fails_the_gate() {
    let sandbox = Sandbox::running(example("broken_pools"));
    for (out, flaw) in [("correct", "cancellation"), ("flawed", "max-size")] {
        let flaw = format!("--set contestant.flawed.flaw={flaw}");
        sandbox.run(&format!("check max-size --pools flawed {flaw} --out {out}")).exits(0);
    }
    assert!(sandbox.run("compare correct flawed").exits(1).stdout.contains("now fails `max-size`"));
    sandbox.run("compare flawed correct").exits(0);
    sandbox.run("compare flawed flawed").exits(0);
}

#[test]
fn the_gate_refuses_a_folder_that_lacks_the_crate() {
    let sandbox =
        Sandbox::running(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/gate"));
    sandbox.write("Cargo.toml", "[package]\nname = \"bb8\"\n[lib]\nname = \"deadpool\"");
    sandbox.run("--crate deadpool --old . --new .").exits(2).says("no package named deadpool");
    sandbox.run("--crate hikari --old . --new .").exits(2).says("not a crate");
}
