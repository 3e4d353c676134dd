//! What goes wrong during a run costs as little of it as possible.

use std::fs;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, test_kill_process};

use crate::support::{Ran, Sandbox, children, eventually, example, list, number, row, signal};

#[test]
fn a_pool_that_hangs_or_dies_becomes_a_row_and_the_run_goes_on() {
    let scenario = r#"
        pools = ["hangs", "blocks", "panics", "aborts", "bag"]
        pool.acquire_timeout = "100ms"
        measure = { duration = "200ms", cooldown = "0s" }
        matrix."backend.kind" = ["null", "sim"]
        backend.connect = "0s"
        [contestant]
        hangs = { pool = "fatal", fate = "hang" }
        blocks = { pool = "fatal", fate = "block" }
        panics = { pool = "fatal", fate = "panic" }
        aborts = { pool = "fatal", fate = "abort" }
    "#;
    let result = Sandbox::running(example("broken_pools")).measure(scenario, "");
    let statuses: Vec<_> = list(&result["rows"]).iter().map(|row| &row["status"]).collect();
    assert_eq!(statuses, ["hung", "hung", "crashed", "crashed", "ok"].repeat(2));
    assert!(row(&result, "panics")["reason"].to_string().contains("the free list is corrupt"));
    assert!(row(&result, "aborts")["reason"].to_string().contains("SIGABRT"));
    assert!(number(&row(&result, "bag")["completed"]) > 0.0);
}

const LONG_RUN: &str =
    "run quickstart --pools bag --out out --set measure.rounds=20 --set measure.duration=400ms";

/// Starts a run, and gives it with the process of a trial that follows a finished one.
fn under_way(sandbox: &Sandbox, line: &str) -> (Child, u32) {
    let mut command = sandbox.command(line);
    let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let journal = || fs::read_to_string(sandbox.path("out/journal.jsonl"));
    eventually(|| journal().ok()?.contains("{\"trial\"").then_some(()));
    let trial = eventually(|| children(run.id()).pop()).0;
    (run, trial)
}

fn assert_ends(process: u32) {
    let is_zombie = || {
        fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| stat.contains(") Z"))
    };
    let is_gone = || test_kill_process(Pid::from_raw(process as i32).unwrap()).is_err();
    eventually(|| (is_gone() || is_zombie()).then_some(()));
}

#[test]
fn ctrl_c_keeps_the_finished_trials_and_leaves_no_child() {
    let sandbox = Sandbox::new();
    let (run, trial) = under_way(&sandbox, LONG_RUN);
    signal(run.id(), Signal::INT);
    let ran = Ran::from(run.wait_with_output().unwrap()).exits(130);
    assert!(test_kill_process(Pid::from_raw(trial as i32).unwrap()).is_err());
    assert!(ran.stdout.to_lowercase().contains("partial"), "{}", ran.stdout);
    let result = sandbox.result("out");
    assert!(result["partial"] == true && row(&result, "bag")["status"] == "ok");
    assert!(sandbox.path("out/report.html").exists());
}

#[test]
fn a_killed_run_is_reported_from_its_journal() {
    let sandbox = Sandbox::new();
    let (mut run, trial) = under_way(&sandbox, LONG_RUN);
    run.kill().unwrap();
    run.wait().unwrap();
    assert_ends(trial);
    sandbox.write("out/journal.jsonl", sandbox.read("out/journal.jsonl") + "{\"trial\":{\"poi");
    let summary = sandbox.run("report out --json").exits(0).json();
    assert!(number(&row(&summary, "bag")["completed"]) > 0.0);
}

#[test]
fn a_killed_trial_costs_only_itself() {
    let sandbox = Sandbox::new();
    let (run, trial) = under_way(
        &sandbox,
        &format!("{LONG_RUN} --set measure.rounds=3 --set measure.duration=1s"),
    );
    signal(trial, Signal::KILL);
    Ran::from(run.wait_with_output().unwrap()).exits(0);
    let result = sandbox.result("out");
    let statuses: Vec<_> = list(&result["trials"]).iter().map(|trial| &trial["status"]).collect();
    assert_eq!(statuses, ["ok", "crashed", "ok"]);
    assert!(row(&result, "bag")["reason"].to_string().contains("SIGKILL"));
}

#[test]
fn a_second_run_waits_for_the_first() {
    let sandbox = Sandbox::new();
    let (first, _) = under_way(&sandbox, &format!("{LONG_RUN} --set measure.rounds=5"));
    let second = "run cycle --pools control --set measure.rounds=1 --set measure.duration=1ms";
    sandbox.run(second).exits(0).says("Another poolbench run");
    assert_eq!(sandbox.result("out")["partial"], false);
    Ran::from(first.wait_with_output().unwrap()).exits(0);
}

#[test]
fn a_full_disk_stops_the_run_and_keeps_what_was_saved() {
    let sandbox = Sandbox::running("bash".into());
    let poolbench = crate::support::POOLBENCH;
    let limited = format!(
        "-c \"trap '' XFSZ; ulimit -f 24; '{poolbench}' {LONG_RUN} --set measure.duration=100ms\""
    );
    sandbox.run(&limited).exits(3).says("cannot write");
    let summary = sandbox.run(&format!("-c \"'{poolbench}' report out --json\"")).exits(0).json();
    assert!(number(&row(&summary, "bag")["completed"]) > 0.0);
}

#[test]
fn a_hang_inside_a_branch_is_a_hang() {
    let scenario = r#"
        pool.acquire_timeout = "100ms"
        measure = { duration = "200ms", cooldown = "0s" }
        request = [{ steps = [{ all = [[], []] }] }]
        contestant.fatal.fate = "hang"
    "#;
    let result = Sandbox::running(example("broken_pools")).measure(scenario, "--pools fatal");
    assert_eq!(row(&result, "fatal")["status"], "hung");
}
