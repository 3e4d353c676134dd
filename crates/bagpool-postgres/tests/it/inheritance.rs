//! No borrower inherits anything from the last.

use bagpool::Verdict;
use bagpool_postgres::{Client, PostgresManager, Reset};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use tokio_postgres::NoTls;

use crate::support::*;

const SET: &str = "SELECT set_config('work_mem', '77MB', false)";
const NO_PARAMS: [i32; 0] = [];

/// All of the session's state that SQL can see.
async fn snapshot(client: &Client) -> String {
    let sql = "SELECT concat_ws(' ', current_user, session_user, current_setting('work_mem'),
        current_setting('transaction_isolation'), txid_current_if_assigned() IS NULL,
        (SELECT count(*) FROM pg_cursors WHERE name <> ''),
        (SELECT count(*) FROM pg_listening_channels()),
        (SELECT count(*) FROM pg_class WHERE relnamespace = pg_my_temp_schema()),
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
        (SELECT count(*) FROM pg_prepared_statements WHERE from_sql))";
    client.query_one(sql, &[]).await.map_or_else(|_| "failed".into(), |row| row.get(0))
}

/// Checks that `change` really changes the session and that the next borrower sees none of it.
/// Says whether that borrower had the same connection.
async fn is_undone(what: &str, change: impl AsyncFnOnce(&mut Client)) -> bool {
    let (pool, mut client) = borrow_from_new_pool().await;
    let (first, fresh) = (pid(&client).await, snapshot(&client).await);
    change(&mut client).await;
    assert_ne!(verdict(&client), Verdict::Clean, "{what}");
    assert_ne!(snapshot(&client).await, fresh, "{what} changed nothing");
    drop(client);
    let client = pool.get().await.unwrap();
    assert_eq!(snapshot(&client).await, fresh, "{what}");
    pid(&client).await == first
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn plain_sql_is_undone_on_the_same_connection() {
    for sql in [
        "BEGIN ISOLATION LEVEL SERIALIZABLE",
        "BEGIN; SELECT 1 / 0",
        "SELECT 1; SET work_mem = '77MB'",
        "/* SELECT */ SET ROLE pg_monitor",
        "SET SESSION AUTHORIZATION pg_monitor",
        "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE",
        "UPDATE pg_settings SET setting = '77MB' WHERE name = 'work_mem'",
        "DO $$ BEGIN SET work_mem = '77MB'; END $$",
        "DECLARE rows CURSOR WITH HOLD FOR SELECT 1",
        "LISTEN news",
        "CREATE TEMP TABLE scratch ()",
        "SELECT 1 INTO TEMP scratch",
        "SELECT pg_advisory_lock(pg_backend_pid())",
    ] {
        assert!(is_undone(sql, async |c| drop(c.batch_execute(sql).await)).await, "{sql}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_way_to_the_server_is_watched() {
    is_undone("query", async |c| drop(c.query(SET, &[]).await)).await;
    is_undone("query_one", async |c| drop(c.query_one(SET, &[]).await)).await;
    is_undone("query_opt", async |c| drop(c.query_opt(SET, &[]).await)).await;
    is_undone("query_typed", async |c| drop(c.query_typed(SET, &[]).await)).await;
    is_undone("execute", async |c| drop(c.execute(SET, &[]).await)).await;
    is_undone("simple_query", async |c| drop(c.simple_query(SET).await)).await;
    is_undone("raw", async |c| drop(c.raw().batch_execute(SET).await)).await;
    is_undone("raw_mut", async |c| drop(c.raw_mut().batch_execute(SET).await)).await;
    is_undone("query_raw", async |c| {
        c.query_raw(SET, NO_PARAMS).await.unwrap().count().await;
    })
    .await;
    is_undone("a cached statement in a transaction", async |c| {
        let transaction = c.transaction().await.unwrap();
        let statement = transaction.prepare_cached(SET).await.unwrap();
        transaction.execute(&statement, &[]).await.unwrap();
        transaction.commit().await.unwrap();
    })
    .await;
    is_undone("a forgotten transaction", async |c| {
        std::mem::forget(c.transaction().await.unwrap());
        c.execute("SELECT txid_current()", &[]).await.unwrap();
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn what_no_reset_undoes_closes_the_connection() {
    let sql = "PREPARE mine AS SELECT 1";
    assert!(!is_undone(sql, async |c| c.batch_execute(sql).await.unwrap()).await);
    let (_pool, client) = borrow_from_new_pool().await;
    drop(client.cancel_token());
    assert_eq!(verdict(&client), Verdict::Broken);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn ordinary_use_returns_with_no_round_trip() {
    let (pool, mut client) = borrow_from_new_pool().await;
    let pid = pid(&client).await;
    let rows = client.query_raw("SELECT generate_series(1, $1)", [500]).await.unwrap();
    assert_eq!(rows.try_collect::<Vec<_>>().await.unwrap().len(), 500);
    let mut transaction = client.transaction().await.unwrap();
    transaction.transaction().await.unwrap().rollback().await.unwrap();
    transaction.commit().await.unwrap();
    client.batch_execute("SELECT 'the last'").await.unwrap();
    drop(client);
    assert_eq!(pool.status().idle, 1);
    await_condition(&format!("query LIKE '%the last%' FROM pg_stat_activity WHERE pid = {pid}"))
        .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_abandoned_query_is_cancelled_after_a_cancellation_or_a_panic() {
    for panics in [false, true] {
        let (pool, client) = borrow_from_new_pool().await;
        let first = pid(&client).await;
        let running = format!(
            "EXISTS (SELECT FROM pg_stat_activity WHERE pid = {first} AND wait_event = 'PgSleep')"
        );
        let borrower = tokio::spawn(async move {
            for _pipelined in 0..2 {
                assert!(client.batch_execute("SELECT pg_sleep(600)").now_or_never().is_none());
            }
            await_condition(&running).await;
            assert!(!panics, "the borrower panics");
        });
        assert_eq!(borrower.await.is_err(), panics);
        assert_ne!(pid(&pool.get().await.unwrap()).await, first);
        await_condition(&format!("NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = {first})"))
            .await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_half_read_stream_is_not_clean() {
    let (pool, client) = borrow_from_new_pool().await;
    let mut rows = client.query_raw("SELECT generate_series(1, $1)", [50_000]).await.unwrap();
    rows.try_next().await.unwrap();
    drop(rows);
    assert_eq!(verdict(&client), Verdict::NeedsReset);
    drop(client);
    assert_eq!(value::<i32>(&pool.get().await.unwrap(), "SELECT 42").await, 42);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_reset_keeps_the_options_given_at_connect_time() {
    let mut config = config();
    config.options("-c default_transaction_read_only=on -c work_mem=5MB -c role=pg_monitor");
    let pool = pool_of_one(PostgresManager::new(config, NoTls));
    let client = pool.get().await.unwrap();
    let first = pid(&client).await;
    let change = "SET default_transaction_read_only = off; SET work_mem = '77MB'; SET ROLE NONE";
    client.batch_execute(change).await.unwrap();
    drop(client);

    let client = pool.get().await.unwrap();
    let sql = "SELECT concat_ws(' ', current_setting('transaction_read_only'),
        current_setting('work_mem'), current_user, pg_backend_pid())";
    assert_eq!(value::<String>(&client, sql).await, format!("on 5MB pg_monitor {first}"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn only_reset_always_undoes_what_a_function_hides() {
    let hidden = "SELECT query_to_xml('SELECT set_' || 'config(''work_mem'', ''77MB'', false)', true, true, '')";
    for (when, inherited) in [(Reset::WhenDirty, true), (Reset::Always, false)] {
        let pool = pool_of_one(manager().reset(when));
        pool.get().await.unwrap().batch_execute(hidden).await.unwrap();
        let work_mem: String = value(&pool.get().await.unwrap(), "SHOW work_mem").await;
        assert_eq!((work_mem == "77MB", pool.metrics().opened), (inherited, 1));
    }
}
