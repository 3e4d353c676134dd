//! `poolbench check`: each check finds its flaw, and finds none in the bag.

use poolbench_spec::{BackendKind, Check};
use serde_json::Value;

use crate::support::{Sandbox, example, list, server};

/// Long enough for a pool whose reaper keeps to its idle timeout.
const HURRIED: &str = "shrinks steady-minimum --set measure.duration=3s";

fn cell<'a>(summary: &'a Value, check: &str, pool: &str) -> &'a Value {
    let is_it = |cell: &&Value| cell["name"] == check && cell["pool"] == pool;
    list(&summary["checks"]).iter().find(is_it).unwrap()
}

#[track_caller]
fn assert_passes_all(sandbox: &Sandbox, options: &str, backend: BackendKind) {
    let mut cells = Vec::new();
    for checks in ["--quick", HURRIED] {
        let summary = sandbox.run(&format!("check {checks} {options} --json")).exits(0).json();
        cells.extend_from_slice(list(&summary["checks"]));
    }
    assert_eq!(cells.len(), Check::ALL.iter().filter(|check| check.runs_on(backend)).count());
    cells.retain(|cell| cell["outcome"] != "pass" && cell["gap"] != "manager");
    assert_eq!(cells, [] as [Value; 0]);
}

#[test]
fn the_bag_passes_every_check() {
    assert_passes_all(&Sandbox::new(), "--pools bag", BackendKind::Sim);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn bagpool_postgres_passes_every_check() {
    let options = format!("--pools bagpool-postgres --url '{}'", server("POSTGRES"));
    assert_passes_all(&Sandbox::new(), &options, BackendKind::Postgres);
}

#[test]
fn each_check_fails_a_pool_that_is_broken_in_its_way() {
    let find_flaw = |check: Check| {
        let slow = HURRIED.split(' ').any(|name| name == check.to_string());
        let line = format!(
            "check {check} --pools flawed --set contestant.flawed.flaw={check} --json {}",
            if slow { "--set measure.duration=3s" } else { "" }
        );
        let summary = Sandbox::running(example("broken_pools")).run(&line).exits(0).json();
        let cell = &summary["checks"][0];
        assert_eq!(cell["outcome"], "fail", "{cell}");
        // The check's own rule must be what finds it.
        assert!(summary["rows"][0]["status"] == "ok" || check == Check::NestedAcquire, "{cell}");
    };
    std::thread::scope(|scope| {
        for check in Check::ALL.into_iter().filter(|check| check.runs_on(BackendKind::Sim)) {
            scope.spawn(move || find_flaw(check));
        }
    });
}

/// As shipped, deadpool-postgres resets nothing, and so serves as the broken pool.
#[test]
#[ignore = "needs PostgreSQL"]
fn a_stack_that_resets_nothing_fails_the_checks_of_inheritance() {
    let (url, checks) = (server("POSTGRES"), "open-transaction session-settings unfinished-query");
    let line = format!("check {checks} --pools deadpool-postgres,deadpool --url '{url}' --json");
    let ran = Sandbox::new().run(&line).exits(0);
    let summary = ran.json();
    for check in checks.split(' ') {
        assert_eq!(cell(&summary, check, "deadpool-postgres")["outcome"], "fail", "{check}");
    }
    assert_eq!(cell(&summary, "open-transaction", "deadpool")["gap"], "manager");
    assert_eq!(cell(&summary, "session-settings", "deadpool")["outcome"], "unsupported");
    let password = url::Url::parse(&url).unwrap().password().unwrap().to_owned();
    assert!(ran.stdout.contains("--url") && !ran.stdout.contains(&password));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_stack_that_keeps_its_connections_and_statements_fails_after_a_failover_or_migration() {
    let (url, checks) = (server("POSTGRES"), "read-only-failover stale-plan");
    let line = format!("check {checks} --pools deadpool-postgres,sqlx-postgres --json --url");
    let summary = Sandbox::new().run(&format!("{line} '{url}'")).exits(0).json();
    for check in checks.split(' ') {
        assert_eq!(cell(&summary, check, "deadpool-postgres")["outcome"], "fail", "{check}");
    }
    assert_eq!(cell(&summary, "stale-plan", "sqlx-postgres")["outcome"], "pass");
    Sandbox::new().run(&format!("{line} '{url}?sslmode=require'")).exits(2).says("sslmode=disable");
}

#[test]
fn a_cell_has_its_evidence_its_cause_and_a_command_that_shows_it_again() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("check Wrong-Password dead-idle --pools bb8,sqlx --out out").exits(0);
    let result = sandbox.result("out");
    let failed = cell(&result, "wrong-password", "bb8");
    assert_eq!(failed["outcome"], "fail");
    assert_eq!(cell(&result, "wrong-password", "sqlx")["outcome"], "pass");
    assert_eq!(
        cell(&result, "dead-idle", "bb8")["evidence"],
        "the pool has no `keepalive` setting"
    );
    for page in [&ran.shown(), &sandbox.read("out/report.html"), &sandbox.read("out/REPORT.md")] {
        assert!(page.contains("Timed out in bb8") && page.contains("error sink"), "{page}");
    }
    let command = failed["command"].as_str().unwrap().strip_prefix("poolbench ").unwrap();
    let again = sandbox.run(&format!("{command} --json")).exits(0).json();
    assert_eq!(list(&again["checks"]), std::slice::from_ref(failed));
}

#[test]
fn poolbench_s_manager_earns_a_pool_no_pass() {
    let ran = Sandbox::new().run("check open-transaction --pools sqlx").exits(3);
    let shown = ran.shown();
    assert!(shown.contains("on a simulated database, sqlx passed 0 and failed 0"), "{shown}");
    assert!(shown.contains("untested for sqlx") && !shown.contains("bagpool"), "{shown}");
}

#[test]
fn a_check_that_cannot_run_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("check shrink").exits(2).says("`shrinks`");
    sandbox.run("check session-settings").exits(2).says("--url");
    assert!(!sandbox.path("results").exists());
}
