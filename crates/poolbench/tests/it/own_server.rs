//! A server that one test has to itself, so that all its sessions and all its data can be watched.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use mysql::prelude::Queryable;
use postgres::{NoTls, SimpleQueryMessage};
use url::Url;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/db");

pub struct OwnServer {
    script: Child,
    variables: HashMap<String, String>,
    /// Of a superuser, and not through a pooler.
    pub url: String,
}

impl OwnServer {
    /// `postgres`, `pgbouncer` or `mysql`.
    pub fn start(kind: &str) -> Self {
        let mut command = Command::new(SCRIPT);
        command.args(["--only", kind, "sh", "-c", "env | grep ^POOLBENCH_TEST_; echo; cat"]);
        let mut script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(script.stdout.take().unwrap()).lines().map(Result::unwrap);
        let pair =
            |line: String| line.split_once('=').map(|(name, value)| (name.into(), value.into()));
        let variables: HashMap<String, String> = lines.map_while(pair).collect();
        let mut server = Self { script, variables, url: String::new() };
        server.url = server.url_of(if kind == "mysql" { "MYSQL" } else { "POSTGRES" });
        server
    }

    /// `POOLBENCH_TEST_<name>`, of this server.
    pub fn url_of(&self, name: &str) -> String {
        self.variables[&format!("POOLBENCH_TEST_{name}")].clone()
    }

    pub fn is_mysql(&self) -> bool {
        self.url.starts_with("mysql")
    }

    /// Every database, role and large object, with its data.
    pub fn dump(&self) -> String {
        let url = Url::parse(&self.url).unwrap();
        let mut command = Command::new(if self.is_mysql() { "mariadb-dump" } else { "pg_dumpall" });
        if self.is_mysql() {
            command.args(["--no-defaults", "--all-databases", "--routines", "--skip-dump-date"]);
            command.args(["-h127.0.0.1", "-upoolbench", &format!("-P{}", url.port().unwrap())]);
            // The server fills these by itself, some time after a table has changed.
            command.args(
                ["table", "index"].map(|it| format!("--ignore-table=mysql.innodb_{it}_stats")),
            );
        } else {
            command.args(["--dbname", &self.url]);
        }
        let output = command
            .envs(["MYSQL_PWD", "PGPASSWORD"].map(|name| (name, url.password().unwrap())))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8_lossy(&output.stdout);
        // pg_dump draws a key for these lines.
        text.lines().filter(|line| !line.contains("restrict ")).collect::<Vec<_>>().join("\n")
    }
}

impl Drop for OwnServer {
    fn drop(&mut self) {
        // This closes its input, which ends `cat`.
        self.script.wait().unwrap();
    }
}

pub enum Client {
    Postgres(Box<postgres::Client>),
    Mysql(mysql::Conn),
}

impl Client {
    pub fn connect(url: &str) -> Self {
        if url.starts_with("mysql") {
            Self::Mysql(mysql::Conn::new(&*format!("{url}?prefer_socket=false")).unwrap())
        } else {
            Self::Postgres(postgres::Client::connect(url, NoTls).unwrap().into())
        }
    }

    /// The first column of each row.
    pub fn try_run(&mut self, sql: &str) -> Result<Vec<String>, String> {
        let first = |message| match message {
            SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
            _ => None,
        };
        match self {
            Self::Postgres(client) => match client.simple_query(sql) {
                Ok(messages) => Ok(messages.into_iter().filter_map(first).collect()),
                Err(error) => Err(format!("{error:?}")),
            },
            Self::Mysql(connection) => connection.query(sql).map_err(|error| error.to_string()),
        }
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> Vec<String> {
        self.try_run(sql).unwrap()
    }

    /// The statement of each other client's session, which is empty if it is idle.
    pub fn other_sessions(&mut self) -> Vec<String> {
        self.run(match self {
            Self::Postgres(_) => {
                "SELECT CASE WHEN state = 'active' THEN query ELSE '' END FROM pg_stat_activity \
                 WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
            }
            Self::Mysql(_) => {
                "SELECT coalesce(info, '') FROM information_schema.processlist WHERE id <> connection_id()"
            }
        })
    }
}
