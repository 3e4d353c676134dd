//! Each fault has one meaning, on sim and through the proxy. Only lower bounds on time are
//! checked, so that a loaded machine passes.

use std::time::Instant;

use poolbench_backends::{Backend, Condition, Connection, DbError, Session};
use poolbench_spec::Style;
use tokio::time::timeout;

use crate::rig::{Rig, SETUP_ONLY, env, in_both_styles, ms, on_every_database, plain};

on_every_database!(
    latency_is_added,
    a_stall_holds_traffic_and_then_delivers_it,
    a_refuse_turns_away_only_new_connections,
    the_server_listens_again_after_a_refuse,
    a_reset_closes_what_is_open_and_frees_its_seat,
    a_reset_that_lasts_closes_new_connections,
    a_blackhole_is_silent_for_ever,
    a_slow_connect_delays_only_new_connections,
    a_limit_refuses_in_the_servers_words,
    a_wrong_password_is_refused_in_the_servers_words,
);

fn fault(keys: &str) -> String {
    format!("fault = [{{ {keys} }}]\n")
}

async fn connect_error(rig: &Rig) -> Option<DbError> {
    rig.database.connect().await.err()
}

fn is_mysql(url: Option<&str>) -> bool {
    url.is_some_and(|url| url.starts_with("mysql"))
}

fn latency_is_added(url: Option<&str>) {
    in_both_styles(url, "backend = { connect = '100ms', round_trip = '10ms' }", async |rig| {
        let start = Instant::now();
        let mut connection = rig.connect().await;
        assert!(start.elapsed() >= ms(100));
        let turns = || rig.proxy.as_ref().map(|proxy| proxy.round_trips());
        let (start, turns_before) = (Instant::now(), turns());
        for _ in 0..5 {
            connection.ping().await.unwrap();
        }
        assert!(start.elapsed() >= ms(49));
        assert_eq!(turns(), turns_before.map(|before| before + 5));
    });
}

fn a_stall_holds_traffic_and_then_delivers_it(url: Option<&str>) {
    in_both_styles(url, &fault("kind = 'stall', lasts = '200ms'"), async |rig| {
        let mut connection = rig.connect().await;
        let start = rig.open_window();
        connection.execute(&plain("SELECT 1"), &[]).await.unwrap();
        assert!(start.elapsed() >= ms(200));
    });
}

fn a_refuse_turns_away_only_new_connections(url: Option<&str>) {
    in_both_styles(url, &fault("kind = 'refuse', lasts = '1h'"), async |rig| {
        let mut connection = rig.connect().await;
        rig.open_window();
        rig.eventually(async || matches!(connect_error(rig).await.unwrap(), DbError::Refused(_)))
            .await;
        connection.ping().await.unwrap();
    });
}

fn the_server_listens_again_after_a_refuse(url: Option<&str>) {
    in_both_styles(url, &fault("kind = 'refuse', lasts = '100ms'"), async |rig| {
        let start = rig.open_window();
        rig.eventually(async || connect_error(rig).await.is_none()).await;
        assert!(start.elapsed() >= ms(100));
    });
}

fn a_reset_closes_what_is_open_and_frees_its_seat(url: Option<&str>) {
    let text = fault("kind = 'reset'") + "backend.max_connections = 1";
    in_both_styles(url, &text, async |rig| {
        let mut connection = rig.connect().await;
        rig.open_window();
        rig.connect().await.ping().await.unwrap();
        if rig.style == Style::Tasks && !is_mysql(url) {
            rig.eventually(async || connection.condition() == Condition::Broken).await;
        } else {
            assert_eq!(connection.condition(), Condition::Clean, "nothing has read the socket");
        }
        let outcome = connection.ping().await;
        assert!(matches!(outcome, Err(DbError::Lost(_))), "{outcome:?}");
        assert_eq!(connection.condition(), Condition::Broken);
    });
}

fn a_reset_that_lasts_closes_new_connections(url: Option<&str>) {
    in_both_styles(url, &fault("kind = 'reset', lasts = '1h'"), async |rig| {
        rig.open_window();
        let error = connect_error(rig).await;
        assert!(matches!(error, Some(DbError::Lost(_))), "{error:?}");
    });
}

fn a_blackhole_is_silent_for_ever(url: Option<&str>) {
    let text = fault("kind = 'blackhole', lasts = '20ms'");
    Rig::new(url, &text, SETUP_ONLY, Style::Tasks).run(async |rig| {
        let mut connection = rig.connect().await;
        rig.open_window();
        tokio::time::sleep(ms(30)).await;
        rig.connect().await.ping().await.unwrap();
        assert_eq!(connection.condition(), Condition::Clean);
        assert!(timeout(ms(200), connection.ping()).await.is_err());
        drop(connection);
        rig.eventually(async || rig.proxy.iter().all(|proxy| proxy.reading().open == 0)).await;
    });
}

fn a_slow_connect_delays_only_new_connections(url: Option<&str>) {
    for keys in ["lasts = '1h', delay = '150ms'", "lasts = '150ms'"] {
        in_both_styles(url, &fault(&format!("kind = 'slow-connect', {keys}")), async |rig| {
            let start = rig.open_window();
            rig.connect().await;
            assert!(start.elapsed() >= ms(150));
        });
    }
    in_both_styles(url, &fault("kind = 'slow-connect', lasts = '1h'"), async |rig| {
        let mut connection = rig.connect().await;
        rig.open_window();
        connection.ping().await.unwrap();
    });
}

fn a_limit_refuses_in_the_servers_words(url: Option<&str>) {
    let sqlstate = if is_mysql(url) { "08004" } else { "53300" };
    for text in
        [&fault("kind = 'limit', lasts = '1h', max_connections = 2"), "backend.max_connections = 2"]
    {
        in_both_styles(url, text, async |rig| {
            rig.open_window();
            let (first, _second) = (rig.connect().await, rig.connect().await);
            assert_eq!(connect_error(rig).await.unwrap().code(), sqlstate);
            drop(first);
            rig.eventually(async || connect_error(rig).await.is_none()).await;
        });
    }
}

fn a_wrong_password_is_refused_in_the_servers_words(url: Option<&str>) {
    in_both_styles(url, &fault("kind = 'wrong-password', lasts = '1h'"), async |rig| {
        rig.connect().await;
        rig.open_window();
        let sqlstate = if is_mysql(url) { "28000" } else { "28P01" };
        assert_eq!(connect_error(rig).await.unwrap().code(), sqlstate);
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_proxy_does_not_charge_latency_for_each_chunk() {
    let url = env("POSTGRES") + "?sslmode=disable";
    Rig::new(Some(&url), "backend.round_trip = '100ms'", SETUP_ONLY, Style::Tasks).run(
        async |rig| {
            // 1,000 chunks or more: 100 s if each waited for the last.
            let large = plain("SELECT repeat('x', 1024) FROM generate_series(1, 32000)");
            let mut connection = rig.connect().await;
            let rows = timeout(crate::rig::PATIENCE, connection.execute(&large, &[])).await;
            assert_eq!(rows, Ok(Ok(32_000)));
        },
    );
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn sockets_work_directly_and_through_the_proxy() {
    for server in ["POSTGRES_SOCKET", "MYSQL_SOCKET"] {
        for text in ["", "backend.round_trip = '1ms'"] {
            in_both_styles(Some(&env(server)), text, async |rig| {
                assert_eq!(rig.connect().await.execute(&plain("SELECT 1"), &[]).await, Ok(1));
                assert!(rig.proxy.iter().all(|proxy| proxy.reading().opened == 1));
            });
        }
    }
}
