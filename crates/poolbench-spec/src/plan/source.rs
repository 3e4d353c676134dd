//! A scenario's text, and the places in it.

use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::{Overrides, Problem, path};
use crate::{MAX_SCENARIO_BYTES, mask_passwords};

/// What word processors and chat programs make of typed quotes.
const CURLY_QUOTES: [char; 5] = ['“', '”', '„', '‘', '’'];

/// A fault in a scenario or its overrides. It never quotes a line, which may hold a password.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub struct SpecError {
    /// `file:line:column`, or the option at fault.
    pub place: String,
    pub message: String,
}

/// A scenario that is valid TOML, and has not yet been checked further.
#[derive(Clone)]
pub struct Source {
    name: String,
    file: String,
    text: String,
    pub(super) document: Value,
}

impl Source {
    /// Rows will carry `name`, and errors `file`.
    pub fn parse(name: &str, file: &str, text: &str) -> Result<Self, SpecError> {
        if text.len() as u64 > MAX_SCENARIO_BYTES {
            let message = format!("a scenario may have at most {MAX_SCENARIO_BYTES} bytes");
            return Err(SpecError { place: file.into(), message });
        }
        // SQL that spans lines must be the same statement whichever line ends the file has.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut source = Self { name: name.into(), file: file.into(), text, document: Value::Null };
        match source.text.parse::<toml::Table>() {
            Ok(table) => source.document = path::to_json(table.into()),
            Err(error) => {
                let offset = error.span().map(|span| span.start);
                let mut message = error.message().to_owned();
                if offset.is_some_and(|offset| source.line_at(offset).contains(CURLY_QUOTES)) {
                    message = format!(
                        "TOML needs straight quotes, and this line has curly ones ({message})"
                    );
                }
                return Err(SpecError { place: source.place(offset), message });
            }
        }
        Ok(source)
    }

    /// A scenario that is a table inside some other file, or that a verb has put together.
    pub fn from_document(name: &str, document: Value) -> Self {
        Self { name: name.into(), file: name.into(), text: String::new(), document }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The scenario as it was written, with no defaults filled in.
    pub fn document(&self) -> &Value {
        &self.document
    }

    /// Blames the option or the line that gave the value at fault.
    pub(super) fn locate(&self, problem: Problem, overrides: &Overrides) -> SpecError {
        let Problem { path, message } = problem;
        let key = path.strip_prefix("matrix.").unwrap_or(&path);
        let set = overrides.set.iter().rev().find(|set| path::overlap(&set.key, key));
        let (place, message) = match set {
            _ if overrides.pools.is_some() && path::overlap("pools", key) => {
                ("--pools".into(), message)
            }
            Some(set) => (format!("--set {}", set.key), message),
            None => (self.place(self.offset(key)), format!("{path}: {message}")),
        };
        SpecError { place, message: mask_passwords(&message) }
    }

    /// Where the key at `path` is written: in the matrix, or else as far down as it is found.
    fn offset(&self, path: &str) -> Option<usize> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let axes = root.get("matrix").and_then(|matrix| matrix.get_ref().as_table());
        let mut axes = axes.into_iter().flat_map(|axes| axes.keys());
        if let Some(axis) = axes.find(|axis| path::overlap(axis.get_ref(), path)) {
            return Some(axis.span().start);
        }
        let (mut place, mut offset) = (&root, None);
        for key in path.split('.') {
            let found = match place {
                DeValue::Table(table) => {
                    table.get_key_value(key).map(|(key, value)| (key.span(), value))
                }
                list => key
                    .parse::<usize>()
                    .ok()
                    .and_then(|index| list.get(index))
                    .map(|value| (value.span(), value)),
            };
            let Some((span, value)) = found else { break };
            (place, offset) = (value.get_ref(), Some(span.start));
        }
        offset
    }

    fn line_at(&self, offset: usize) -> &str {
        let earlier_lines = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        self.text.lines().nth(earlier_lines).unwrap_or_default()
    }

    fn place(&self, offset: Option<usize>) -> String {
        let Some(before) = offset.and_then(|offset| self.text.get(..offset)) else {
            return self.file.clone();
        };
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&letter| letter != '\n').count() + 1;
        format!("{}:{line}:{column}", self.file)
    }
}
