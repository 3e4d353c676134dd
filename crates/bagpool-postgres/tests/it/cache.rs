use bagpool_postgres::Client;

use crate::support::*;

async fn run_cached(client: &Client, sql: &str) -> Result<u64, tokio_postgres::Error> {
    client.execute(&client.prepare_cached(sql).await?, &[]).await
}

/// One column of the numbered statements that the server holds.
async fn prepared(client: &Client, column: &str) -> Vec<String> {
    let sql = format!(
        "SELECT array(SELECT {column} FROM pg_prepared_statements WHERE statement ~ '^SELECT \\d$' ORDER BY 1)"
    );
    value(client, &sql).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_server_holds_only_the_most_recently_used() {
    for (capacity, expected) in [(0, &[][..]), (2, &["SELECT 1", "SELECT 3"])] {
        let pool = pool_of_one(manager().statement_cache(capacity));
        let client = pool.get().await.unwrap();
        for sql in ["SELECT 1", "SELECT 2", "SELECT 1", "SELECT 3"] {
            run_cached(&client, sql).await.unwrap();
        }
        assert_eq!(prepared(&client, "statement").await, expected);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_cache_survives_a_reset() {
    let (pool, client) = borrow_from_new_pool().await;
    run_cached(&client, "SELECT 1").await.unwrap();
    let names = prepared(&client, "name").await;
    client.batch_execute("BEGIN").await.unwrap();
    drop(client);

    let client = pool.get().await.unwrap();
    run_cached(&client, "SELECT 1").await.unwrap();
    assert_eq!((prepared(&client, "name").await, 1), (names.clone(), names.len()));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn deallocating_does_not_break_the_next_borrower() {
    let (pool, client) = borrow_from_new_pool().await;
    run_cached(&client, "SELECT 1").await.unwrap();
    client.raw().batch_execute("DISCARD ALL").await.unwrap();
    drop(client);
    run_cached(&pool.get().await.unwrap(), "SELECT 1").await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_statement_made_stale_by_a_schema_change_fails_only_once() {
    let (_pool, client) = borrow_from_new_pool().await;
    let create = "DROP TABLE IF EXISTS bagpool_shape; CREATE TABLE bagpool_shape (a int)";
    borrow_from_new_pool().await.1.batch_execute(create).await.unwrap();
    run_cached(&client, "TABLE bagpool_shape").await.unwrap();
    client.batch_execute("ALTER TABLE bagpool_shape ADD b int").await.unwrap();
    assert!(run_cached(&client, "TABLE bagpool_shape").await.is_err());
    run_cached(&client, "TABLE bagpool_shape").await.unwrap();
    client.batch_execute("DROP TABLE bagpool_shape").await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_statement_does_not_carry_a_setting_to_the_next_borrower() {
    let midnight = async |client: &Client| -> std::time::SystemTime {
        let statement = client.prepare_cached("SELECT timestamptz '2020-01-01'").await.unwrap();
        client.query_one(&statement, &[]).await.unwrap().get(0)
    };
    let (pool, client) = borrow_from_new_pool().await;
    client.batch_execute("SET TIME ZONE 'Pacific/Chatham'").await.unwrap();
    let far_away = midnight(&client).await;
    drop(client);
    assert_ne!(midnight(&pool.get().await.unwrap()).await, far_away);
}
