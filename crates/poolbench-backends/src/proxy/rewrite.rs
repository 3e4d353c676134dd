//! Faults that make statements fail, on PostgreSQL.
//!
//! The proxy has the server look for a prepared statement that does not exist, and gives the error
//! the fault's words. So the server itself aborts the transaction and skips what was pipelined.

use std::collections::HashMap;
use std::time::Instant;

use bytes::BufMut;
use poolbench_spec::BackendKind;

use super::refusal::postgres_error;
use crate::fault_schedule::Seat;
use crate::preflight::tokens::tokens;

/// Lets a scenario that may not write stand in for one that does.
const WRITE_MARK: &str = "/* write */";

struct Failure {
    missing_statement: &'static str,
    sqlstate: &'static str,
    message: &'static str,
    /// Drivers go by this, since the message is translated.
    routine: &'static str,
}

const READ_ONLY: Failure = Failure {
    missing_statement: "poolbench_fault_read_only",
    sqlstate: "25006",
    message: "cannot execute a write in a read-only transaction",
    routine: "PreventCommandIfReadOnly",
};
const STALE_PLAN: Failure = Failure {
    missing_statement: "poolbench_fault_stale_plan",
    sqlstate: "0A000",
    message: "cached plan must not change result type",
    routine: "RevalidateCachedQuery",
};

/// Cuts what follows the start-up packet into messages.
#[derive(Default)]
pub(super) struct Messages {
    unread: Vec<u8>,
}

impl Messages {
    /// The messages that `bytes` completes. `replace` is given each one's type and body.
    fn map(
        &mut self,
        bytes: &[u8],
        mut replace: impl FnMut(u8, &[u8]) -> Option<Vec<u8>>,
    ) -> Vec<u8> {
        self.unread.extend_from_slice(bytes);
        let (mut rest, mut out) = (&self.unread[..], Vec::new());
        while let Some((&[kind, a, b, c, d], _)) = rest.split_first_chunk()
            && let Some((whole, after)) =
                rest.split_at_checked(1 + u32::from_be_bytes([a, b, c, d]).max(4) as usize)
        {
            out.extend_from_slice(replace(kind, &whole[5..]).as_deref().unwrap_or(whole));
            rest = after;
        }
        self.unread.drain(..self.unread.len() - rest.len());
        out
    }

    pub fn rewrite_answers(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.map(bytes, |kind, body| {
            let text = (kind == b'E').then(|| String::from_utf8_lossy(body))?;
            let Failure { sqlstate, message, routine, .. } = [READ_ONLY, STALE_PLAN]
                .into_iter()
                .find(|it| text.contains(it.missing_statement))?;
            Some(postgres_error("ERROR", sqlstate, message, routine))
        })
    }
}

#[derive(Default)]
pub(super) struct Requests {
    messages: Messages,
    /// By name: when each was parsed, and whether it writes.
    statements: HashMap<Vec<u8>, (Instant, bool)>,
}

impl Requests {
    pub fn rewrite(&mut self, bytes: &[u8], seat: &Seat) -> Vec<u8> {
        let (now, statements) = (Instant::now(), &mut self.statements);
        self.messages.map(bytes, |kind, body| {
            let mut fields = body.splitn(3, |&byte| byte == 0);
            let (first, second) = (fields.next()?, fields.next()?);
            match kind {
                b'P' => drop(statements.insert(first.into(), (now, is_write(second)))),
                b'C' => drop(statements.remove(first.strip_prefix(b"S")?)),
                b'Q' if seat.is_read_only(now) && is_write(first) => {
                    let sql = format!("EXECUTE {}\0", READ_ONLY.missing_statement);
                    return Some(message(kind, sql.as_bytes()));
                }
                b'B' => {
                    let &(parsed, writes) = statements.get(second)?;
                    let stale = seat.schema_changed(parsed..now).then_some(STALE_PLAN);
                    let failure =
                        stale.or((writes && seat.is_read_only(now)).then_some(READ_ONLY))?;
                    let fields = [first, failure.missing_statement.as_bytes(), fields.next()?];
                    return Some(message(kind, &fields.join(&0)));
                }
                _ => {}
            }
            None
        })
    }
}

fn is_write(sql: &[u8]) -> bool {
    let sql = String::from_utf8_lossy(sql);
    let verb = || tokens(&sql, BackendKind::Postgres).into_iter().next();
    sql.contains(WRITE_MARK)
        || verb().is_some_and(|it| it.is(&["insert", "update", "delete", "merge"]))
}

pub(super) fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    let mut packet = vec![kind];
    packet.put_u32(4 + body.len() as u32);
    packet.put_slice(body);
    packet
}
