//! A dump of the whole server is the same before and after a run.

use std::process::Stdio;

use rustix::process::Signal;

use crate::own_server::{Client, OwnServer};
use crate::support::{Ran, Sandbox, eventually, list, number, row, signal};

const BRIEF: &str = "--pools deadpool --quick --set measure.rounds=1";
const SHORT: &str = "--set measure.duration=100ms";

fn with_users_table(kind: &str) -> (OwnServer, Client) {
    let server = OwnServer::start(kind);
    let mut client = Client::connect(&server.url);
    client.run("CREATE TABLE users (name text)");
    client.run("INSERT INTO users VALUES ('mine')");
    (server, client)
}

fn no_built_in_writes_without_the_flag(kind: &str) {
    let ((server, _), sandbox) = (with_users_table(kind), Sandbox::new());
    let before = server.dump();
    let options = format!("--url '{}' {BRIEF}", server.url);
    let listed = sandbox.run("list --json").json();
    let of_other_kind = if server.is_mysql() { "postgres" } else { "mysql" };
    for name in list(&listed["scenarios"]).iter().map(|it| it["name"].as_str().unwrap()) {
        if name.starts_with(of_other_kind) {
            continue;
        }
        let small = "--set fault=[] --set load.clients=4 --set pool.max_size=4";
        let ran =
            sandbox.run(&format!("run {name} --set backend.kind={kind} {options} {SHORT} {small}"));
        match name {
            "postgres-tpcb" => ran.exits(2).says("accounts, branches, history, tellers"),
            // Its query is only a label for the simulated database.
            "quickstart" | "sizing" => ran.exits(2).says("failed"),
            _ => ran.exits(0).says("Nothing is written."),
        };
    }
    for verb in
        [format!("sweep --sizes 1,2 {SHORT}"), format!("reproduce no-pool {SHORT}"), "check".into()]
    {
        sandbox.run(&format!("{verb} {options}")).says("Nothing is written.").says("Saved in");
    }
    assert!(before == server.dump(), "the server was changed");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nothing_is_written_to_postgres_without_the_flag() {
    no_built_in_writes_without_the_flag("postgres");
}

#[test]
#[ignore = "needs MariaDB"]
fn nothing_is_written_to_mysql_without_the_flag() {
    no_built_in_writes_without_the_flag("mysql");
}

#[test]
#[ignore = "needs PostgreSQL, PgBouncer and MariaDB"]
fn the_first_commands_work_for_a_role_that_can_only_read() {
    let sandbox = Sandbox::new();
    let plain = "--set request.0.steps.0.prepare=plain";
    for (server, scenario, more) in [
        ("POSTGRES_LIMITED", "postgres-select", ""),
        ("MYSQL_LIMITED", "mysql-select", ""),
        ("PGBOUNCER", "postgres-select", plain),
    ] {
        let url = crate::support::server(server);
        let options = format!("--url '{url}' {BRIEF} {SHORT} {more}");
        let summary = sandbox.run(&format!("run {scenario} {options} --json")).exits(0).json();
        let row = row(&summary, "deadpool");
        assert!(number(&row["completed"]) > 0.0 && row["errors"] == 0, "{row}");
        sandbox.run(&format!("sweep --sizes 1,2 {options}")).says("Saved in");
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn a_scratch_schema_hides_no_table_and_is_dropped_however_the_run_ends() {
    let own = "backend = { kind = 'mysql', setup = ['CREATE TABLE {scratch}.users (name text)'] }\n\
               request = [{ steps = [{ query = \"INSERT INTO {scratch}.users VALUES ('new')\" }] }]";
    for (kind, scenario) in [("postgres", "postgres-tpcb"), ("mysql", "own.toml")] {
        let ((server, mut client), sandbox) = (with_users_table(kind), Sandbox::new());
        sandbox.write("own.toml", own);
        let before = server.dump();
        let line = format!("run {scenario} --url '{}' --allow-writes {BRIEF}", server.url);
        let ran = sandbox.run(&format!("{line} --json")).exits(0).says("drops it at the end");
        assert!(number(&row(&ran.json(), "deadpool")["completed"]) > 0.0);
        assert!(before == server.dump(), "the run left something");

        let faulty = "--set \"request=[{ steps = [{ query = 'SELECT absent' }] }]\"";
        sandbox.run(&format!("{line} {faulty}")).exits(2).says("absent");
        assert!(before == server.dump(), "a refused run left something");

        let mut command = sandbox.command(&format!("{line} --set measure.duration=20s"));
        let run = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let made = "SELECT table_name FROM information_schema.tables WHERE table_schema LIKE 'poolbench_%'";
        eventually(|| client.run(made).pop());
        assert_eq!(client.run("SELECT name FROM users"), ["mine"]);
        signal(run.id(), Signal::INT);
        Ran::from(run.wait_with_output().unwrap()).exits(130);
        assert!(before == server.dump(), "an interrupted run left something");
    }
}

#[test]
fn bad_options_are_refused_before_the_server_is_touched() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    // Connecting would be exit status 3.
    let url = format!("--url 'postgres://me@/db?host={}'", sandbox.path("absent").display());
    sandbox.run(&format!("run postgres-tpcb {url}")).exits(2).says("--allow-writes");
    sandbox.run(&format!("sweep postgres-tpcb {url}")).exits(2).says("--allow-writes");
    for out in ["file/inside", "/proc/absent/inside"] {
        let line = format!("run postgres-tpcb {url} --allow-writes --out {out}");
        sandbox.run(&line).exits(2).says("give --out another folder");
    }
}
