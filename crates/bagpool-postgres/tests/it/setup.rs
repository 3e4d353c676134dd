//! Session set-up and credentials.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use bagpool::{Error, Manager, Pool, Verdict};
use bagpool_postgres::{Client, PostgresManager};
use tokio_postgres::NoTls;

use crate::support::*;

const WHO: &str = "SELECT current_user::text";

/// Each borrower is `pg_monitor`, whatever the one before did.
async fn assert_role_holds(pool: &Pool<impl Manager<Connection = Client>>) {
    for careless in ["SELECT 1", "BEGIN", "RESET ROLE", "SET work_mem = '9MB'", "SELECT 1"] {
        let client = pool.get().await.unwrap();
        assert_eq!(value::<String>(&client, WHO).await, "pg_monitor", "before {careless}");
        client.batch_execute(careless).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_reset_restores_the_setup() {
    let pool = pool_of_one(manager().session_setup("SET ROLE pg_monitor -- for its policies"));
    assert_role_holds(&pool).await;
    assert_eq!((pool.metrics().opened, pool.metrics().resets), (1, 3));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_setup_that_fails_lends_nothing_and_says_why() {
    for (setup, cause) in [("SET ROLE nobody", "nobody"), ("BEGIN; SET ROLE pg_monitor", "BEGIN")] {
        let error = pool_of_one(manager().session_setup(setup)).get().await.unwrap_err();
        assert!(matches!(error, Error::Connect(_)) && error.to_string().contains(cause), "{error}");
    }
}

struct Wrapper {
    manager: PostgresManager<NoTls>,
    passes_on_verdict: bool,
}

impl Manager for Wrapper {
    type Connection = Client;
    type Error = tokio_postgres::Error;

    async fn connect(&self) -> Result<Client, Self::Error> {
        let client = self.manager.connect().await?;
        client.batch_execute("SET ROLE pg_monitor").await?;
        Ok(client)
    }

    async fn validate(&self, client: &mut Client) -> Result<(), Self::Error> {
        self.manager.validate(client).await
    }

    fn verdict(&self, client: &Client) -> Verdict {
        if self.passes_on_verdict { self.manager.verdict(client) } else { Verdict::NeedsReset }
    }

    async fn reset(&self, client: &mut Client) -> Result<(), Self::Error> {
        Manager::reset(&self.manager, client).await
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn no_reset_undoes_what_a_wrapping_manager_set_up() {
    for (passes_on_verdict, connects) in [(true, 4), (false, 5)] {
        let wrapper = Wrapper { manager: manager(), passes_on_verdict };
        let pool = Pool::builder(wrapper).max_size(1).build().unwrap();
        assert_role_holds(&pool).await;
        assert_eq!(pool.metrics().opened, connects);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn credentials_are_fetched_for_each_connect() {
    let (mut without, calls) = (config(), Arc::new(AtomicUsize::new(0)));
    without.password("");
    let counted = calls.clone();
    let manager = PostgresManager::new(without, NoTls).credentials(move |mut given| {
        let call = counted.fetch_add(1, SeqCst);
        async move {
            given.password(config().get_password().unwrap());
            if call < 2 { Ok(given) } else { Err("the vault is sealed") }
        }
    });
    let pool = Pool::builder(manager).acquire_timeout(Duration::from_secs(5)).build().unwrap();
    let _held = (pool.get().await.unwrap(), pool.get().await.unwrap());
    let error = pool.get().await.unwrap_err().to_string();
    assert!(error.contains("no credentials: the vault is sealed"), "{error}");
}
