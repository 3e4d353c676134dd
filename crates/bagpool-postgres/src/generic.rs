//! One trait for code that runs inside or outside a transaction.

use bagpool::{Manager, Pooled};
use tokio_postgres::types::{BorrowToSql, Type};
use tokio_postgres::{Error, Row, SimpleQueryMessage};

use crate::client::{Client, Params, TypedParams};
use crate::rows::RowStream;
use crate::statement::{Statement, ToStatement};
use crate::transaction::Transaction;

/// Declares methods that call those of the same name on [`Client`].
macro_rules! from_client {
    ($(fn $name:ident [$($generics:tt)*] ($($argument:ident: $kind:ty),*) -> $output:ty;)*) => {$(
        #[doc = concat!("See [`Client::", stringify!($name), "`].")]
        fn $name<$($generics)*>(
            &self,
            $($argument: $kind),*
        ) -> impl Future<Output = Result<$output, Error>> + Send {
            self.client().$name($($argument),*)
        }
    )*};
}

/// A [`Client`], a borrowed one or a [`Transaction`].
pub trait GenericClient: Send + Sync {
    /// The client that it runs on.
    fn client(&self) -> &Client;

    /// Begins a transaction, or inside one a savepoint.
    fn transaction(&mut self) -> impl Future<Output = Result<Transaction<'_>, Error>> + Send;

    from_client! {
        fn prepare[](sql: &str) -> Statement;
        fn prepare_cached[](sql: &str) -> Statement;
        fn prepare_typed[](sql: &str, types: &[Type]) -> Statement;
        fn prepare_typed_cached[](sql: &str, types: &[Type]) -> Statement;
        fn query[T: ?Sized + ToStatement](statement: &T, params: Params<'_>) -> Vec<Row>;
        fn query_one[T: ?Sized + ToStatement](statement: &T, params: Params<'_>) -> Row;
        fn query_opt[T: ?Sized + ToStatement](statement: &T, params: Params<'_>) -> Option<Row>;
        fn execute[T: ?Sized + ToStatement](statement: &T, params: Params<'_>) -> u64;
        fn query_raw[
            T: ?Sized + ToStatement,
            I: IntoIterator<Item: BorrowToSql, IntoIter: ExactSizeIterator> + Send
        ](statement: &T, params: I) -> RowStream<'_>;
        fn execute_raw[
            T: ?Sized + ToStatement,
            I: IntoIterator<Item: BorrowToSql, IntoIter: ExactSizeIterator> + Send
        ](statement: &T, params: I) -> u64;
        fn query_typed[](sql: &str, params: TypedParams<'_>) -> Vec<Row>;
        fn execute_typed[](sql: &str, params: TypedParams<'_>) -> u64;
        fn simple_query[](sql: &str) -> Vec<SimpleQueryMessage>;
        fn batch_execute[](sql: &str) -> ();
    }
}

impl GenericClient for Client {
    fn client(&self) -> &Client {
        self
    }

    async fn transaction(&mut self) -> Result<Transaction<'_>, Error> {
        Client::transaction(self).await
    }
}

impl<M: Manager<Connection = Client>> GenericClient for Pooled<M> {
    fn client(&self) -> &Client {
        self
    }

    async fn transaction(&mut self) -> Result<Transaction<'_>, Error> {
        Client::transaction(self).await
    }
}

impl GenericClient for Transaction<'_> {
    fn client(&self) -> &Client {
        self
    }

    async fn transaction(&mut self) -> Result<Transaction<'_>, Error> {
        Transaction::transaction(self).await
    }
}
