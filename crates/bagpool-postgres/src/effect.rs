//! Judges from its text what SQL may do to the session.
//!
//! Every doubt is settled towards a reset, which costs a round trip and is never wrong.

use std::fmt::Debug;

use crate::tokens::Token::{self, Sign, Text, Word};
use crate::tokens::{is_among, tokens};

/// What running some SQL may leave behind, from least to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    None,
    /// The transaction may have been made read-only.
    LocalMode,
    /// Until the transaction ends, literals may be read in another way.
    LocalFormats,
    /// Until the transaction ends, names may mean other objects.
    LocalNames,
    /// Something that a reset undoes.
    Resettable,
    /// Something that it cannot, so the connection must be closed.
    Lasting,
}

const WRITES: &[&str] = &["insert", "update", "delete", "merge"];
const OTHER_ORDINARY: &[&str] = &[
    "select",
    "with",
    "values",
    "table",
    "show",
    "copy",
    "lock",
    "notify",
    "savepoint",
    "release",
    "fetch",
    "close",
];
/// These add to or remove the statements that the cache and the driver rely on.
const LASTING: &[&str] = &["prepare", "deallocate", "discard"];
const ADVISORY_LOCKS: &[&str] = &[
    "pg_advisory_lock",
    "pg_advisory_lock_shared",
    "pg_try_advisory_lock",
    "pg_try_advisory_lock_shared",
];
/// The settings that the server builds into a prepared statement. `time`, `xml` and `names` are how
/// `SET` spells some of them.
const FORMATS: &[&str] = &[
    "array_nulls",
    "backslash_quote",
    "client_encoding",
    "datestyle",
    "intervalstyle",
    "lc_monetary",
    "names",
    "standard_conforming_strings",
    "time",
    "timezone",
    "timezone_abbreviations",
    "transform_null_equals",
    "xml",
    "xmloption",
];

impl Effect {
    pub fn of(sql: &str) -> Self {
        let Some(tokens) = tokens(sql) else { return Self::Resettable };
        let statements = tokens.split(|token| *token == Sign(';'));
        statements.map(|it| of_verb(it).max(of_names(it))).max().unwrap_or(Self::None)
    }

    /// The name of the setting that `set_config` changes may be among the parameters.
    pub fn with_params(self, params: &impl Debug) -> Self {
        let names_path = || format!("{params:?}").to_ascii_lowercase().contains("search_path");
        if self == Self::LocalFormats && names_path() { Self::LocalNames } else { self }
    }
}

/// Whether it has a statement that could not be run again within each reset.
pub(crate) fn is_unfit_as_setup(sql: &str) -> bool {
    let tokens = tokens(sql).unwrap_or_default();
    let mut verbs = tokens.split(|token| *token == Sign(';')).filter_map(<[Token]>::first);
    verbs.any(|verb| verb.is(LASTING) || verb.is(&["begin", "start"]))
}

/// Whether a setting such as the time zone could change what the server reads in it.
pub(crate) fn depends_on_formats(sql: &str) -> bool {
    let is_formatted =
        |text: &str| text.contains(|c: char| c.is_ascii_digit() || "{<\\".contains(c));
    let depends = |tokens: &[Token]| match tokens {
        [Text(text), ..] => {
            is_formatted(text) || is_among(text, &["today", "tomorrow", "yesterday"])
        }
        [Sign('='), null, ..] | [null, Sign('='), ..] => null.is(&["null"]),
        _ => false,
    };
    tokens(sql).is_none_or(|tokens| suffixes(&tokens).any(depends))
}

fn of_verb(statement: &[Token]) -> Effect {
    let opening = statement.iter().take_while(|token| **token == Sign('(')).count();
    match &statement[opening..] {
        [] => Effect::None,
        [verb, ..] if verb.is(WRITES) => Effect::None,
        [verb, ..] if verb.is(OTHER_ORDINARY) => {
            if suffixes(statement).any(makes_temporary_table) {
                Effect::Resettable
            } else {
                Effect::None
            }
        }
        [verb, ..] if verb.is(LASTING) => Effect::Lasting,
        [verb, what, ..] if verb.is(&["set"]) && what.is(&["transaction", "constraints"]) => {
            // Such a word can also be the first part of a setting's name.
            if statement.contains(&Sign('=')) || statement.iter().any(|it| it.is(&["to"])) {
                Effect::Resettable
            } else {
                Effect::LocalMode
            }
        }
        [verb, local, Word(name), ..] if verb.is(&["set"]) && local.is(&["local"]) => {
            if is_among(name, &["to", "from"]) {
                Effect::Resettable
            } else {
                of_local_setting(name)
            }
        }
        _ => Effect::Resettable,
    }
}

/// Any `SELECT INTO` may, by the search path.
fn makes_temporary_table(tokens: &[Token]) -> bool {
    let is_temporary = |token: &Token| {
        let in_temporary_schema = |name: &str| name.to_ascii_lowercase().starts_with("pg_temp");
        token.is(&["temp", "temporary"]) || matches!(token, Word(name) if in_temporary_schema(name))
    };
    let [before, into, target @ ..] = tokens else { return false };
    let target = target.iter().skip_while(|it| it.is(&["local", "global", "unlogged", "table"]));
    // `insert` can also be a column's name. The third word may follow a database's name.
    into.is(&["into"]) && (!before.is(WRITES) || target.take(3).any(is_temporary))
}

fn of_names(statement: &[Token]) -> Effect {
    let effect = |tokens: &[Token]| match tokens {
        [name, Sign('('), arguments @ ..] if name.is(&["set_config"]) => of_set_config(arguments),
        [name, ..] if name.is(ADVISORY_LOCKS) || *name == Token::EscapedName => Effect::Resettable,
        [name, ..]
            if name.is(&["pg_settings"]) && statement.iter().any(|it| it.is(&["update"])) =>
        {
            Effect::Resettable
        }
        _ => Effect::None,
    };
    suffixes(statement).map(effect).max().unwrap_or(Effect::None)
}

/// `rest` starts after the opening bracket.
fn of_set_config(rest: &[Token]) -> Effect {
    let mut depth = 0;
    let mut arguments = rest.split(|token| {
        match token {
            Sign('(' | '[') => depth += 1,
            Sign(')' | ']') => depth -= 1,
            _ => {}
        }
        depth < 0 || (depth == 0 && *token == Sign(','))
    });
    let (name, is_local) = (arguments.next(), arguments.nth(1));
    match (name, is_local) {
        (Some(name), Some([Word(flag) | Text(flag)])) if is_among(flag, &["true"]) => match name {
            [Text(name)] if !name.contains('\\') => of_local_setting(name),
            _ => Effect::LocalFormats,
        },
        _ => Effect::Resettable,
    }
}

fn of_local_setting(name: &str) -> Effect {
    if is_among(name, &["search_path", "schema"]) {
        Effect::LocalNames
    } else if is_among(name, FORMATS) {
        Effect::LocalFormats
    } else if is_among(name, &["transaction", "transaction_read_only"]) {
        Effect::LocalMode
    } else {
        Effect::None
    }
}

fn suffixes<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    (0..tokens.len()).map(|start| &tokens[start..])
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
            "INSERT INTO readings (temp1, temp) VALUES (1, 2)",
            "INSERT INTO temp VALUES (1)",
            "WITH a AS (SELECT 1) INSERT INTO readings (id, temp) SELECT 1, 2",
            "SELECT 'a; discard all', $x$; SET a = 1 $$ $x$, E'\\'; SET a = 1', \"; begin\", a$b$",
            "SELECT 1 /* ; /* set_config( */ ; BEGIN */ -- ; BEGIN",
            "SELECT 'it''s', '\\d+', 'é' AS ü FROM pg_settings",
            "SET LOCAL app.tenant = '7'; SET LOCAL ROLE tenant; SET LOCAL statement_timeout TO 5",
            "SELECT set_config('app.tenant', coalesce($1, ARRAY['a', 'b']::text), TRUE)",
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
            "SET LOCAL search_path = pg_temp; SELECT INTO t",
            "SELECT 1into temp t",
            "SELECT 1 AS insert INTO /* a */ TEMPORARY t",
            "SELECT 1 -- rows to merge\nINTO pg_temp_3.t",
            "SELECT ';/*', set_config('x.y', '1', false), '*/'",
            "SELECT ';--', pg_advisory_lock(1)\n",
            "CALL anything()",
            "SET local.x = 1",
            "SET transaction.x = 1",
            "SELECT set_config('x.y', '1', $1)",
            "SELECT set_config('x.y', concat('1', true), false)",
            "SELECT set_config('x.y', '1', true AND false)",
            "SELECT set_config('x.y', set_config('x.z', '1', false), true)",
            "SELECT 'a\\'', 1; SET x.y = 1; --'",
            "SELECT $a$ $b$ $a$; SET x.y = 1; SELECT $b$ $a$ $b$",
        ];
        assert_all(Effect::Resettable, &statements);
    }

    #[test]
    fn local_settings_that_matter_are_told_apart() {
        assert_all(Effect::LocalMode, &["SET TRANSACTION READ ONLY"]);
        let formats = ["SET LOCAL TIME ZONE 'UTC'", "SELECT set_config($1, $2, true)"];
        assert_all(Effect::LocalFormats, &formats);
        let names = ["SET LOCAL search_path = a", "SELECT set_config('search_path', $1, true)"];
        assert_all(Effect::LocalNames, &names);
    }

    #[test]
    fn deallocation_cannot_be_reset() {
        assert_all(
            Effect::Lasting,
            &["DISCARD ALL", "SELECT 1; deallocate all", "/* a; b */ DEALLOCATE ALL"],
        );
    }
}
