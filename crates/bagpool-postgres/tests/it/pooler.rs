//! Behind PgBouncer.

use std::time::Duration;

use bagpool_postgres::{Client, PostgresManager};
use tokio::time::timeout;
use tokio_postgres::NoTls;

use crate::support::*;

async fn text(client: &Client, sql: &str) -> String {
    client.query_typed_one(sql, &[]).await.unwrap().get(0)
}

#[tokio::test]
#[ignore = "needs PgBouncer"]
async fn statements_of_other_clients_close_no_connection() {
    let mut config = server("PGBOUNCER");
    // A database that no other test uses, and so a pool of sessions for this one alone.
    config.dbname("postgres").application_name("shop");
    run_on(config.clone(), "PREPARE somebody_elses AS SELECT 1").await;
    let pool = pool_of_one(PostgresManager::new(config, NoTls));
    for careless in ["BEGIN; SET work_mem = '77MB'", "SET work_mem = '77MB'"] {
        pool.get().await.unwrap().batch_execute(careless).await.unwrap();
        let sql = "SELECT concat_ws(' ', current_setting('application_name'),
            current_setting('work_mem') = '77MB', (SELECT count(*) FROM pg_prepared_statements))";
        assert_eq!(text(&pool.get().await.unwrap(), sql).await, "shop f 1");
    }
    assert_eq!((pool.metrics().opened, pool.metrics().resets), (1, 2));
}

#[tokio::test]
#[ignore = "needs PgBouncer"]
async fn a_setup_needs_a_session_of_its_own() {
    let manager =
        |name| PostgresManager::new(server(name), NoTls).session_setup("SET ROLE pg_monitor");
    let error = pool_of_one(manager("PGBOUNCER")).get().await.unwrap_err();
    assert!(matches!(error, bagpool::Error::Connect(_)));
    assert!(error.to_string().contains("SET LOCAL"), "{error}");

    let pool = pool_of_one(manager("PGBOUNCER_SESSION").session_pooler());
    pool.get().await.unwrap().batch_execute("RESET ROLE").await.unwrap();
    assert_eq!(text(&pool.get().await.unwrap(), "SELECT current_user::text").await, "pg_monitor");
}

#[tokio::test]
#[ignore = "needs PgBouncer"]
async fn abandoned_queries_do_not_pile_up_on_the_server() {
    let pool = pool_of_one(PostgresManager::new(server("PGBOUNCER"), NoTls));
    let (_observer_pool, observer) = borrow_from_new_pool().await;
    let running = "SELECT count(*) FROM pg_stat_activity
        WHERE state = 'active' AND query LIKE 'SELECT pg_sleep(601)%'";
    for _ in 0..5 {
        let client = pool.get().await.unwrap();
        assert_eq!(value::<i64>(&observer, running).await, 0);
        let slow = client.batch_execute("SELECT pg_sleep(601)");
        assert!(timeout(Duration::from_millis(50), slow).await.is_err());
    }
    pool.close();
    pool.closed().await;
}
