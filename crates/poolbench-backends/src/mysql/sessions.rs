//! Ending this run's sessions, and no others, on MySQL.
//!
//! A session has no name that another can see without special rights. So each takes a named lock,
//! made of the trial's name and its own number, which anybody may ask about and which ends with it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Opts};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::wire::Outcome;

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

/// Every session that this user can see.
pub(crate) async fn list(connection: &mut Conn, name: &str) -> Outcome<Vec<Listed>> {
    let sql = format!("SELECT id, {} FROM information_schema.processlist", has_name(name, "id"));
    Ok(connection.query_map(sql, |(id, has_name)| Listed { id, has_name }).await?)
}

pub(crate) async fn kill(connection: &mut Conn, id: u64) -> Outcome<()> {
    match connection.query_drop(format!("KILL CONNECTION {id}")).await {
        Err(Error::Server(error)) if error.code == NO_SUCH_THREAD => Ok(()),
        killed => Ok(killed?),
    }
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
        let connection = Conn::new(options).await?;
        let session = permit.map(|permit| (connection.id(), permit));
        Ok((connection, KillOnDrop { session, closed: closed.clone() }))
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
            if let Some(open) = &mut connection
                && kill_once(open, &name, &mut closed).await.is_err()
            {
                connection = None;
            }
        }
    }
}

/// Frees the permits of the sessions that are gone.
async fn kill_once(
    connection: &mut Conn,
    name: &str,
    closed: &mut HashMap<u32, OwnedSemaphorePermit>,
) -> Outcome<()> {
    let mut listed = list(connection, name).await?;
    // A client is told only the low 32 bits of its number.
    listed.retain(|session| closed.contains_key(&(session.id as u32)));
    closed.retain(|&id, _| listed.iter().any(|session| session.id as u32 == id));
    for session in listed.iter().filter(|session| session.has_name) {
        kill(connection, session.id).await?;
    }
    Ok(())
}
