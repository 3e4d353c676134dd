//! The trial's side of the runner protocol.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use poolbench_spec::{Answer, BackendKind, GO, PROTOCOL, Status, TrialMessage, TrialRequest};

use crate::{BuildError, Contestant};

/// Less than the parent waits before it kills.
const TIME_FOR_CANCEL_REQUESTS: Duration = Duration::from_millis(200);

pub(crate) struct Parent {
    lines: Receiver<String>,
}

impl Parent {
    /// The end of standard input means that the parent is gone, also at the far end of ssh.
    fn listen() -> Self {
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)).ok();
            exit(3);
        });
        Self { lines }
    }

    pub fn wait_for_go(&self) {
        say(&TrialMessage::Ready);
        self.lines.iter().find(|line| line.trim() == GO);
    }
}

fn exit(status: i32) -> ! {
    bagpool_cancel::finish_before_exit(TIME_FOR_CANCEL_REQUESTS);
    std::process::exit(status)
}

fn say(message: &TrialMessage) {
    let line = serde_json::to_string(message).expect("a message is plain data");
    if writeln!(io::stdout(), "{line}").is_err() {
        exit(3);
    }
}

/// Reads one request from standard input, runs it, answers, and ends the process.
pub fn serve_trial(contestants: &[Contestant]) -> ! {
    // tokio would swallow a task's panic, and the trial would look merely slow.
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.payload_as_str().unwrap_or("no message");
        say(&TrialMessage::Answer(
            Answer::failed(Status::Crashed, format!("panicked: {cause}")).into(),
        ));
        exit(101);
    }));
    let answer = answer(contestants, &Parent::listen());
    let answer = answer.unwrap_or_else(|error| Answer::failed(Status::Crashed, error.to_string()));
    say(&TrialMessage::Answer(answer.into()));
    exit(0)
}

fn answer(contestants: &[Contestant], parent: &Parent) -> Result<Answer, BuildError> {
    let mut request: TrialRequest = serde_json::from_str(&parent.lines.recv()?).map_err(|error| {
        format!("the trial's request, from another version of poolbench perhaps, is not understood: {error}")
    })?;
    if request.protocol != PROTOCOL {
        return Err(
            format!("this runner speaks protocol {PROTOCOL}, not {}", request.protocol).into()
        );
    }
    let name = &request.entrant.pool;
    let contestant = contestants.iter().find(|contestant| &contestant.info.name == name);
    let contestant = contestant.ok_or_else(|| format!("this runner has no pool `{name}`"))?;
    for (key, value) in contestant.presets.clone() {
        request.entrant.native.entry(key).or_insert(value);
    }
    match (request.scenario.backend.kind, contestant.on_null) {
        (BackendKind::Null, Some(on_null)) => on_null(&request, parent),
        (BackendKind::Null, None)
        | (BackendKind::Sim | BackendKind::Postgres | BackendKind::Mysql, _) => {
            (contestant.on_database)(&request, parent)
        }
    }
}
