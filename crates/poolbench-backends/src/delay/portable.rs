//! The alarm of systems that have no timerfd: a thread that waits.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::sync::Notify;

pub(super) struct Alarm {
    settings: mpsc::Sender<Instant>,
    bell: Arc<Notify>,
}

impl Alarm {
    pub(super) fn new() -> io::Result<Self> {
        let (settings, changes) = mpsc::channel::<Instant>();
        let alarm = Self { settings, bell: Arc::default() };
        let bell = alarm.bell.clone();
        thread::Builder::new().name("alarm".into()).spawn(move || {
            let mut wait = Duration::MAX;
            loop {
                wait = match changes.recv_timeout(wait) {
                    Ok(deadline) => deadline - Instant::now(),
                    Err(RecvTimeoutError::Timeout) => {
                        bell.notify_one();
                        Duration::MAX
                    }
                    Err(RecvTimeoutError::Disconnected) => return,
                };
            }
        })?;
        Ok(alarm)
    }

    /// Takes the place of any earlier setting.
    pub(super) fn set(&self, wait: Duration) {
        self.settings.send(Instant::now() + wait).expect("the thread lives as long as the alarm");
    }

    pub(super) async fn rung(&self) -> io::Result<()> {
        self.bell.notified().await;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn rings_at_the_latest_setting() {
        let (alarm, start) = (Alarm::new().unwrap(), Instant::now());
        alarm.set(Duration::from_secs(600));
        alarm.set(Duration::from_millis(5));
        tokio::time::timeout(Duration::from_secs(60), alarm.rung()).await.unwrap().unwrap();
        assert!(start.elapsed() >= Duration::from_millis(5));
    }
}
