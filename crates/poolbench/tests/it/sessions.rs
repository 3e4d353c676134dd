//! What an outside observer sees of a run's sessions, while it lasts and after it.

use std::process::{Child, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::process::Signal;

use crate::own_server::{Client, OwnServer};
use crate::support::{Ran, Sandbox, children, eventually, list, signal};

const BYSTANDER: &str = "/* bystander */";

/// A server, its observer, and somebody else's long query under the same role.
struct Observed {
    observer: Client,
    bystander: JoinHandle<Result<Vec<String>, String>>,
    /// Where poolbench and the bystander connect.
    url: String,
    behind_pooler: bool,
    sandbox: Sandbox,
    server: OwnServer,
}

impl Observed {
    fn new(kind: &str) -> Self {
        let server = OwnServer::start(kind);
        let behind_pooler = kind == "pgbouncer";
        let url = if behind_pooler { server.url_of("PGBOUNCER") } else { server.url.clone() };
        let (sleep, slow) = match kind {
            "mysql" => ("sleep", "SELECT sleep(?)"),
            _ => ("pg_sleep", "SELECT pg_sleep($1)"),
        };
        let prepare = if behind_pooler { "plain" } else { "cached" };
        let sandbox = Sandbox::new();
        let slow = format!(
            "[{{ steps = [{{ query = '{slow}', params = [{{ list = [0.0, 0.0, 0.0, 0.0, 25.0] }}], \
             prepare = '{prepare}' }}] }}]"
        );
        let backend = if server.is_mysql() { "mysql" } else { "postgres" };
        sandbox.write("request", &slow);
        sandbox.write(
            "slow.toml",
            format!(
                "request = {slow}\nbackend.kind = '{backend}'\nload.clients = 8\n\
                 pool = {{ max_size = 4, acquire_timeout = '1s' }}\n\
                 measure = {{ rounds = 1, warmup = '0s', duration = '400ms', cooldown = '0s' }}"
            ),
        );
        let mut observer = Client::connect(&server.url);
        let mut client = Client::connect(&url);
        let sql = format!("{BYSTANDER} SELECT {sleep}(600)");
        let bystander = thread::spawn(move || client.try_run(&sql));
        eventually(|| {
            observer.other_sessions().iter().any(|it| it.contains(BYSTANDER)).then_some(())
        });
        Self { observer, bystander, url, behind_pooler, sandbox, server }
    }

    /// A pooler's idle connections are its own.
    fn sessions(&mut self) -> Vec<String> {
        let mut sessions = self.observer.other_sessions();
        sessions.retain(|sql| !(sql.contains(BYSTANDER) || self.behind_pooler && sql.is_empty()));
        sessions
    }

    fn start(&self, line: &str) -> Child {
        let flag = if self.behind_pooler { "--allow-writes" } else { "" };
        let mut command = self.sandbox.command(&format!("{line} --url '{}' {flag}", self.url));
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn await_statement(&mut self, part: &str, count: usize) {
        eventually(|| {
            let running = self.sessions().iter().filter(|sql| sql.contains(part)).count();
            (running >= count).then_some(())
        });
    }

    /// Gives the run, the number that it announced, and the most that were seen.
    #[track_caller]
    fn watch(&mut self, mut run: Child) -> (Ran, usize, usize) {
        let mut most = 0;
        while run.try_wait().unwrap().is_none() {
            most = most.max(self.sessions().len());
            thread::sleep(Duration::from_millis(3));
        }
        let ran = Ran::from(run.wait_with_output().unwrap());
        let announcements: Vec<&str> = ran.stderr.split("at most ").skip(1).collect();
        let [announcement] = announcements[..] else { panic!("{}", ran.stderr) };
        let announced = announcement.split(' ').next().unwrap().parse().unwrap();
        assert!(most <= announced, "saw {most}: {}", ran.stderr);

        for _ in 0..10 {
            if !self.sessions().is_empty() {
                thread::sleep(Duration::from_millis(100));
            }
        }
        assert_eq!(self.sessions(), [""; 0], "{}", ran.stderr);
        assert!(!self.bystander.is_finished(), "the bystander's query was ended");
        (ran, announced, most)
    }

    /// `least` shows that the observer was not blind.
    #[track_caller]
    fn keeps_its_promise(&mut self, line: &str, least: usize) -> usize {
        let (ran, announced, most) = self.watch(self.start(line));
        // So short a sweep may well find no peak.
        let errors = ran.stderr.replace("error: no size can be recommended", "");
        assert!(most >= least && !errors.contains("error:"), "saw {most}: {}", ran.stderr);
        announced
    }

    fn slow_requests(&self) -> String {
        format!("--set \"request={}\"", self.sandbox.read("request"))
    }

    fn leaves_nothing_however_it_ends(&mut self) {
        let line = "run slow.toml --pools deadpool --set measure.duration=20s";
        for sent in [Signal::INT, Signal::TERM, Signal::HUP] {
            let run = self.start(line);
            self.await_statement("sleep", 4);
            signal(run.id(), sent);
            self.watch(run).0.exits(130);
        }
        let run = self.start(line);
        self.await_statement("sleep", 4);
        signal(children(run.id())[0].0, Signal::KILL);
        self.watch(run).0.exits(3).says("crashed");

        let (sleep, tables) = match self.server.is_mysql() {
            true => ("sleep", "SHOW TABLES"),
            false => ("pg_sleep", "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"),
        };
        let flag = if self.behind_pooler { "" } else { "--allow-writes" };
        let setup = format!("CREATE TABLE late AS SELECT concat({sleep}(20)) AS slept");
        let run = self.start(&format!("{line} {flag} --set \"backend.setup=['{setup}']\""));
        self.await_statement("CREATE TABLE late", 1);
        signal(run.id(), Signal::TERM);
        self.watch(run).0.exits(130);
        assert_eq!(self.observer.run(tables), [""; 0]);
    }

    fn every_verb_keeps_its_promise(&mut self, pools: &str) {
        assert_eq!(self.keeps_its_promise(&format!("run slow.toml --pools {pools}"), 4), 5);
        let fleet = "run slow.toml --pools bag --set load.instances=2 --set measure.rounds=2";
        assert_eq!(self.keeps_its_promise(fleet, 8), 9);

        // These give up on statements, and replace the connections that run them.
        let deadline =
            "--set load.deadline=30ms --set pool.validate=always --set measure.duration=1s";
        self.keeps_its_promise(&format!("run slow.toml --pools {pools},none {deadline}"), 8);
        let tight = format!("run slow.toml --pools deadpool {deadline} --max-connections 6");
        assert_eq!(self.keeps_its_promise(&tight, 4), 6);

        let brief = "--set measure.duration=200ms --set measure.warmup=0s";
        let once_in_a_while = "--set 'request.1={ weight = 9 }' --seed 1";
        let sweep = format!("sweep slow.toml --sizes 2,4 --cores 32 {brief} {once_in_a_while}");
        assert_eq!(self.keeps_its_promise(&sweep, 4), 5);
        let sweep = format!("sweep --max-connections 7 --cores 32 --quick {brief} --out bounded");
        assert_eq!(self.keeps_its_promise(&format!("{sweep} --set measure.rounds=1"), 6), 7);
        let result = self.sandbox.result("bounded");
        let sizes =
            list(&result["points"]).iter().map(|it| it["scenario"]["pool"]["max_size"].as_u64());
        assert_eq!(sizes.max(), Some(Some(6)));

        let slow = self.slow_requests();
        self.keeps_its_promise(
            &format!("check outage-recovery dead-not-lent --pools bag,deadpool {slow}"),
            4,
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_never_has_more_sessions_than_were_announced() {
    let mut observed = Observed::new("postgres");
    observed.every_verb_keeps_its_promise(
        "deadpool-postgres,sqlx-postgres,bagpool-postgres,bb8-postgres,r2d2-postgres,deadpool",
    );
    // sqlx retires a connection in the middle of a statement, and cannot cancel that.
    let retiring = "--set load.deadline=30ms --set pool.max_lifetime=20ms";
    observed.keeps_its_promise(&format!("run slow.toml --pools sqlx-postgres {retiring}"), 4);
    let (slow, java) = (observed.slow_requests(), crate::java::runner());
    let brief =
        "--set measure.duration=2s --set fault.0.at=1s --set load.think=1ms --set load.clients=5";
    let line = format!(
        "reproduce database-down --quick --pools bag-blocking,deadpool,sqlx {brief} {slow}"
    );
    observed.keeps_its_promise(&line, 15);
    // With writes allowed, the JVM warms up on another query.
    observed.keeps_its_promise(&format!("run slow.toml {java} --pools hikari --allow-writes"), 4);
}

#[test]
#[ignore = "needs MariaDB"]
fn mysql_never_has_more_sessions_than_were_announced() {
    let mut observed = Observed::new("mysql");
    observed.every_verb_keeps_its_promise("bag,deadpool,r2d2");
    let slow = observed.slow_requests().replace("{ steps", "{ name = 'plain', steps");
    observed
        .keeps_its_promise(&format!("reproduce no-pool --quick {slow} --set load.only=plain"), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_session_outlives_a_run_on_postgres() {
    Observed::new("postgres").leaves_nothing_however_it_ends();
}

#[test]
#[ignore = "needs MariaDB"]
fn no_session_outlives_a_run_on_mysql() {
    Observed::new("mysql").leaves_nothing_however_it_ends();
}

#[test]
#[ignore = "needs PgBouncer"]
fn no_statement_outlives_a_run_behind_a_pooler() {
    let mut observed = Observed::new("pgbouncer");
    observed.keeps_its_promise("run slow.toml --pools sqlx-postgres,deadpool-postgres,r2d2", 4);
    observed.keeps_its_promise(
        "run slow.toml --pools none,bagpool-postgres --set load.deadline=30ms --set load.clients=2 \
         --set pool.max_size=2 --set measure.rounds=3",
        2,
    );
    observed.leaves_nothing_however_it_ends();
}

/// A pooler passes poolbench's `application_name` on to a client that has none.
#[test]
#[ignore = "needs PgBouncer"]
fn a_nameless_client_of_the_same_pooler_loses_no_query() {
    let (server, sandbox) = (OwnServer::start("pgbouncer"), Sandbox::new());
    let url = server.url_of("PGBOUNCER");
    let options = "--pools bag --quick --set request.0.steps.0.prepare=plain --set pool.max_size=4";
    thread::scope(|scope| {
        let run =
            scope.spawn(|| sandbox.run(&format!("run postgres-select --url '{url}' {options}")));
        let mut client = Client::connect(&url);
        while !run.is_finished() {
            client.run("SELECT pg_sleep(0.05)");
        }
        run.join().unwrap().exits(0);
    });
}
