//! Statements over the two MySQL drivers.

use ::mysql::prelude::Queryable as _;
use mysql_async::prelude::Queryable as _;
use mysql_async::{Params, Value};
use poolbench_spec::Scalar;

use super::sessions::KillOnDrop;
use crate::Statement;
use crate::driver::{DbResult, Driver};

fn bind(values: &[Scalar]) -> Params {
    let convert = |value: &Scalar| match value {
        Scalar::Null => Value::NULL,
        Scalar::Bool(flag) => Value::Int((*flag).into()),
        Scalar::Integer(integer) => Value::Int(*integer),
        Scalar::Float(float) => Value::Double(*float),
        // MySQL does not read the `Z` with which a range's timestamps end.
        Scalar::Text(text) => match text.strip_suffix('Z') {
            Some(time) if value.timestamp().is_some() => time.into(),
            _ => (**text).into(),
        },
    };
    values.iter().map(convert).collect::<Vec<_>>().into()
}

pub(crate) struct TaskDriver {
    pub connection: mysql_async::Conn,
    pub(super) _killer: Option<KillOnDrop>,
}

async fn count_rows<P: mysql_async::prelude::Protocol>(
    mut result: mysql_async::QueryResult<'_, 'static, P>,
) -> DbResult<u64> {
    let mut rows = if result.columns_ref().is_empty() { result.affected_rows() } else { 0 };
    while !result.is_empty() {
        rows += u64::from(result.next().await?.is_some());
    }
    result.drop_result().await?;
    Ok(rows)
}

impl Driver for TaskDriver {
    type Prepared = mysql_async::Statement;

    async fn prepare(&mut self, statement: &Statement) -> DbResult<Self::Prepared> {
        Ok(self.connection.prep(&*statement.sql).await?)
    }

    async fn execute(
        &mut self,
        prepared: &Self::Prepared,
        _: &Statement,
        values: &[Scalar],
    ) -> DbResult<u64> {
        count_rows(self.connection.exec_iter(prepared, bind(values)).await?).await
    }

    /// The text protocol has no parameters; the preflight refuses a plain query that has some.
    async fn execute_plain(&mut self, statement: &Statement, _: &[Scalar]) -> DbResult<u64> {
        count_rows(self.connection.query_iter(&*statement.sql).await?).await
    }

    async fn close(&mut self, prepared: Self::Prepared) -> DbResult<()> {
        Ok(self.connection.close(prepared).await?)
    }

    async fn control(&mut self, sql: &str) -> DbResult<()> {
        Ok(self.connection.query_drop(sql).await?)
    }

    async fn ping(&mut self) -> DbResult<()> {
        Ok(self.connection.ping().await?)
    }

    /// Also after a caller has given up in the middle of an exchange.
    fn is_closed(&self) -> bool {
        self.connection.is_disconnected()
    }
}

pub(crate) struct ThreadDriver(pub ::mysql::Conn);

fn count_rows_blocking<P: ::mysql::prelude::Protocol>(
    mut result: ::mysql::QueryResult<'_, '_, '_, P>,
) -> DbResult<u64> {
    let mut rows = result.affected_rows();
    while let Some(mut set) = result.iter() {
        rows = set.try_fold(rows, |rows, row| row.map(|_| rows + 1))?;
    }
    Ok(rows)
}

impl Driver for ThreadDriver {
    type Prepared = ::mysql::Statement;

    async fn prepare(&mut self, statement: &Statement) -> DbResult<Self::Prepared> {
        Ok(self.0.prep(&statement.sql)?)
    }

    async fn execute(
        &mut self,
        prepared: &Self::Prepared,
        _: &Statement,
        values: &[Scalar],
    ) -> DbResult<u64> {
        count_rows_blocking(self.0.exec_iter(prepared, bind(values))?)
    }

    async fn execute_plain(&mut self, statement: &Statement, _: &[Scalar]) -> DbResult<u64> {
        count_rows_blocking(self.0.query_iter(&statement.sql)?)
    }

    async fn close(&mut self, prepared: Self::Prepared) -> DbResult<()> {
        Ok(self.0.close(prepared)?)
    }

    async fn control(&mut self, sql: &str) -> DbResult<()> {
        Ok(self.0.query_drop(sql)?)
    }

    async fn ping(&mut self) -> DbResult<()> {
        Ok(self.0.ping()?)
    }

    /// This driver learns of a closed socket only by using it.
    fn is_closed(&self) -> bool {
        false
    }
}
