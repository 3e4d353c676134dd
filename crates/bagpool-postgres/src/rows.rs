//! Rows as they arrive.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::Stream;
use tokio_postgres::{Error, Row};

use crate::client::Client;

/// The rows of one query. Until it has been read to its end, the query counts as unfinished.
#[must_use = "a stream that is not read leaves the connection to be reset"]
pub struct RowStream<'a> {
    client: &'a Client,
    rows: Pin<Box<tokio_postgres::RowStream>>,
    ended: bool,
}

impl<'a> RowStream<'a> {
    pub(crate) fn new(client: &'a Client, rows: tokio_postgres::RowStream) -> Self {
        client.session.begin();
        Self { client, rows: Box::pin(rows), ended: false }
    }

    /// How many rows the statement affected, once the stream has ended.
    pub fn rows_affected(&self) -> Option<u64> {
        self.rows.rows_affected()
    }
}

impl Stream for RowStream<'_> {
    type Item = Result<Row, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.ended {
            return Poll::Ready(None);
        }
        let item = ready!(self.rows.as_mut().poll_next(context));
        if !matches!(item, Some(Ok(_))) {
            self.ended = true;
            let error = item.as_ref().and_then(|row| row.as_ref().err());
            self.client.request_ended(error);
        }
        Poll::Ready(item)
    }
}
