//! Reading a result in batches, inside a transaction.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tokio_postgres::types::{BorrowToSql, ToSql};
use tokio_postgres::{Error, Row};

use crate::client::Params;
use crate::params;
use crate::rows::RowStream;
use crate::statement::ToStatement;
use crate::transaction::Transaction;

/// A query that has been started, and lasts until it is closed or its transaction ends.
///
/// It is an SQL cursor, since the driver binds portals only in its own transactions. So the query
/// must be a `SELECT` or `VALUES`.
#[derive(Clone, Debug)]
pub struct Portal {
    name: String,
}

impl Portal {
    fn fetch(&self, max_rows: i32) -> String {
        let count = if max_rows > 0 { max_rows.to_string() } else { "ALL".into() };
        format!("FETCH {count} FROM {}", self.name)
    }
}

impl Transaction<'_> {
    /// Starts a query, whose rows [`query_portal`](Self::query_portal) reads.
    pub async fn bind<T>(&self, statement: &T, params: Params<'_>) -> Result<Portal, Error>
    where
        T: ?Sized + ToStatement,
    {
        self.bind_raw(statement, params.iter().copied()).await
    }

    /// Like [`bind`](Self::bind), with the parameters from an iterator.
    pub async fn bind_raw<T, I>(&self, statement: &T, params: I) -> Result<Portal, Error>
    where
        T: ?Sized + ToStatement,
        I: IntoIterator<Item: BorrowToSql, IntoIter: ExactSizeIterator>,
    {
        static PORTALS: AtomicU64 = AtomicU64::new(0);
        let statement = self.resolve(statement).await?;
        let name = format!("bagpool_portal_{}", PORTALS.fetch_add(1, Relaxed));
        let sql = format!("DECLARE {name} NO SCROLL CURSOR FOR {}", statement.source.sql);
        let values = params::encode(params, statement.params());
        let typed: Vec<_> =
            values.iter().map(|it| (it as &(dyn ToSql + Sync), it.as_type.clone())).collect();
        self.track(statement.effect.with_params(&values), self.inner.execute_typed(&sql, &typed))
            .await?;
        Ok(Portal { name })
    }

    /// The portal's next `max_rows` rows, or all that are left if that is not positive.
    pub async fn query_portal(&self, portal: &Portal, max_rows: i32) -> Result<Vec<Row>, Error> {
        self.query_typed(&portal.fetch(max_rows), &[]).await
    }

    /// Like [`query_portal`](Self::query_portal), as a stream.
    pub async fn query_portal_raw(
        &self,
        portal: &Portal,
        max_rows: i32,
    ) -> Result<RowStream<'_>, Error> {
        self.query_typed_raw(&portal.fetch(max_rows), std::iter::empty::<(i32, _)>()).await
    }

    /// Ends a portal before its transaction does. Until then its tables cannot be altered.
    pub async fn close_portal(&self, portal: Portal) -> Result<(), Error> {
        self.batch_execute(&format!("CLOSE {}", portal.name)).await
    }
}
