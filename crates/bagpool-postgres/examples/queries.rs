//! Cached statements, streamed rows, a transaction, and a session change that nobody inherits.
//!
//! Usage: `cargo run -p bagpool-postgres --example queries -- URL`

use bagpool_postgres::{Pool, PostgresManager};
use futures_util::TryStreamExt;
use tokio_postgres::NoTls;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("give the database's URL")?;
    let pool = Pool::builder(PostgresManager::new(url.parse()?, NoTls)).max_size(1).build()?;
    pool.ready().await?;

    let mut client = pool.get().await?;
    let transaction = client.build_transaction().read_only(true).start().await?;
    let series = transaction.prepare_cached("SELECT generate_series(1, $1)").await?;
    let mut rows = transaction.query_raw(&series, [3]).await?;
    while let Some(row) = rows.try_next().await? {
        println!("row {}", row.get::<_, i32>(0));
    }
    drop(rows);
    transaction.commit().await?;

    client.batch_execute("BEGIN; SET work_mem = '123MB'").await?;
    drop(client);

    let work_mem: String = pool.get().await?.query_one("SHOW work_mem", &[]).await?.get(0);
    println!("the next borrower's work_mem is {work_mem}");
    Ok(())
}
