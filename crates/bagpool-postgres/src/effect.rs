//! Judges from its text what SQL may do to the session.
//!
//! This is no parser, on purpose. It does not know a string from a keyword, and every doubt that
//! causes is settled towards a reset, which costs a round trip and is never wrong.

/// What running some SQL may leave behind, from least to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    None,
    /// Something that a reset undoes.
    Resettable,
    /// Something that it cannot, so the connection must be closed.
    Lasting,
}

const ORDINARY: [&str; 9] =
    ["select", "insert", "update", "delete", "merge", "with", "values", "table", "show"];
/// These can remove the statements that the cache and the driver rely on.
const DEALLOCATING: [&str; 2] = ["deallocate", "discard"];
/// The last is what `words` leaves of a numbered schema, such as `pg_temp_3`.
const TEMPORARY: [&str; 4] = ["temp", "temporary", "pg_temp", "pg_temp_"];
const STATEFUL_NAMES: [&str; 6] = [
    "set_config",
    "pg_settings",
    "pg_advisory_lock",
    "pg_advisory_lock_shared",
    "pg_try_advisory_lock",
    "pg_try_advisory_lock_shared",
];

impl Effect {
    pub fn of(sql: &str) -> Self {
        // Every statement starts after a semicolon. One inside a string only adds a piece to doubt.
        let effects = sql.split(';').map(of_statement);
        let effect = effects.max().unwrap_or(Self::None);
        // A piece that starts inside a string may seem to be a comment, so names are sought in the
        // whole text.
        if effect > Self::None && mentions(sql, &DEALLOCATING) {
            Self::Lasting
        } else if touches_session(sql) {
            Self::Resettable
        } else {
            effect
        }
    }
}

fn of_statement(text: &str) -> Effect {
    let Some(statement) = skip_preamble(text) else {
        return Effect::Resettable;
    };
    match words(statement).next() {
        None => Effect::None,
        Some(verb) if is_among(verb, &ORDINARY) => Effect::None,
        Some(_) => Effect::Resettable,
    }
}

/// Skips space and comments. Gives up on a comment that is nested or does not end here.
fn skip_preamble(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '(');
        if let Some(comment) = text.strip_prefix("--") {
            text = comment.split_once(['\n', '\r'])?.1;
        } else if let Some(comment) = text.strip_prefix("/*") {
            let end = comment.find("*/")?;
            if comment[..=end].contains("/*") {
                return None;
            }
            text = &comment[end + "*/".len()..];
        } else {
            return Some(text);
        }
    }
}

fn touches_session(sql: &str) -> bool {
    let may_make_temporary_table = mentions(sql, &["into"]) && mentions(sql, &TEMPORARY);
    // A name in Unicode escapes, `U&"..."`, could be any of them.
    may_make_temporary_table || mentions(sql, &STATEFUL_NAMES) || sql.contains("&\"")
}

fn mentions(sql: &str, list: &[&str]) -> bool {
    words(sql).any(|word| is_among(word, list))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphabetic() && c != '_').filter(|word| !word.is_empty())
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|other| word.eq_ignore_ascii_case(other))
}

#[cfg(test)]
mod tests {
    use super::Effect;

    fn assert_all(expected: Effect, statements: &[&str]) {
        for sql in statements {
            assert_eq!(Effect::of(sql), expected, "{sql}");
        }
    }

    #[test]
    fn data_statements_have_no_effect() {
        let statements = [
            "",
            "select 1;",
            "(SELECT 1) UNION (SELECT 2)",
            "-- why\n/* and how */ UPDATE t SET a = 1",
            "INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 2; DELETE FROM t",
            "WITH moved AS (DELETE FROM a RETURNING *) INSERT INTO b SELECT * FROM moved",
            "SELECT pg_advisory_xact_lock(1)",
        ];
        assert_all(Effect::None, &statements);
    }

    #[test]
    fn session_changes_are_seen_however_they_are_dressed() {
        let statements = [
            "begin",
            "SELECT 1; SET x.y = 1",
            "/* select */ SET x.y = 1",
            "/* /* */ SELECT */ SET x.y = 1",
            "/* /*/ SELECT */ */ SET x.y = 1",
            "/* ; SELECT */ SET x.y = 1",
            "-- ; SELECT\nSET x.y = 1",
            "-- note\rSET x.y = 1 --\nSELECT",
            "SELECT pg_catalog.\"set_config\"('x.y', '1', false)",
            "SELECT U&\"\\0073et_config\"('x.y', '1', false)",
            "SELECT PG_TRY_ADVISORY_LOCK(1)",
            "UPDATE pg_settings SET setting = '1' WHERE name = 'work_mem'",
            "SELECT 1 INTO TEMP t",
            "SELECT 1into temp t",
            "SELECT 1 AS insert INTO /* a */ TEMPORARY t",
            "SELECT 1 -- rows to merge\nINTO pg_temp_3.t",
            "SELECT ';/*', set_config('x.y', '1', false), '*/'",
            "SELECT ';--', pg_advisory_lock(1)\n",
            "CALL anything()",
        ];
        assert_all(Effect::Resettable, &statements);
    }

    #[test]
    fn deallocation_cannot_be_reset() {
        assert_all(
            Effect::Lasting,
            &["DISCARD ALL", "SELECT 1; deallocate all", "/* a; b */ DEALLOCATE ALL"],
        );
    }
}
