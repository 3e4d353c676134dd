use bagpool::Error;
use bagpool_postgres::PostgresManager;
use tokio_postgres::NoTls;

use crate::support::*;

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_wrong_password_gives_the_servers_reason_and_can_be_put_right() {
    let mut wrong = config();
    wrong.password("not-the-password");
    let pool = pool_of_one(PostgresManager::new(wrong, NoTls));
    let error = pool.ready().await.unwrap_err();
    let message = error.to_string();
    assert!(matches!(error, Error::Connect(_)));
    assert!(message.contains("password authentication failed"), "{message}");
    assert!(!message.contains("not-the-password"));

    pool.manager().set_config(config());
    pool.ready().await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_connection_that_the_server_ended_is_not_lent() {
    let pool =
        bagpool::Pool::builder(manager()).validate(bagpool::Validate::Always).build().unwrap();
    let first = pid(&pool.get().await.unwrap()).await;
    await_condition(&format!("pg_terminate_backend({first}, 20000)")).await;
    assert_ne!(pid(&pool.get().await.unwrap()).await, first);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn closing_the_pool_ends_its_sessions() {
    let (pool, client) = borrow_from_new_pool().await;
    let pid = pid(&client).await;
    drop(client);
    pool.close();
    pool.closed().await;
    await_condition(&format!("NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = {pid})")).await;
}
