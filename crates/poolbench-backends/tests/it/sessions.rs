//! What is alike on every backend: the counts, the statement cache and transactions.

use futures_util::future::BoxFuture;
use poolbench_backends::{
    Backend, Condition, Connection, DbError, DynSession, Null, Reading, Session, TransactionBody,
    now,
};
use poolbench_spec::{Prepare, Style};

use crate::rig::{Rig, SETUP_ONLY, in_both_styles, on_every_database, plain, statement};

on_every_database!(
    each_way_to_prepare_costs_its_round_trips,
    the_least_recently_used_statement_is_evicted,
    an_open_transaction_is_dirty_until_it_ends,
    a_transaction_step_ends_clean,
    a_discarded_connection_is_broken_and_counted,
);

fn each_way_to_prepare_costs_its_round_trips(url: Option<&str>) {
    in_both_styles(url, "", async |rig| {
        let (mut connection, meter) = (rig.connect().await, rig.database.meter());
        for (prepare, trips, prepares) in
            [(Prepare::Plain, 3, 0), (Prepare::EachTime, 6, 3), (Prepare::Cached, 4, 1)]
        {
            let before = meter.read();
            for _ in 0..3 {
                connection.execute(&statement(0, "SELECT 1", prepare), &[]).await.unwrap();
            }
            assert_eq!(meter.read().round_trips - before.round_trips, trips, "{prepare:?}");
            assert_eq!(meter.read().prepares - before.prepares, prepares, "{prepare:?}");
        }
        connection.ping().await.unwrap();
        assert_eq!((meter.read().round_trips, meter.read().pings), (14, 1));
    });
}

fn the_least_recently_used_statement_is_evicted(url: Option<&str>) {
    for (size, prepares) in [(0, 7), (2, 4), (3, 3)] {
        in_both_styles(url, &format!("pool.statement_cache = {size}"), async |rig| {
            let mut connection = rig.connect().await;
            for id in [1, 2, 1, 3, 1, 2, 2] {
                let statement = statement(id, &format!("/* {id} */ SELECT 1"), Prepare::Cached);
                connection.execute(&statement, &[]).await.unwrap();
            }
            assert_eq!(rig.database.meter().read().prepares, prepares);
        });
    }
}

fn an_open_transaction_is_dirty_until_it_ends(url: Option<&str>) {
    in_both_styles(url, "", async |rig| {
        let mut connection = rig.connect().await;
        let begin = statement(0, "begin", Prepare::Cached);
        connection.execute(&begin, &[]).await.unwrap();
        assert_eq!(connection.condition(), Condition::Dirty);
        connection.execute(&plain("COMMIT"), &[]).await.unwrap();
        assert_eq!(connection.condition(), Condition::Clean);
        connection.execute(&begin, &[]).await.unwrap();
        connection.reset().await.unwrap();
        assert_eq!(connection.condition(), Condition::Clean);
        assert_eq!(rig.database.meter().read().round_trips, 4);
    });
}

/// Runs this SQL, and then ends in this way.
pub struct Body(pub &'static str, pub Result<(), DbError>);

impl TransactionBody for Body {
    fn run<'a>(
        &'a mut self,
        session: &'a mut dyn DynSession,
    ) -> BoxFuture<'a, Result<(), DbError>> {
        Box::pin(async {
            session.execute_boxed(&plain(self.0), &[]).await?;
            self.1.clone()
        })
    }
}

fn a_transaction_step_ends_clean(url: Option<&str>) {
    in_both_styles(url, "", async |rig| {
        let mut connection = rig.connect().await;
        for outcome in [Ok(()), Err(DbError::server("40001", "try again"))] {
            assert_eq!(
                connection.transaction(&mut Body("SELECT 1", outcome.clone())).await,
                outcome
            );
            assert_eq!(connection.condition(), Condition::Clean);
        }
        assert_eq!(rig.database.meter().read().round_trips, 6);
    });
}

fn a_discarded_connection_is_broken_and_counted(url: Option<&str>) {
    in_both_styles(url, "", async |rig| {
        let (mut first, _second) = (rig.connect().await, rig.connect().await);
        first.ping().await.unwrap();
        first.discard();
        assert_eq!(first.condition(), Condition::Broken);
        assert!(matches!(first.ping().await, Err(DbError::Lost(_))));
        drop(first);
        let expected = Reading {
            opened: 2,
            closed: 1,
            open: 1,
            peak_open: 2,
            round_trips: 1,
            pings: 1,
            ..Reading::default()
        };
        assert_eq!((rig.database.meter().read(), rig.database.meter().open()), (expected, 1));
    });
}

#[test]
fn null_counts_like_the_others() {
    let null = Null::new(1);
    let mut connection = now(null.connect()).unwrap();
    for id in [1, 1, 2, 1] {
        now(connection.execute(&statement(id, "SELECT 1", Prepare::Cached), &[])).unwrap();
    }
    let reading = null.meter().read();
    assert_eq!((reading.open, reading.prepares, reading.round_trips), (1, 3, 7));
}

/// Each of 100,000 clients has room for them, whether or not it holds a connection.
#[test]
fn futures_are_small() {
    Rig::new(None, "", SETUP_ONLY, Style::Tasks).run(async |rig| {
        let mut connection = rig.connect().await;
        assert!(size_of_val(&rig.database.connect()) <= 64);
        assert!(size_of_val(&connection.execute(&plain(""), &[])) <= 64);
        assert!(size_of_val(&connection.ping()) <= 64);
    });
}
