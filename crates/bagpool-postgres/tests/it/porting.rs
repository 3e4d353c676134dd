//! What a service that comes from deadpool-postgres calls.

use std::pin::pin;

use bagpool::Verdict;
use bagpool_postgres::GenericClient;
use futures_util::TryStreamExt;
use tokio_postgres::binary_copy::{BinaryCopyInWriter, BinaryCopyOutStream};
use tokio_postgres::types::{ToSql, Type};

use crate::support::*;

async fn double(client: &impl GenericClient, number: i64) -> i64 {
    let statement = client.prepare_typed_cached("SELECT $1 * 2", &[Type::INT8]).await.unwrap();
    // As tokio-postgres itself passes a slice. These items are not `Send`.
    let params: [&(dyn ToSql + Sync); 1] = [&number];
    let items = params.iter().map(as_item);
    assert_eq!(client.execute_raw(&statement, items).await.unwrap(), 1);
    client.query_one(&statement, &[&number]).await.unwrap().get(0)
}

fn as_item<'a>(param: &&'a (dyn ToSql + Sync)) -> &'a dyn ToSql {
    *param
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn one_function_serves_a_client_and_a_transaction() {
    let (_pool, mut client) = borrow_from_new_pool().await;
    let untyped = client.prepare_cached("SELECT $1 * 2").await.unwrap();
    assert_eq!(untyped.params(), [Type::INT4]);
    assert_eq!(double(&client, 2).await, 4);
    let mut transaction = client.transaction().await.unwrap();
    assert_eq!(double(&transaction.transaction().await.unwrap(), 3).await, 6);
    let wrong_type = transaction.execute_raw(&untyped, ["text"]).await.unwrap_err();
    assert_eq!(wrong_type.to_string(), "error serializing parameter 0");
    assert!(transaction.execute_raw(&untyped, [1, 2]).await.is_err());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_named_savepoint_and_a_portal_leave_the_session_clean() {
    let (_pool, mut client) = borrow_from_new_pool().await;
    let mut transaction = client.transaction().await.unwrap();
    let savepoint = transaction.savepoint("an \"odd\"; name").await.unwrap();
    assert!(savepoint.batch_execute("SELECT 1 / 0").await.is_err());
    savepoint.rollback().await.unwrap();

    let portal = transaction.bind("SELECT generate_series(1, $1);", &[&5]).await.unwrap();
    let numbers =
        |rows: Vec<tokio_postgres::Row>| Vec::<i32>::from_iter(rows.iter().map(|it| it.get(0)));
    assert_eq!(numbers(transaction.query_portal(&portal, 2).await.unwrap()), [1, 2]);
    let rest = transaction.query_portal_raw(&portal, 0).await.unwrap();
    assert_eq!(numbers(rest.try_collect().await.unwrap()), [3, 4, 5]);
    transaction.close_portal(portal).await.unwrap();
    transaction.commit().await.unwrap();
    assert_eq!(verdict(&client), Verdict::Clean);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn rows_are_copied_in_and_out_and_an_abandoned_copy_reaches_nobody() {
    const COPY_IN: &str = "COPY bagpool_copied FROM STDIN BINARY";
    run_on(config(), "DROP TABLE IF EXISTS bagpool_copied; CREATE TABLE bagpool_copied (n int)")
        .await;
    let (pool, client) = borrow_from_new_pool().await;
    let mut writer =
        pin!(BinaryCopyInWriter::new(client.copy_in(COPY_IN).await.unwrap(), &[Type::INT4]));
    writer.as_mut().write(&[&7]).await.unwrap();
    assert_eq!(writer.finish().await.unwrap(), 1);
    let _kept_open = client.copy_in::<_, &[u8]>(COPY_IN).await.unwrap();
    drop(client);

    let client = pool.get().await.unwrap();
    let copied = client.copy_out("COPY bagpool_copied TO STDOUT BINARY").await.unwrap();
    let rows: Vec<_> = BinaryCopyOutStream::new(copied, &[Type::INT4]).try_collect().await.unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.get::<i32>(0))), [7]);
    run_on(config(), "DROP TABLE bagpool_copied").await;
}
