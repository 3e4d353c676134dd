//! The processes of one trial, which start together and are watched together.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use poolbench_spec::{Answer, GO, Status, TrialMessage, TrialRequest};

use super::child::{Child, Event};
use super::{RunError, Runners};

/// How soon Ctrl-C is noticed.
const POLL: Duration = Duration::from_millis(50);
/// For processes that have been asked to exit, before they are killed.
const TIME_TO_STOP: Duration = Duration::from_millis(250);

/// What ends a trial before all its instances have answered.
pub(super) enum Halt {
    Answered(Box<Answer>),
    Failed(RunError),
}

impl From<RunError> for Halt {
    fn from(error: RunError) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Fleet<'a> {
    children: Vec<Child>,
    events: Receiver<(u32, Event)>,
    interrupted: &'a AtomicBool,
}

impl<'a> Fleet<'a> {
    pub fn launch(
        runners: &Runners,
        mut request: TrialRequest,
        interrupted: &'a AtomicBool,
    ) -> Result<Self, RunError> {
        let (sender, events) = crossbeam_channel::unbounded();
        let pool = request.entrant.pool.clone();
        request.entrant.pool = runners.name_in_host(&pool).into();
        let mut children = Vec::new();
        for instance in 0..request.scenario.load.instances {
            let command = runners.trial_command(&pool, instance);
            let what = format!("`{}`", command.get_program().display());
            let child = Child::spawn(command, instance, sender.clone());
            let child = child.map_err(|cause| RunError::Start { what, cause })?;
            request.instance = instance;
            child.send(serde_json::to_string(&request).expect("a request is plain data"));
            children.push(child);
        }
        Ok(Self { children, events, interrupted })
    }

    /// Waits until every pool is built and filled, and then starts them all.
    pub fn start(&mut self, patience: Duration) -> Result<(), Halt> {
        let gives_up = Instant::now() + patience;
        for _ in 0..self.children.len() {
            match self.next_event(gives_up)? {
                Some((_, Event::Said(TrialMessage::Ready))) => {}
                Some((instance, event)) => return Err(self.halt(instance, event)),
                None => return Err(hung(format!("the pool was not ready after {patience:.0?}"))),
            }
        }
        self.children.iter().for_each(|child| child.send(GO.into()));
        Ok(())
    }

    /// The instances' answers, merged.
    pub fn answer(&mut self, patience: Duration) -> Result<Answer, Halt> {
        let gives_up = Instant::now() + patience;
        let mut answers: Vec<Option<Answer>> = vec![None; self.children.len()];
        while answers.iter().any(Option::is_none) {
            match self.next_event(gives_up)? {
                Some((instance, _)) if answers[instance as usize].is_some() => {}
                Some((instance, Event::Said(TrialMessage::Answer(answer))))
                    if answer.measurement.as_ref().is_some_and(|found| found.is_whole()) =>
                {
                    answers[instance as usize] = Some(*answer);
                }
                Some((instance, event)) => return Err(self.halt(instance, event)),
                None => {
                    return Err(hung(format!("no answer after {patience:.0?}, so it was killed")));
                }
            }
        }
        self.children.iter().for_each(Child::let_exit);
        Ok(answers.into_iter().flatten().reduce(merge).expect("at least one instance"))
    }

    pub fn sleep_until(&self, time: Instant) -> Result<(), RunError> {
        while let Some(left) = time.checked_duration_since(Instant::now()) {
            self.check_interrupt()?;
            std::thread::sleep(left.min(POLL));
        }
        Ok(())
    }

    fn check_interrupt(&self) -> Result<(), RunError> {
        if self.interrupted.load(Ordering::Relaxed) { Err(RunError::Interrupted) } else { Ok(()) }
    }

    fn next_event(&self, gives_up: Instant) -> Result<Option<(u32, Event)>, RunError> {
        while Instant::now() < gives_up {
            self.check_interrupt()?;
            if let Ok(event) = self.events.recv_timeout(POLL) {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    fn halt(&mut self, instance: u32, event: Event) -> Halt {
        let crashed = |reason| Answer::failed(Status::Crashed, reason);
        let mut answer = match event {
            Event::Said(TrialMessage::Answer(answer)) if answer.status != Status::Ok => {
                Answer { measurement: None, ..*answer }
            }
            Event::Said(_) => {
                crashed("the runner broke the protocol, or sent no whole measurement".into())
            }
            Event::Garbled(error) => {
                crashed(format!("the runner's answer is not understood: {error}"))
            }
            Event::Closed => crashed(self.children[instance as usize].describe_exit()),
        };
        if self.children.len() > 1 && answer.status != Status::Unsupported {
            answer.reason = answer.reason.map(|reason| format!("instance {instance}: {reason}"));
        }
        Halt::Answered(answer.into())
    }
}

impl Drop for Fleet<'_> {
    fn drop(&mut self) {
        self.children.iter_mut().for_each(Child::close_input);
        let gives_up = Instant::now() + TIME_TO_STOP;
        self.children.iter().for_each(|child| child.let_exit_until(gives_up));
    }
}

fn hung(reason: String) -> Halt {
    Halt::Answered(Answer::failed(Status::Hung, reason).into())
}

fn merge(mut all: Answer, other: Answer) -> Answer {
    if other.status > all.status {
        (all.status, all.reason) = (other.status, other.reason);
    }
    if let (Some(all), Some(other)) = (&mut all.measurement, &other.measurement) {
        all.merge(other);
    }
    all
}
