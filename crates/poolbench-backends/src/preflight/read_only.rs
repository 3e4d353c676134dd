//! Finds SQL that writes although the session is read-only: by turning that mode off, or in a way
//! that the mode does not stop. Trying a query cannot find it all, since a write may depend on the
//! values drawn, and some are not undone by a rollback. This guards against mistakes, not attacks.

use std::collections::{BTreeSet, HashSet};

use poolbench_spec::BackendKind;

use super::probe::Probe;
use super::tokens::{Token, tokens};
use crate::driver::DbResult;

pub(super) const LEAVES_READ_ONLY: &str = "can turn read-only mode off";
const CHANGES_SERVER: &str = "changes the server, even in read-only mode";
const WRITES_FILE: &str = "writes a file on the server";

const READ_ONLY_SETTINGS: [&str; 3] =
    ["default_transaction_read_only", "transaction_read_only", "tx_read_only"];

/// Statements that a read-only session may run, and that change the server.
const MAINTENANCE: [&str; 14] = [
    "alter",
    "analyse",
    "checkpoint",
    "cluster",
    "flush",
    "install",
    "kill",
    "optimize",
    "purge",
    "reindex",
    "repair",
    "shutdown",
    "uninstall",
    "vacuum",
];

/// PostgreSQL's functions of that kind. A name that ends in `*` stands for all that begin so.
const WRITING_FUNCTIONS: [&str; 26] = [
    "brin_desummarize_range",
    "brin_summarize_*",
    "dblink_exec",
    "gin_clean_pending_list",
    "lo_creat",
    "lo_create",
    "lo_export",
    "lo_from_bytea",
    "lo_import",
    "lo_put",
    "lo_truncate",
    "lo_truncate64",
    "lo_unlink",
    "lowrite",
    "pg_copy_logical_*",
    "pg_copy_physical_*",
    "pg_create_*",
    "pg_drop_replication_slot",
    "pg_file_write",
    "pg_import_system_collations",
    "pg_logical_emit_message",
    "pg_logical_slot_get_*",
    "pg_replication_slot_advance",
    "pg_stat_reset*",
    "pg_stat_statements_reset",
    "pg_switch_wal",
];

/// Why `sql` needs `--allow-writes`, if it or a routine or view that it uses does. `values` are
/// the texts that its parameters can have.
pub(super) async fn reason_to_refuse(
    probe: &mut impl Probe,
    kind: BackendKind,
    sql: &str,
    values: &[&str],
) -> DbResult<Option<String>> {
    let names_setting = values.iter().any(|value| is_read_only_setting(value));
    let mut scan = Scan { kind, names_setting, routines: BTreeSet::new(), views: BTreeSet::new() };
    if let Some(reason) = scan.code(sql, false) {
        return Ok(Some(reason));
    }
    let mut seen = HashSet::new();
    while !scan.routines.is_empty() || !scan.views.is_empty() {
        let [routines, views] = [&mut scan.routines, &mut scan.views].map(take_as_sql_list);
        for source in probe.definitions(&routines, &views).await? {
            if seen.insert(source.clone())
                && let Some(reason) = scan.code(&source, true)
            {
                return Ok(Some(format!("uses a routine or view that {reason}")));
            }
        }
    }
    Ok(None)
}

/// MySQL's catalogue holds no letter beyond 16 bits, and refuses to compare with one.
fn take_as_sql_list(names: &mut BTreeSet<String>) -> String {
    let is_plain = |letter: char| letter.len_utf16() == 1 && !"'\\\0".contains(letter);
    let names = std::mem::take(names).into_iter().filter(|name| name.chars().all(is_plain));
    format!("'{}'", Vec::from_iter(names).join("', '"))
}

struct Scan {
    kind: BackendKind,
    /// Whether a value or a string names a read-only setting, and so may reach `set_config`.
    names_setting: bool,
    /// Names that are still to be looked up.
    routines: BTreeSet<String>,
    views: BTreeSet<String>,
}

impl Scan {
    /// In a `body`, a statement can also follow a word such as `THEN`.
    fn code(&mut self, sql: &str, body: bool) -> Option<String> {
        let all = tokens(sql, self.kind);
        let body = body
            || matches!(&all[..], [begin, not, ..] if begin.is(&["begin"]) && not.is(&["not"]));
        for (at, token) in all.iter().enumerate() {
            let (before, after) = (all[..at].last(), &all[at + 1..]);
            let follows = |words: &[&str]| before.is_some_and(|it| it.is(words));
            let starts = at == 0
                || follows(&[";"])
                || body && follows(&["then", "else", "loop", "begin", "do", "atomic", "repeat"]);
            if starts && let Some(reason) = self.statement(until_semicolon(&all[at..])) {
                return Some(reason);
            }
            let reason = match token {
                Token::Word(name)
                    if follows(&["call"]) || after.first().is_some_and(|it| it.is(&["("])) =>
                {
                    self.call(name, after)
                }
                Token::Word(word)
                    if follows(&["into"]) && ["outfile", "dumpfile"].contains(&&**word) =>
                {
                    after.first().and_then(Token::text).map(|_| WRITES_FILE.into())
                }
                Token::Word(name) if follows(&["from", "join", "table", ",", "."]) => {
                    self.views.insert(name.clone());
                    None
                }
                Token::Text(text) if !follows(&["("]) || !is_current_setting(&all[..at - 1]) => {
                    self.names_setting |= is_read_only_setting(text);
                    None
                }
                Token::Word(_) | Token::Text(_) | Token::Sign(_) => None,
            };
            if reason.is_some() {
                return reason;
            }
        }
        None
    }

    fn statement(&mut self, statement: &[Token]) -> Option<String> {
        let (first, rest) = (statement.first()?.word()?, &statement[1..]);
        let has = |words: &[&str]| rest.iter().any(|token| token.is(words));
        let next_is = |words: &[&str]| rest.first().is_some_and(|token| token.is(words));
        let has_pair = |one: &[&str], other: &[&str]| {
            statement.windows(2).any(|pair| pair[0].is(one) && pair[1].is(other))
        };
        // In a routine it may be a variable or a column of that name.
        let is_name = rest.first().is_some_and(|next| {
            matches!(next, Token::Sign(sign) if sign != "(") || next.is(&["end", "else", "when"])
        });
        let is_mysql = self.kind == BackendKind::Mysql;
        let reason = match first {
            // Their strings are run.
            "do" | "execute" | "create" => return self.strings(rest),
            "prepare" if is_mysql => return self.strings(rest),
            "begin" | "start" | "set" if has_pair(&["read"], &["write"]) => LEAVES_READ_ONLY,
            "set" | "reset" if turns_setting_off(statement) => LEAVES_READ_ONLY,
            "update"
                if has(&["pg_settings"])
                    && rest.iter().filter_map(Token::text).any(is_read_only_setting) =>
            {
                LEAVES_READ_ONLY
            }
            "set"
                if is_mysql
                    && (has_pair(&["set", ","], &SERVER_WIDE) || next_is(&["password"])) =>
            {
                CHANGES_SERVER
            }
            "copy" if has(&["to"]) && !has_pair(&["to"], &["stdout"]) => WRITES_FILE,
            _ if is_name => return None,
            // MariaDB's ANALYZE SELECT only explains a query.
            "analyze" if !is_mysql || has(&["table", "tables"]) => CHANGES_SERVER,
            "prepare" if next_is(&["transaction"]) => CHANGES_SERVER,
            "reset" if is_mysql => CHANGES_SERVER,
            "start" | "stop" | "change" if next_is(&REPLICATION) => CHANGES_SERVER,
            _ if MAINTENANCE.contains(&first) => CHANGES_SERVER,
            _ => return None,
        };
        Some(reason.into())
    }

    fn strings(&mut self, tokens: &[Token]) -> Option<String> {
        tokens.iter().filter_map(Token::text).find_map(|text| self.code(text, true))
    }

    fn call(&mut self, name: &str, arguments: &[Token]) -> Option<String> {
        self.routines.insert(name.into());
        if self.kind == BackendKind::Mysql {
            return None;
        }
        if is_writing_function(name) {
            return Some(format!("calls {name}, which writes even in read-only mode"));
        }
        let turns_off = name == "set_config"
            && match arguments {
                [_, Token::Text(setting), _, value, ..] => {
                    is_read_only_setting(setting) && !is_on(value)
                }
                _ => self.names_setting,
            };
        turns_off.then(|| LEAVES_READ_ONLY.into())
    }
}

const SERVER_WIDE: [&str; 6] =
    ["global", "persist", "persist_only", "@@global", "@@persist", "@@persist_only"];
const REPLICATION: [&str; 6] =
    ["master", "slave", "replica", "replication", "group_replication", "all"];

fn until_semicolon(tokens: &[Token]) -> &[Token] {
    tokens.split(|token| token.is(&[";"])).next().unwrap_or_default()
}

fn is_current_setting(tokens: &[Token]) -> bool {
    tokens.last().is_some_and(|token| token.is(&["current_setting"]))
}

fn is_read_only_setting(name: &str) -> bool {
    READ_ONLY_SETTINGS.contains(&name.trim_start_matches('@').to_lowercase().as_str())
}

fn is_on(value: &Token) -> bool {
    let on = ["on", "true", "1"];
    value.is(&on) || value.text().is_some_and(|text| on.contains(&text))
}

/// In a `SET` or a `RESET`, where a setting that is only read has no value after it.
fn turns_setting_off(statement: &[Token]) -> bool {
    (0..statement.len()).filter(|&at| statement[at].word().is_some_and(is_read_only_setting)).any(
        |at| match &statement[at + 1..] {
            [assigns, value, ..] if assigns.is(&["=", ":=", "to"]) => !is_on(value),
            _ => statement[0].is(&["reset"]),
        },
    )
}

fn is_writing_function(word: &str) -> bool {
    WRITING_FUNCTIONS
        .iter()
        .any(|name| name.strip_suffix('*').map_or(*name == word, |start| word.starts_with(start)))
}
