use bagpool::Verdict;
use tokio_postgres::IsolationLevel;

use crate::support::*;

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn only_committed_work_stays() {
    let (_pool, mut client) = borrow_from_new_pool().await;
    client.batch_execute("CREATE TEMP TABLE kept (n int)").await.unwrap();
    let insert = client.prepare("INSERT INTO kept VALUES ($1)").await.unwrap();

    let dropped = client.transaction().await.unwrap();
    dropped.execute(&insert, &[&1]).await.unwrap();
    drop(dropped);

    let mut outer = client.transaction().await.unwrap();
    outer.execute(&insert, &[&2]).await.unwrap();
    for n in [3, 4, 5] {
        let savepoint = outer.transaction().await.unwrap();
        savepoint.execute(&insert, &[&n]).await.unwrap();
        match n {
            3 => drop(savepoint),
            4 => savepoint.rollback().await.unwrap(),
            _ => savepoint.commit().await.unwrap(),
        }
    }
    outer.commit().await.unwrap();
    assert_eq!(
        value::<Vec<i32>>(&client, "SELECT array_agg(n ORDER BY n) FROM kept").await,
        [2, 5]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_transaction_begins_as_asked_and_ends_clean() {
    let (_pool, mut client) = borrow_from_new_pool().await;
    let builder = client.build_transaction().isolation_level(IsolationLevel::RepeatableRead);
    let transaction = builder.read_only(true).deferrable(true).start().await.unwrap();
    for (mode, expected) in
        [("isolation", "repeatable read"), ("read_only", "on"), ("deferrable", "on")]
    {
        let actual: String = value(&transaction, &format!("SHOW transaction_{mode}")).await;
        assert_eq!(actual, expected);
    }
    transaction.rollback().await.unwrap();
    assert_eq!(verdict(&client), Verdict::Clean);
}
