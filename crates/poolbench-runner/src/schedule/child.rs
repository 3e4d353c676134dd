//! One process of a trial, which cannot outlive this handle.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use parking_lot::Mutex;
use poolbench_spec::TrialMessage;
use rustix::process::{Pid, Signal, kill_process_group};

const STDERR_LINES_KEPT: usize = 6;
/// For a process that has said its last: time to close its connections, or to report its death.
const TIME_TO_EXIT: Duration = Duration::from_secs(1);

pub(super) enum Event {
    Said(TrialMessage),
    Garbled(serde_json::Error),
    Closed,
}

pub(super) struct Child {
    process: process::Child,
    input: Option<Sender<String>>,
    stderr: Arc<Mutex<VecDeque<String>>>,
    stderr_reader: thread::JoinHandle<()>,
}

impl Child {
    pub fn spawn(
        mut command: Command,
        instance: u32,
        events: Sender<(u32, Event)>,
    ) -> io::Result<Self> {
        // In its own group, Ctrl-C reaches only the parent, and a kill reaches its children too.
        command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process = command.spawn()?;
        let mut stdin = process.stdin.take().expect("piped");
        let stdout = BufReader::new(process.stdout.take().expect("piped"));
        let errors = BufReader::new(process.stderr.take().expect("piped"));

        // On a thread, since a process that never reads would block the watchdog.
        let (input, lines) = crossbeam_channel::unbounded::<String>();
        thread::spawn(move || lines.iter().try_for_each(|line| writeln!(stdin, "{line}")));
        thread::spawn(move || {
            let heard = stdout.lines().map_while(Result::ok).filter_map(|line| hear(&line));
            heard.chain([Event::Closed]).all(|event| events.send((instance, event)).is_ok())
        });
        let stderr = Arc::new(Mutex::new(VecDeque::new()));
        let kept = stderr.clone();
        let stderr_reader = thread::spawn(move || {
            for line in errors.split(b'\n').map_while(Result::ok) {
                let mut kept = kept.lock();
                kept.push_back(String::from_utf8_lossy(&line).into_owned());
                if kept.len() > STDERR_LINES_KEPT {
                    kept.pop_front();
                }
            }
        });
        Ok(Self { process, input: Some(input), stderr, stderr_reader })
    }

    /// If the process is gone, its closed output says so.
    pub fn send(&self, line: String) {
        self.input.as_ref().and_then(|input| input.send(line).ok());
    }

    /// This asks the process to exit, also at the far end of a launcher, where no kill reaches.
    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Waits a little for the process to end by itself.
    pub fn let_exit(&self) {
        self.let_exit_until(Instant::now() + TIME_TO_EXIT);
    }

    pub fn let_exit_until(&self, gives_up: Instant) {
        while !self.stderr_reader.is_finished() && Instant::now() < gives_up {
            thread::sleep(Duration::from_micros(500));
        }
    }

    /// How it ended, and the last that it wrote to standard error.
    pub fn describe_exit(&mut self) -> String {
        self.let_exit();
        let ended = self.kill().map_or_else(|error| error.to_string(), |status| status.to_string());
        let stderr = Vec::from(self.stderr.lock().clone()).join(" ");
        format!("the process ended without an answer ({ended}) {stderr}").trim_end().into()
    }

    fn kill(&mut self) -> io::Result<process::ExitStatus> {
        // It fails only if the whole group has ended already.
        kill_process_group(Pid::from_child(&self.process), Signal::KILL).ok();
        self.process.wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill().ok();
    }
}

/// Launchers and libraries print lines of their own, which are passed over.
fn hear(line: &str) -> Option<Event> {
    match serde_json::from_str(line) {
        Ok(message) => Some(Event::Said(message)),
        Err(error) if line.contains("\"answer\"") => Some(Event::Garbled(error)),
        Err(_) => None,
    }
}
