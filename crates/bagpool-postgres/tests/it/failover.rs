//! A real primary, and a standby that is promoted.

use std::time::{Duration, Instant};

use bagpool_postgres::{Pool, PostgresManager};
use tokio::time::sleep;
use tokio_postgres::config::TargetSessionAttrs;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Config, NoTls};

use crate::support::*;

const WRITE: &str = "INSERT INTO events DEFAULT VALUES";
const SIZE: usize = 4;

async fn full_pool(config: Config) -> Pool<NoTls> {
    let manager = PostgresManager::new(config, NoTls);
    let pool = bagpool::Pool::builder(manager).max_size(SIZE).min_idle(SIZE).build().unwrap();
    pool.ready().await.unwrap();
    pool
}

fn both_hosts(target: TargetSessionAttrs) -> Config {
    let mut config = server("PRIMARY");
    config.host("127.0.0.1").port(server("STANDBY").get_ports()[0]).target_session_attrs(target);
    config
}

/// Writes once on each of the pool's connections, and says how many were refused.
async fn refused_writes(pool: &Pool<NoTls>, in_transaction: bool) -> usize {
    let (mut held, mut refused) = (Vec::new(), 0);
    while held.len() < SIZE {
        let mut client = pool.get().await.unwrap();
        let outcome = if in_transaction {
            client.transaction().await.unwrap().batch_execute(WRITE).await
        } else {
            client.batch_execute(WRITE).await
        };
        if let Err(error) = outcome {
            assert_eq!(error.code(), Some(&SqlState::READ_ONLY_SQL_TRANSACTION));
            refused += 1;
        }
        held.push(client);
    }
    refused
}

/// One test, since a standby can be promoted only once.
#[tokio::test]
#[ignore = "needs PostgreSQL with a standby"]
async fn a_pool_follows_the_primary_and_stays_on_a_replica() {
    let create = "SET synchronous_commit = remote_apply; CREATE TABLE events ()";
    run_on(server("PRIMARY"), "ALTER SYSTEM SET synchronous_standby_names = '*'").await;
    run_on(server("PRIMARY"), "SELECT pg_reload_conf(), pg_sleep(0.5)").await;
    run_on(server("PRIMARY"), create).await;

    let chosen = full_pool(both_hosts(TargetSessionAttrs::ReadOnly)).await;
    let (replica, start) = (full_pool(server("STANDBY")).await, Instant::now());
    for _ in 0..50 {
        assert_eq!(refused_writes(&chosen, false).await, SIZE);
        assert_eq!(refused_writes(&replica, false).await, SIZE);
    }
    assert_eq!(chosen.metrics().closed, 0);
    assert!(replica.metrics().closed <= 2 + start.elapsed().as_secs());

    let insistent = full_pool(server("STANDBY")).await;
    assert!(
        insistent.get().await.unwrap().build_transaction().read_only(false).start().await.is_err()
    );
    until(async || insistent.metrics().closed == 1).await;

    let strict = full_pool(both_hosts(TargetSessionAttrs::ReadWrite)).await;
    let any = full_pool(both_hosts(TargetSessionAttrs::Any)).await;
    let by_name = full_pool(server("PRIMARY")).await;
    let plain_sql = full_pool(both_hosts(TargetSessionAttrs::ReadWrite)).await;
    assert_eq!(refused_writes(&any, true).await, 0);

    run_on(server("STANDBY"), "SELECT pg_promote()").await;
    run_on(server("PRIMARY"), "ALTER SYSTEM SET default_transaction_read_only = on").await;
    run_on(server("PRIMARY"), "SELECT pg_reload_conf(), pg_sleep(0.5)").await;

    for (pool, in_transaction) in [(&strict, false), (&any, true)] {
        assert_eq!(refused_writes(pool, in_transaction).await, 1);
        assert_eq!(refused_writes(pool, in_transaction).await, 0);
        assert_eq!(pool.metrics().opened, 2 * SIZE as u64);
    }

    // The borrower might have made this session read-only, so the reset asks the server.
    assert!(
        plain_sql.get().await.unwrap().batch_execute(&format!("BEGIN; {WRITE}")).await.is_err()
    );
    until(async || plain_sql.metrics().closed > 0).await;
    assert_eq!(refused_writes(&plain_sql, false).await, 0);

    // Its host's name still leads to the old primary for a while.
    assert_eq!(refused_writes(&by_name, false).await, SIZE);
    by_name.manager().set_config(server("STANDBY"));
    until(async || refused_writes(&by_name, false).await == 0).await;
}

async fn until(holds: impl AsyncFn() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < Duration::from_secs(30), "it never came about");
        sleep(Duration::from_millis(20)).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_in_a_transaction_that_was_made_read_only_is_no_failover() {
    let (pool, client) = borrow_from_new_pool().await;
    let (first, write) = (pid(&client).await, "DELETE FROM pg_description WHERE false");
    assert!(client.batch_execute(&format!("SET TRANSACTION READ ONLY; {write}")).await.is_err());
    drop(client);
    let mut client = pool.get().await.unwrap();
    let transaction = client.build_transaction().read_only(true).start().await.unwrap();
    assert!(transaction.batch_execute(write).await.is_err());
    drop(transaction);
    let transaction = client.transaction().await.unwrap();
    transaction.batch_execute("SET TRANSACTION READ ONLY").await.unwrap();
    assert!(transaction.batch_execute(write).await.is_err());
    drop(transaction);
    client.batch_execute("SET default_transaction_read_only = on").await.unwrap();
    assert!(client.batch_execute(write).await.is_err());
    drop(client);
    assert_eq!(pid(&pool.get().await.unwrap()).await, first);
}
