//! Finds, from its words, SQL that writes although the session is read-only: by turning that mode
//! off, or in a way that the mode does not stop. Trying a query cannot find it all, since a write
//! may depend on the values drawn, and some are not undone by a rollback.
//!
//! Strings count as words too, since they can be run. This guards against mistakes, not attacks.

use std::collections::HashSet;

use poolbench_spec::BackendKind;

use super::probe::Probe;
use crate::sql::after_comments;
use crate::wire::Outcome;

const READ_ONLY_SETTINGS: [&str; 3] =
    ["default_transaction_read_only", "transaction_read_only", "tx_read_only"];

/// Statements that a read-only session may run, and that change the server.
const MAINTENANCE: [&str; 19] = [
    "alter",
    "analyse",
    "analyze",
    "backup",
    "change",
    "checkpoint",
    "cluster",
    "copy",
    "flush",
    "install",
    "kill",
    "optimize",
    "purge",
    "reindex",
    "repair",
    "shutdown",
    "stop",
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

/// Why `sql` needs `--allow-writes`, if it or a routine that it calls does. `values` are the
/// texts that its parameters can have.
pub(super) async fn reason_to_refuse(
    probe: &mut impl Probe,
    kind: BackendKind,
    sql: &str,
    values: &[&str],
) -> Outcome<Option<String>> {
    // MySQL runs what is in these comments.
    let sql = sql.replace("/*!", " ").replace("/*M!", " ");
    let statement = Words::of(after_comments(&sql));
    let mut names_setting = values.iter().any(|value| Words::of(value).names_read_only_setting());
    let reason = statement.as_statement(kind).or_else(|| statement.anywhere(kind, names_setting));
    if reason.is_some() {
        return Ok(reason);
    }
    names_setting |= statement.names_read_only_setting();

    let (mut seen, mut words) = (HashSet::new(), statement.0);
    loop {
        words.retain(|word| seen.insert(word.clone()));
        if words.is_empty() {
            return Ok(None);
        }
        let names = format!("'{}'", std::mem::take(&mut words).join("', '"));
        for source in probe.routines(&names).await? {
            for part in source.split(';').map(Words::of) {
                if let Some(reason) = part.anywhere(kind, names_setting) {
                    return Ok(Some(format!("calls a routine that {reason}")));
                }
                words.extend(part.0);
            }
        }
    }
}

/// In lower case, and without punctuation.
struct Words(Vec<String>);

impl Words {
    fn of(text: &str) -> Self {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        Self(words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect())
    }

    fn has(&self, any_of: &[&str]) -> bool {
        self.0.iter().any(|word| any_of.contains(&word.as_str()))
    }

    fn has_pair(&self, first: &[&str], second: &[&str]) -> bool {
        let is = |word: &String, any_of: &[&str]| any_of.contains(&word.as_str());
        self.0.windows(2).any(|pair| is(&pair[0], first) && is(&pair[1], second))
    }

    /// Other than to turn it on.
    fn names_read_only_setting(&self) -> bool {
        (0..self.0.len()).filter(|&at| READ_ONLY_SETTINGS.contains(&self.0[at].as_str())).any(
            |at| {
                let value = self.0[at + 1..].iter().find(|&word| word != "to");
                value.is_none_or(|value| !["on", "true"].contains(&value.as_str()))
            },
        )
    }

    /// What the first word of a statement tells.
    fn as_statement(&self, kind: BackendKind) -> Option<String> {
        // MySQL's comments begin with a version.
        let mut words = self.0.iter().map(|word| word.trim_start_matches(char::is_numeric));
        let first = words.find(|word| !word.is_empty())?;
        let is_mysql = kind == BackendKind::Mysql;
        if ["begin", "start", "set"].contains(&first) && self.has(&["read"]) && self.has(&["write"])
        {
            return Some(LEAVES_READ_ONLY.into());
        }
        let changes_server = match first {
            // MariaDB's ANALYZE SELECT only explains a query.
            "analyze" if is_mysql => self.has(&["table", "tables"]),
            "prepare" => words.next() == Some("transaction"),
            "reset" => is_mysql,
            "start" => !self.has(&["transaction"]),
            "set" => is_mysql && self.has(&["global", "persist", "persist_only", "password"]),
            _ => MAINTENANCE.contains(&first),
        };
        changes_server.then(|| "changes the server, even in read-only mode".into())
    }

    /// `setting_is_given` says that the name of a read-only setting may come from outside.
    fn anywhere(&self, kind: BackendKind, setting_is_given: bool) -> Option<String> {
        let sets_by_name =
            self.has(&["set_config"]) || self.has_pair(&["update"], &["pg_settings"]);
        let sets = sets_by_name || self.has(&["set", "reset"]);
        let begins = self.has_pair(&["start", "set", "session", "begin"], &["transaction"])
            || self.has_pair(&["session"], &["characteristics"]);
        if sets && self.names_read_only_setting()
            || sets_by_name && setting_is_given
            || begins && self.has_pair(&["read"], &["write"])
        {
            return Some(LEAVES_READ_ONLY.into());
        }
        if kind == BackendKind::Mysql {
            let to_file = self.has_pair(&["into"], &["outfile", "dumpfile"]);
            return to_file.then(|| "writes a file on the server".into());
        }
        let function = self.0.iter().find(|word| is_writing_function(word))?;
        Some(format!("uses {function}, which writes even in read-only mode"))
    }
}

pub(super) const LEAVES_READ_ONLY: &str = "can turn read-only mode off";

fn is_writing_function(word: &str) -> bool {
    WRITING_FUNCTIONS
        .iter()
        .any(|name| name.strip_suffix('*').map_or(*name == word, |start| word.starts_with(start)))
}
