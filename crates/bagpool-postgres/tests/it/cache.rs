use std::error::Error;

use bagpool::Verdict;
use bagpool_postgres::Client;
use bytes::BytesMut;
use futures_util::TryStreamExt;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use crate::support::*;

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
async fn a_statement_made_stale_by_a_schema_change_is_prepared_again() {
    let (_pool, client) = borrow_from_new_pool().await;
    run_on(config(), "DROP TABLE IF EXISTS bagpool_shape; CREATE TABLE bagpool_shape (a int)")
        .await;
    let insert = "INSERT INTO bagpool_shape VALUES ($1) RETURNING *";
    let held = client.prepare_cached(insert).await.unwrap();
    run_on(config(), "ALTER TABLE bagpool_shape ADD b int").await;
    assert_eq!(client.query_one(&held, &[&1]).await.unwrap().len(), 2);
    run_on(config(), "ALTER TABLE bagpool_shape ADD c int").await;
    let rows = client.query_raw(&client.prepare_cached(insert).await.unwrap(), [2]).await.unwrap();
    assert_eq!(rows.try_collect::<Vec<_>>().await.unwrap()[0].len(), 3);
    assert_eq!(run_cached(&client, "TABLE bagpool_shape").await.unwrap(), 2, "each ran once");
    assert_eq!(verdict(&client), Verdict::Clean);

    let find = "SELECT 1 FROM bagpool_shape WHERE a = $1";
    client.prepare_cached(find).await.unwrap();
    run_on(config(), "ALTER TABLE bagpool_shape ALTER a TYPE text").await;
    // The server was to get a number, so this one call cannot succeed.
    assert!(client.query(&client.prepare_cached(find).await.unwrap(), &[&1]).await.is_err());
    client.query_one(&client.prepare_cached(find).await.unwrap(), &[&"1"]).await.unwrap();
    run_on(config(), "DROP TABLE bagpool_shape").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn in_a_transaction_a_stale_statement_fails_once_for_the_whole_pool() {
    const SQL: &str = "TABLE bagpool_stale";
    run_on(config(), "DROP TABLE IF EXISTS bagpool_stale; CREATE TABLE bagpool_stale ()").await;
    let pool = bagpool::Pool::builder(manager()).build().unwrap();
    let mut clients = [pool.get().await.unwrap(), pool.get().await.unwrap()];
    for client in &clients {
        run_cached(client, SQL).await.unwrap();
    }
    run_on(config(), "ALTER TABLE bagpool_stale ADD a int").await;
    let mut codes = Vec::new();
    for client in &mut clients {
        let outcome = run_cached(&client.transaction().await.unwrap(), SQL).await;
        codes.push(outcome.err().map(|error| error.code().cloned()));
    }
    assert_eq!(codes, [Some(Some(SqlState::FEATURE_NOT_SUPPORTED)), None]);

    run_on(config(), "ALTER TABLE bagpool_stale ADD b int").await;
    clients[1].batch_execute("BEGIN").await.unwrap();
    let error = run_cached(&clients[1], SQL).await.unwrap_err();
    assert_eq!(error.code(), Some(&SqlState::FEATURE_NOT_SUPPORTED));
    run_on(config(), "DROP TABLE bagpool_stale").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn local_settings_and_everyday_errors_cost_neither_the_cache_nor_a_reset() {
    let table = "bagpool_readings (id int PRIMARY KEY, temp1 text)";
    run_on(config(), &format!("DROP TABLE IF EXISTS bagpool_readings; CREATE TABLE {table}")).await;
    let insert = "INSERT INTO bagpool_readings (id, temp1) VALUES (1, '; discard')";
    let pool = pool_of_one(manager());
    for (number, local) in [
        "SET LOCAL app.tenant = '7'",
        "SELECT set_config('app.tenant', '7', true)",
        "SELECT set_config(lower('APP.TENANT'), '7', true)",
        "SET LOCAL ROLE NONE",
    ]
    .into_iter()
    .enumerate()
    {
        let mut client = pool.get().await.unwrap();
        let transaction = client.transaction().await.unwrap();
        transaction.batch_execute(local).await.unwrap();
        run_cached(&transaction, &format!("SELECT {number}")).await.unwrap();
        if run_cached(&transaction, insert).await.is_ok() {
            transaction.commit().await.unwrap();
        }
    }
    let client = pool.get().await.unwrap();
    let error = run_cached(&client, insert).await.unwrap_err();
    assert_eq!(error.code(), Some(&SqlState::UNIQUE_VIOLATION));
    let error = client.query_one("SELECT 1 WHERE false", &[]).await.unwrap_err();
    assert_eq!(error.to_string(), "query returned an unexpected number of rows");
    assert_eq!(value::<String>(&client, "SELECT current_setting('app.tenant')").await, "");
    assert_eq!(prepared(&client, "name").await.len(), 4);
    assert_eq!((verdict(&client), pool.metrics().resets), (Verdict::Clean, 0));
    run_on(config(), "DROP TABLE bagpool_readings").await;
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
    let mut client = pool.get().await.unwrap();
    assert_ne!(midnight(&client).await, far_away);

    let transaction = client.transaction().await.unwrap();
    transaction.batch_execute("SET LOCAL TIME ZONE 'Pacific/Chatham'").await.unwrap();
    assert_eq!(midnight(&transaction).await, far_away);
    transaction.commit().await.unwrap();
    assert_ne!(midnight(&client).await, far_away);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_cached_statement_is_not_read_again_under_a_borrowers_time_zone() {
    run_on(config(), "DROP TABLE IF EXISTS bagpool_zone; SELECT 1 INTO bagpool_zone").await;
    let sql = "SELECT extract(epoch FROM timestamptz '2024-01-01')::int8 FROM bagpool_zone";
    let (_pool, mut client) = borrow_from_new_pool().await;
    let statement = client.prepare_cached(sql).await.unwrap();
    let epoch =
        async |client: &Client| client.query_one(&statement, &[]).await.unwrap().get::<_, i64>(0);
    let usual = epoch(&client).await;
    run_on(config(), "ANALYZE bagpool_zone").await;
    let transaction = client.transaction().await.unwrap();
    transaction.batch_execute("SET LOCAL TIME ZONE 'Pacific/Chatham'").await.unwrap();
    assert_ne!(epoch(&transaction).await, usual);
    transaction.commit().await.unwrap();
    assert_eq!(epoch(&client).await, usual);
    run_on(config(), "DROP TABLE bagpool_zone").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn nothing_is_cached_under_a_search_path_that_a_parameter_names() {
    let (_pool, mut client) = borrow_from_new_pool().await;
    let transaction = client.transaction().await.unwrap();
    let set = "SELECT set_config($1, $2, true)";
    transaction.execute(set, &[&"search_path", &"public"]).await.unwrap();
    run_cached(&transaction, "SELECT 1").await.unwrap();
    assert_eq!(prepared(&transaction, "name").await, [] as [String; 0]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_parameter_follows_its_column_to_a_new_type() {
    let migrate = async |sql: &str| {
        run_on(config(), &format!("SET search_path = bagpool_types; {sql}")).await
    };
    migrate("DROP SCHEMA IF EXISTS bagpool_types CASCADE; CREATE SCHEMA bagpool_types").await;
    migrate("CREATE DOMAIN old AS text; CREATE TABLE t (n int, d old)").await;
    let (_pool, client) = borrow_from_new_pool().await;
    let [number, text] =
        ["n", "d"].map(|it| format!("INSERT INTO bagpool_types.t ({it}) VALUES ($1)"));
    let statements = [client.prepare_cached(&number).await, client.prepare_cached(&text).await];
    let [number, text] = statements.map(Result::unwrap);
    migrate("ALTER TABLE t ALTER n TYPE bigint").await;
    client.execute(&number, &[&1_i64]).await.unwrap();
    migrate("ALTER TABLE t ALTER d TYPE text; DROP DOMAIN old").await;
    client.execute(&text, &[&AnyText]).await.unwrap();
    migrate("DROP SCHEMA bagpool_types CASCADE").await;
}

/// Like an enum of the application's, it fits the old type and the new.
#[derive(Debug)]
struct AnyText;

impl ToSql for AnyText {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Send + Sync>> {
        "text".to_sql(&Type::TEXT, out)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
