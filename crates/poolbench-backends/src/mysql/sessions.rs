//! Ending this run's sessions, and no others, on MySQL.
//!
//! A session has no name that another can see without special rights. So each takes a named lock,
//! made of the trial's name and its own number, which anybody may ask about and which ends with it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Opts};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::driver::{DbResult, connect_to_the_end};

const NO_SUCH_THREAD: u16 = 1094;
const PAUSE: Duration = Duration::from_millis(10);

/// An expression that gives this session the name, and is 1 if it did.
pub(crate) fn take_name(name: &str) -> String {
    format!("GET_LOCK(CONCAT('{name} ', CONNECTION_ID()), 0)")
}

/// An expression that is 1 if the session with this number has the name, and else 0.
pub(crate) fn has_name(name: &str, id: &str) -> String {
    format!("IS_USED_LOCK(CONCAT('{name} ', {id})) <=> {id}")
}

pub(crate) struct Listed {
    pub id: u64,
    pub has_name: bool,
}

/// Kills the `chosen` sessions that have the name. Gives all the chosen ones that were still there.
pub(crate) async fn kill_listed(
    connection: &mut Conn,
    name: &str,
    chosen: impl Fn(&Listed) -> bool,
) -> DbResult<HashSet<u64>> {
    let sql = format!("SELECT id, {} FROM information_schema.processlist", has_name(name, "id"));
    let mut listed = connection.query_map(sql, |(id, has_name)| Listed { id, has_name }).await?;
    listed.retain(chosen);
    for Listed { id, .. } in listed.iter().filter(|session| session.has_name) {
        match connection.query_drop(format!("KILL CONNECTION {id}")).await {
            Err(Error::Server(error)) if error.code == NO_SUCH_THREAD => {}
            killed => killed?,
        }
    }
    Ok(listed.into_iter().map(|session| session.id).collect())
}

type Closed = (u32, OwnedSemaphorePermit);

/// Keeps a trial to its `max_sessions`: a closed session counts until it has been seen to be gone.
pub(super) struct SessionLimit {
    free: Arc<Semaphore>,
    name: String,
    closed: OnceLock<mpsc::UnboundedSender<Closed>>,
}

impl SessionLimit {
    pub fn new(max_sessions: u32, name: &str) -> Self {
        // One is for the connection that kills.
        let free = Semaphore::new(max_sessions.saturating_sub(1).max(1) as usize).into();
        Self { free, name: name.into(), closed: OnceLock::new() }
    }

    pub async fn connect(&self, options: Opts) -> Result<(Conn, KillOnDrop), Error> {
        let closed = self.closed.get_or_init(|| {
            let (sender, receiver) = mpsc::unbounded_channel();
            tokio::spawn(kill_closed(receiver, options.clone(), self.name.clone()));
            sender
        });
        let permit = self.free.clone().acquire_owned().await.ok();
        let closed = closed.clone();
        connect_to_the_end(async move {
            let connection = Conn::new(options).await?;
            let session = permit.map(|permit| (connection.id(), permit));
            Ok((connection, KillOnDrop { session, closed }))
        })
        .await
    }
}

pub(super) struct KillOnDrop {
    session: Option<Closed>,
    closed: mpsc::UnboundedSender<Closed>,
}

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        self.session.take().and_then(|session| self.closed.send(session).ok());
    }
}

async fn kill_closed(mut receiver: mpsc::UnboundedReceiver<Closed>, options: Opts, name: String) {
    let mut connection = None;
    while let Some(first) = receiver.recv().await {
        let mut closed = HashMap::from([first]);
        while !closed.is_empty() {
            // Most end by themselves meanwhile.
            tokio::time::sleep(PAUSE).await;
            closed.extend(std::iter::from_fn(|| receiver.try_recv().ok()));
            if connection.is_none() {
                connection = Conn::new(options.clone()).await.ok();
            }
            let Some(open) = &mut connection else { continue };
            // A client is told only the low 32 bits of its number.
            match kill_listed(open, &name, |it| closed.contains_key(&(it.id as u32))).await {
                Ok(left) => closed.retain(|&id, _| left.iter().any(|&it| it as u32 == id)),
                Err(_) => connection = None,
            }
        }
    }
}
