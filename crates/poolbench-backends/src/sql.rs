//! Tells from its first words whether SQL begins or ends a transaction.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    Begin,
    End,
}

impl Boundary {
    #[inline]
    pub fn of(sql: &str) -> Option<Self> {
        // This is on the null backend's path: rule out the usual statements at once.
        match sql.as_bytes() {
            [b'S' | b's', b'E' | b'e', ..] | [b'I' | b'i' | b'U' | b'u' | b'D' | b'd', ..] => None,
            _ => Self::from_words(sql),
        }
    }

    fn from_words(sql: &str) -> Option<Self> {
        let mut words = after_comments(sql)
            .split(|letter: char| !letter.is_ascii_alphabetic())
            .filter(|word| !word.is_empty());
        let is =
            |word: &str, names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        let first = words.next()?;
        if is(first, &["begin", "start"]) {
            // MariaDB's BEGIN NOT ATOMIC starts a block of statements.
            return words.next().is_none_or(|word| !is(word, &["not"])).then_some(Self::Begin);
        }
        if !is(first, &["commit", "end", "rollback", "abort"]) {
            return None;
        }
        match words.find(|word| is(word, &["to", "no", "chain"])) {
            Some(word) if is(word, &["to"]) => None,
            Some(word) if is(word, &["chain"]) => Some(Self::Begin),
            _ => Some(Self::End),
        }
    }
}

fn after_comments(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_ascii_start();
        let end = match sql.as_bytes() {
            [b'/', b'*', rest @ ..] => {
                rest.windows(2).position(|two| two == b"*/").map(|at| at + 4)
            }
            [b'-', b'-', ..] | [b'#', ..] => sql.find('\n'),
            _ => return sql,
        };
        sql = &sql[end.unwrap_or(sql.len())..];
    }
}

#[cfg(test)]
mod tests {
    use super::Boundary::{self, Begin, End};

    #[test]
    fn boundaries_are_found_in_any_spelling() {
        for (sql, boundary) in [
            ("BEGIN", Some(Begin)),
            ("/* 7 */ start transaction read only", Some(Begin)),
            ("-- done\n Commit;", Some(End)),
            ("COMMIT AND CHAIN", Some(Begin)),
            ("ROLLBACK AND NO CHAIN", Some(End)),
            ("ROLLBACK WORK TO SAVEPOINT a", None),
            ("SELECT 'BEGIN'", None),
            ("/* BEGIN", None),
            ("", None),
        ] {
            assert_eq!(Boundary::of(sql), boundary, "{sql}");
        }
    }
}
