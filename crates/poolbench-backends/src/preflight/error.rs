//! Why a run on a real database cannot start.

use crate::DbError;

pub(super) const READ_ONLY_TRANSACTION: &str = "25006";
const SQL_SHOWN: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PreflightError {
    /// The scenario, the URL or the flags are at fault.
    #[error("{0}")]
    Usage(String),
    /// The server cannot be reached, or does not let us in.
    #[error("{0}")]
    Unreachable(String),
    #[error("interrupted")]
    Interrupted,
}

impl PreflightError {
    pub(super) fn unreachable(error: impl ToString) -> Self {
        Self::Unreachable(error.to_string())
    }

    /// For SQL that is refused without being tried.
    pub(super) fn would_write(sql: &str, reason: &str) -> Self {
        let shown = shortened(sql);
        Self::Usage(format!("`{shown}` {reason}; give --allow-writes to let the scenario write"))
    }

    /// `writable` is whether the user has already allowed writes.
    pub(super) fn of_sql(what: &str, sql: &str, error: DbError, writable: bool) -> Self {
        let message = format!("the {what} `{}` failed: {error}", shortened(sql));
        match error.code() {
            _ if error.ends_connection() => Self::Unreachable(message),
            READ_ONLY_TRANSACTION if !writable => {
                Self::Usage(format!("{message}; give --allow-writes to let the scenario write"))
            }
            _ => Self::Usage(message),
        }
    }
}

fn shortened(sql: &str) -> String {
    let mut shown = sql.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = shown.char_indices().nth(SQL_SHOWN) {
        shown.replace_range(end.., "…");
    }
    shown
}
