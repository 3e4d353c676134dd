use std::time::Duration;

use bagpool::{Manager, Verdict};
use bagpool_postgres::{Client, Pool, Pooled, PostgresManager};
use tokio_postgres::types::FromSqlOwned;
use tokio_postgres::{Config, NoTls};

pub fn server(name: &str) -> Config {
    let variable = format!("POOLBENCH_TEST_{name}");
    std::env::var(&variable).expect(&variable).parse().unwrap()
}

pub fn config() -> Config {
    server("POSTGRES")
}

pub fn manager() -> PostgresManager<NoTls> {
    PostgresManager::new(config(), NoTls)
}

/// With one connection, the next borrower is sure to get the last one's, or its replacement.
pub fn pool_of_one(manager: PostgresManager<NoTls>) -> Pool<NoTls> {
    Pool::builder(manager).max_size(1).build().unwrap()
}

pub async fn borrow_from_new_pool() -> (Pool<NoTls>, Pooled<NoTls>) {
    let pool = pool_of_one(manager());
    let client = pool.get().await.unwrap();
    (pool, client)
}

pub async fn value<T: FromSqlOwned>(client: &Client, sql: &str) -> T {
    client.query_one(sql, &[]).await.unwrap().get(0)
}

pub async fn pid(client: &Client) -> i32 {
    value(client, "SELECT pg_backend_pid()").await
}

pub fn verdict(client: &Client) -> Verdict {
    manager().verdict(client)
}

/// Runs SQL on a connection of its own.
pub async fn run_on(config: Config, sql: &str) {
    let pool = pool_of_one(PostgresManager::new(config, NoTls));
    pool.get().await.unwrap().batch_execute(sql).await.unwrap();
}

pub async fn run_cached(client: &Client, sql: &str) -> Result<u64, tokio_postgres::Error> {
    client.execute(&client.prepare_cached(sql).await?, &[]).await
}

/// Asks on a connection of its own until `condition` holds.
pub async fn await_condition(condition: &str) {
    let (_pool, observer) = borrow_from_new_pool().await;
    let holds = async {
        while !value::<bool>(&observer, &format!("SELECT {condition}")).await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), holds).await.expect(condition);
}
