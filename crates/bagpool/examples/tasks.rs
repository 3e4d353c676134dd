//! Many tasks share a few connections, through a failover and a graceful close.

use std::convert::Infallible;
use std::sync::Mutex;
use std::time::Duration;

use bagpool::{Manager, Pool};
use tokio::task::JoinSet;
use tokio::time::sleep;

/// Its "connections" are just the name of the server that they were made to.
struct Cluster {
    primary: Mutex<&'static str>,
}

impl Manager for Cluster {
    type Connection = &'static str;
    type Error = Infallible;

    async fn connect(&self) -> Result<&'static str, Infallible> {
        sleep(Duration::from_millis(5)).await;
        Ok(*self.primary.lock().unwrap())
    }

    async fn validate(&self, _: &mut &'static str) -> Result<(), Infallible> {
        Ok(())
    }
}

async fn serve_requests(pool: &Pool<Cluster>) -> Result<(), bagpool::Error<Infallible>> {
    let request = |pool: Pool<Cluster>| async move {
        let connection = pool.get().await?;
        sleep(Duration::from_millis(1)).await;
        Ok(*connection)
    };
    let requests: JoinSet<_> = (0..100).map(|_| request(pool.clone())).collect();
    let mut servers = requests.join_all().await.into_iter().collect::<Result<Vec<_>, _>>()?;
    servers.dedup();
    println!("served by {servers:?}; {}", pool.status());
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pool = Pool::builder(Cluster { primary: Mutex::new("east") }).max_size(4).build()?;
    serve_requests(&pool).await?;

    pool.suspend();
    *pool.manager().primary.lock().unwrap() = "west";
    pool.evict_all();
    pool.resume();
    serve_requests(&pool).await?;

    pool.close();
    pool.closed().await;
    println!("{:#?}", pool.metrics());
    Ok(())
}
