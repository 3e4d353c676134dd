//! Statements over tokio-postgres, and over its synchronous twin.

use std::borrow::{Borrow, BorrowMut};
use std::future::ready;
use std::iter::zip;

use futures_util::TryStreamExt;
use parking_lot::Mutex;
use poolbench_spec::Scalar;
use tokio_postgres::types::{Kind, ToSql, Type};
use tokio_postgres::{Client, SimpleQueryMessage};

use super::encode::Bound;
use crate::Statement;
use crate::driver::{DbResult, Driver};

type Prepared = tokio_postgres::Statement;
type Parameter<'a> = &'a (dyn ToSql + Sync);

/// The types to prepare `statement` with.
pub fn parameter_types(statement: &Statement) -> Vec<Type> {
    // Only the OID is sent, so a type that is not built in needs no name.
    let unnamed = |oid| Type::new(String::new(), oid, Kind::Simple, String::new());
    let oids = statement.parameter_types.iter();
    oids.map(|&oid| Type::from_oid(oid).unwrap_or_else(|| unnamed(oid))).collect()
}

fn bind(values: &[Scalar]) -> Vec<Bound<'_>> {
    values.iter().map(Bound).collect()
}

fn parameters<'a>(values: &'a [Bound<'_>]) -> impl Iterator<Item = Parameter<'a>> {
    values.iter().map(|value| value as Parameter<'a>)
}

fn typed<'a>(statement: &Statement, values: &'a [Bound<'_>]) -> Vec<(Parameter<'a>, Type)> {
    zip(parameters(values), parameter_types(statement)).collect()
}

/// The rows that one message of a simple query accounts for.
pub fn rows_in(message: &SimpleQueryMessage) -> u64 {
    if let SimpleQueryMessage::CommandComplete(rows) = message { *rows } else { 0 }
}

pub(crate) struct TaskDriver<C>(pub C);

impl<C: Borrow<Client>> TaskDriver<C> {
    /// Parses, binds and executes in one round trip, and leaves nothing prepared.
    pub(crate) async fn execute_unnamed(
        &mut self,
        statement: &Statement,
        values: &[Scalar],
    ) -> DbResult<u64> {
        Ok(self.0.borrow().execute_typed(&statement.sql, &typed(statement, &bind(values))).await?)
    }
}

impl<C: Borrow<Client> + Send> Driver for TaskDriver<C> {
    type Prepared = Prepared;

    async fn prepare(&mut self, statement: &Statement) -> DbResult<Prepared> {
        Ok(self.0.borrow().prepare_typed(&statement.sql, &parameter_types(statement)).await?)
    }

    async fn execute(
        &mut self,
        prepared: &Prepared,
        _: &Statement,
        values: &[Scalar],
    ) -> DbResult<u64> {
        Ok(self.0.borrow().execute_raw(prepared, bind(values)).await?)
    }

    async fn execute_plain(&mut self, statement: &Statement, values: &[Scalar]) -> DbResult<u64> {
        if !values.is_empty() {
            return self.execute_unnamed(statement, values).await;
        }
        let messages = self.0.borrow().simple_query_raw(&statement.sql).await?;
        Ok(messages.try_fold(0, |rows, message| ready(Ok(rows + rows_in(&message)))).await?)
    }

    async fn control(&mut self, sql: &str) -> DbResult<()> {
        Ok(self.0.borrow().batch_execute(sql).await?)
    }

    fn is_closed(&self) -> bool {
        self.0.borrow().is_closed()
    }
}

/// The lock is never contended: it is there to make the connection `Sync`.
pub(crate) struct ThreadDriver<C, G = ::postgres::Client> {
    client: Mutex<C>,
    is_closed: fn(&G) -> bool,
}

impl ThreadDriver<::postgres::Client> {
    pub(crate) fn new(client: ::postgres::Client) -> Self {
        Self { client: Mutex::new(client), is_closed: ::postgres::Client::is_closed }
    }
}

impl<'a, G> ThreadDriver<&'a mut G, G> {
    /// Over a stack's client or transaction, whose health is that stack's concern.
    pub(crate) fn lent(client: &'a mut G) -> Self {
        Self { client: Mutex::new(client), is_closed: |_| false }
    }
}

impl<C: BorrowMut<G>, G> ThreadDriver<C, G> {
    fn client(&mut self) -> &mut G {
        self.client.get_mut().borrow_mut()
    }
}

impl<C: BorrowMut<G> + Send, G: ::postgres::GenericClient> Driver for ThreadDriver<C, G> {
    type Prepared = Prepared;

    async fn prepare(&mut self, statement: &Statement) -> DbResult<Prepared> {
        Ok(self.client().prepare_typed(&statement.sql, &parameter_types(statement))?)
    }

    async fn execute(
        &mut self,
        prepared: &Prepared,
        _: &Statement,
        values: &[Scalar],
    ) -> DbResult<u64> {
        Ok(self.client().execute(prepared, &parameters(&bind(values)).collect::<Vec<_>>())?)
    }

    async fn execute_plain(&mut self, statement: &Statement, values: &[Scalar]) -> DbResult<u64> {
        let (client, sql) = (self.client(), &statement.sql);
        if !values.is_empty() {
            return Ok(client.execute_typed(sql, &typed(statement, &bind(values)))?);
        }
        // This driver cannot both stream a simple query's rows and count them.
        Ok(client.simple_query(sql)?.iter().map(rows_in).sum())
    }

    async fn control(&mut self, sql: &str) -> DbResult<()> {
        Ok(self.client().batch_execute(sql)?)
    }

    fn is_closed(&self) -> bool {
        (self.is_closed)((*self.client.lock()).borrow())
    }
}
