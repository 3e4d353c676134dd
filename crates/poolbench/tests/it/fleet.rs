//! Several instances against one database, here and through a launcher.

use std::process::Stdio;

use rustix::process::Signal;

use crate::support::{
    POOLBENCH, Ran, Sandbox, assert_all_accounted_for, children, eventually, list, measurement,
    number, row, server, signal,
};

/// Each of the 8 connections serves at most 50 requests a second.
const FLEET: &str = r#"
    pools = ["bag"]
    backend.kind = "postgres"
    pool.max_size = 2
    load = { instances = 4, clients = 18 }
    request = [{ steps = [{ query = "SELECT pg_sleep(0.02)" }] }]
"#;

#[test]
#[ignore = "needs PostgreSQL and sshd"]
fn instances_merge_into_one_row_here_and_through_ssh() {
    let here = format!("--url '{}'", server("POSTGRES"));
    let through_ssh = format!("{here} --launcher \"{} {POOLBENCH}\"", server("SSH"));
    for options in [here, through_ssh] {
        let result = Sandbox::new().measure(FLEET, &options);
        assert_all_accounted_for(&result);
        let (row, merged) = (row(&result, "bag"), measurement(&result, "bag"));
        assert!((100.0..=408.0).contains(&number(&row["per_second"]["value"])), "{row}");
        assert_eq!((&row["peak_open"], &merged["service"]["clients"]), (&8.into(), &18.into()));
        assert!(list(&merged["series"]["in_use"]).contains(&8.into()));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn instances_share_an_open_loops_rate() {
    let options =
        format!("--url '{}' --set load.rate=100 --set load.arrivals=even", server("POSTGRES"));
    assert_eq!(
        measurement(&Sandbox::new().measure(FLEET, &options), "bag")["arrivals"]["offered"],
        100
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_lost_instance_fails_its_trial_and_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("fleet.toml", FLEET);
    let line =
        format!("run fleet.toml --url '{}' --out out --set measure.rounds=2", server("POSTGRES"));
    let run = sandbox.command(&line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    signal(eventually(|| children(run.id()).get(3).cloned()).0, Signal::KILL);
    Ran::from(run.wait_with_output().unwrap()).exits(0);
    let result = sandbox.result("out");
    let statuses: Vec<_> = list(&result["trials"]).iter().map(|trial| &trial["status"]).collect();
    assert_eq!(statuses, ["crashed", "ok"]);
    assert!(row(&result, "bag")["reason"].to_string().contains("instance"));
}

#[test]
fn a_launcher_that_fails_gives_its_reason() {
    let launcher = "--launcher \"sh -c 'echo no route to app{instance} >&2; exit 255'\"";
    Sandbox::new()
        .run(&format!("run quickstart --quick {launcher}"))
        .exits(3)
        .says("no route to app0");
}
