//! SQL as words, strings and signs, without its comments.

use poolbench_spec::BackendKind;
use sqlparser::dialect::{Dialect, MySqlDialect, PostgreSqlDialect};
use sqlparser::tokenizer::{Token as Lexed, Tokenizer};

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Token {
    /// A keyword or a name, in lower case.
    Word(String),
    Text(String),
    /// Anything else, as it is written.
    Sign(String),
}

impl Token {
    /// Whether it is one of these words or signs.
    pub fn is(&self, any_of: &[&str]) -> bool {
        matches!(self, Self::Word(it) | Self::Sign(it) if any_of.contains(&it.as_str()))
    }

    pub fn word(&self) -> Option<&str> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// As far as the text can be read. The server will say what is wrong with the rest.
pub(crate) fn tokens(sql: &str, kind: BackendKind) -> Vec<Token> {
    let dialect: &dyn Dialect =
        if kind == BackendKind::Mysql { &MySqlDialect {} } else { &PostgreSqlDialect {} };
    // MariaDB runs what is in these comments, as both servers do with `/*!`.
    let sql = sql.replace("/*M!", "/*!");
    let mut lexed = Vec::new();
    Tokenizer::new(dialect, &sql).tokenize_with_location_into_buf(&mut lexed).ok();
    let convert = |token| match token {
        Lexed::Whitespace(_) => None,
        Lexed::Word(word) => Some(Token::Word(word.value.to_lowercase())),
        Lexed::DollarQuotedString(text) => Some(Token::Text(text.value)),
        Lexed::SingleQuotedString(text)
        | Lexed::DoubleQuotedString(text)
        | Lexed::EscapedStringLiteral(text) => Some(Token::Text(text)),
        other => Some(Token::Sign(other.to_string())),
    };
    lexed.into_iter().filter_map(|it| convert(it.token)).collect()
}

/// Up to the `;` that ends the statement, after which there may be comments.
pub(super) fn without_semicolon(sql: &str, kind: BackendKind) -> &str {
    let all = tokens(sql, kind);
    let statement = all.split(|token| token.is(&[";"])).next().unwrap_or_default();
    let mut starts = sql.rmatch_indices(';').map(|(at, _)| &sql[..at]);
    let ends_there = |start: &&str| statement.len() < all.len() && tokens(start, kind) == statement;
    starts.find(ends_there).unwrap_or(sql)
}
