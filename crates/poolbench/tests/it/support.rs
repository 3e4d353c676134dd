//! Runs the binary in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const POOLBENCH: &str = env!("CARGO_BIN_EXE_poolbench");

/// An example's binary, which `cargo test` builds unless it is told to build one test alone.
pub fn example(name: &str) -> PathBuf {
    let path = Path::new(POOLBENCH).with_file_name("examples").join(name);
    assert!(path.exists(), "build the examples: run `cargo test` without --test");
    path
}

/// The URL or command of a server that `scripts/test` starts, such as `POSTGRES`.
pub fn server(name: &str) -> String {
    std::env::var(format!("POOLBENCH_TEST_{name}")).expect("run this through scripts/test")
}

pub struct Sandbox {
    dir: TempDir,
    program: PathBuf,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::running(POOLBENCH.into())
    }

    pub fn running(program: PathBuf) -> Self {
        Self { dir: TempDir::new().unwrap(), program }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split as a shell would. Its own `TMPDIR` keeps it from waiting for other tests.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(shlex::split(line).unwrap()).current_dir(&self.dir);
        command.env("TMPDIR", self.dir.path());
        for name in ["POOLBENCH_URL", "PGPASSWORD", "PGPASSFILE", "MYSQL_PWD"] {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    /// Runs one short round of `scenario`, and gives the whole `result.json`.
    pub fn measure(&self, scenario: &str, options: &str) -> Value {
        self.write("test.toml", scenario);
        fs::remove_dir_all(self.path("out")).ok();
        self.run(&format!("run test.toml --out out --set measure.rounds=1 {options}")).exits(0);
        self.result("out")
    }

    pub fn result(&self, dir: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{dir}/result.json"))).unwrap()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no `{words}` in: {}", self.stderr);
        self
    }

    /// Standard output on one line, however it was wrapped.
    pub fn shown(&self) -> String {
        self.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// The first row of this pool.
#[track_caller]
pub fn row<'a>(result: &'a Value, pool: &str) -> &'a Value {
    list(&result["rows"]).iter().find(|row| row["pool"] == pool).unwrap()
}

/// What this pool's first trial measured.
#[track_caller]
pub fn measurement<'a>(result: &'a Value, pool: &str) -> &'a Value {
    &list(&result["trials"]).iter().find(|trial| trial["pool"] == pool).unwrap()["measurement"]
}

/// Requests are counted as they start, and apart from that by how they end.
#[track_caller]
pub fn assert_all_accounted_for(result: &Value) {
    for trial in list(&result["trials"]).iter().filter(|trial| !trial["measurement"].is_null()) {
        let counts = &trial["measurement"]["counts"];
        let ends = ["completed", "timeouts", "errors", "cancelled", "dropped", "unfinished"];
        let ended: f64 = ends.iter().map(|end| number(&counts[end])).sum();
        assert_eq!(number(&counts["requests"]), ended, "{}: {counts}", trial["pool"]);
    }
}

#[track_caller]
pub fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let gives_up = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < gives_up, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The processes whose parent is `parent`, with their command lines.
pub fn children(parent: u32) -> Vec<(u32, String)> {
    let listing = Command::new("ps").args(["-Aww", "-o", "ppid=,pid=,args="]).output().unwrap();
    let listing = String::from_utf8_lossy(&listing.stdout);
    let child = |line: &str| {
        let mut words = line.split_whitespace();
        let is_child = words.next()?.parse() == Ok(parent);
        is_child.then_some((words.next()?.parse().ok()?, words.collect::<Vec<_>>().join(" ")))
    };
    listing.lines().filter_map(child).collect()
}

pub fn signal(process: u32, signal: rustix::process::Signal) {
    let process = rustix::process::Pid::from_raw(process as i32).unwrap();
    rustix::process::kill_process(process, signal).unwrap();
}
