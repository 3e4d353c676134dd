//! Prepared statements that remember what they do to a session.

use std::sync::Arc;

use tokio_postgres::Column;
use tokio_postgres::types::Type;

use crate::effect::Effect;

/// A prepared statement. It works only on the connection that prepared it.
#[derive(Clone, Debug)]
pub struct Statement {
    pub(crate) prepared: tokio_postgres::Statement,
    pub(crate) effect: Effect,
    pub(crate) source: Arc<Source>,
    pub(crate) schema_version: u64,
    pub(crate) under_changed_formats: bool,
}

/// What it takes to prepare a statement again.
#[derive(Debug)]
pub(crate) struct Source {
    pub sql: String,
    pub types: Vec<Type>,
}

impl Statement {
    /// The types of its parameters.
    pub fn params(&self) -> &[Type] {
        self.prepared.params()
    }

    /// The columns of its result.
    pub fn columns(&self) -> &[Column] {
        self.prepared.columns()
    }
}

/// A [`Statement`], or SQL text to prepare for one use.
pub trait ToStatement: sealed::Sealed + Sync {}

impl ToStatement for Statement {}
impl ToStatement for str {}
impl ToStatement for String {}

pub(crate) mod sealed {
    use super::Statement;

    pub enum StatementOrText<'a> {
        Prepared(&'a Statement),
        Text(&'a str),
    }

    pub trait Sealed {
        fn source(&self) -> StatementOrText<'_>;
    }

    impl Sealed for Statement {
        fn source(&self) -> StatementOrText<'_> {
            StatementOrText::Prepared(self)
        }
    }

    impl Sealed for str {
        fn source(&self) -> StatementOrText<'_> {
            StatementOrText::Text(self)
        }
    }

    impl Sealed for String {
        fn source(&self) -> StatementOrText<'_> {
            StatementOrText::Text(self)
        }
    }
}
