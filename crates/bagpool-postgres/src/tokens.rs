//! SQL as the server splits it, without its comments.

use logos::{Lexer, Logos, Skip};

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\n\r\x0B\x0C]+")]
#[logos(skip(r"--[^\n\r]*", allow_greedy = true))]
#[logos(skip(r"/\*", block_comment))]
#[logos(subpattern letter = r"[A-Za-z_\u{80}-\u{10FFFF}]")]
pub(crate) enum Token<'a> {
    /// A keyword or a name.
    #[regex(r"(?&letter)((?&letter)|[0-9$])*")]
    #[regex(r#""([^"]|"")*""#, |lexer| lexer.slice().trim_matches('"'))]
    Word(&'a str),
    /// A string, with its escapes as they were written.
    #[regex(r"'([^']|'')*'", standard_string)]
    #[regex(r"[eE]'([^'\\]|''|\\(?s:.))*'", |lexer| lexer.slice()[1..].trim_matches('\''))]
    #[regex(r"\$((?&letter)((?&letter)|[0-9])*)?\$", dollar_quoted)]
    Text(&'a str),
    #[regex(r"\$?[0-9]+")]
    NumberOrParameter,
    #[regex(r"[!#%&(-/:-@\[-^`{-~]", |lexer| lexer.slice().chars().next())]
    Sign(char),
    /// A name in Unicode escapes, which could be any name.
    #[regex(r#"[uU]&"([^"]|"")*""#)]
    EscapedName,
}

impl Token<'_> {
    pub fn is(&self, any_of: &[&str]) -> bool {
        matches!(self, Self::Word(word) if is_among(word, any_of))
    }
}

pub(crate) fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|other| word.eq_ignore_ascii_case(other))
}

/// `None` if it is not certain how the server will read it.
pub(crate) fn tokens(sql: &str) -> Option<Vec<Token<'_>>> {
    Token::lexer(sql).collect::<Result<_, ()>>().ok()
}

/// Where one with a backslash before a quote ends depends on `standard_conforming_strings`.
fn standard_string<'a>(lexer: &mut Lexer<'a, Token<'a>>) -> Option<&'a str> {
    Some(lexer.slice()).filter(|text| !text.contains("\\'")).map(|text| text.trim_matches('\''))
}

fn dollar_quoted<'a>(lexer: &mut Lexer<'a, Token<'a>>) -> Option<&'a str> {
    let tag = lexer.slice();
    let (text, _) = lexer.remainder().split_once(tag)?;
    lexer.bump(text.len() + tag.len());
    Some(text)
}

/// These nest.
fn block_comment<'a>(lexer: &mut Lexer<'a, Token<'a>>) -> Result<Skip, ()> {
    let (rest, mut read, mut depth) = (lexer.remainder().as_bytes(), 0, 1);
    while depth > 0 {
        (read, depth) = match rest.get(read..read + 2).ok_or(())? {
            b"/*" => (read + 2, depth + 1),
            b"*/" => (read + 2, depth - 1),
            _ => (read + 1, depth),
        };
    }
    lexer.bump(read);
    Ok(Skip)
}
