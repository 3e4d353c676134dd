//! What the preflight does alike on PostgreSQL and MySQL.

use std::net::TcpListener;

use poolbench_backends::preflight::{self, Rights};
use poolbench_backends::{Connection, DbError, Session};
use poolbench_spec::{Scalar, Style};

use crate::rig::{
    ALL_RIGHTS, Rig, SETUP_ONLY, env, in_both_styles, one_query, plain, prepare, refusal,
};
use crate::sessions::Body;

const SERVERS: [&str; 2] = ["POSTGRES", "MYSQL"];

fn with_table(name: &str) -> String {
    format!(
        "backend.setup = ['DROP TABLE IF EXISTS {name}', 'CREATE TABLE {name} (id int PRIMARY KEY)']\n"
    )
}

fn assert_rows(url: &str, table: &str, rows: u64) {
    Rig::new(Some(url), "", SETUP_ONLY, Style::Threads).run(async |rig| {
        let select = plain(&format!("SELECT * FROM {table}"));
        assert_eq!(rig.connect().await.execute(&select, &[]).await, Ok(rows));
    });
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let error =
        prepare(&format!("postgres://me:secret@{address}/db"), "", ALL_RIGHTS).err().unwrap();
    assert_eq!(
        error.to_string(),
        format!("cannot connect to {address}: connection lost: no answer within 5s")
    );
    assert!(!error.is_usage());
}

#[test]
fn a_server_that_is_down_is_named() {
    for scheme in ["postgres", "mysql"] {
        let url = format!("{scheme}://me:secret@/db?host={}/absent", env!("CARGO_TARGET_TMPDIR"));
        let error = preflight::inspect(&url.parse().unwrap()).unwrap_err();
        let message = error.to_string();
        assert!(!error.is_usage() && message.contains("/absent") && !message.contains("secret"));
    }
}

#[test]
#[ignore = "needs PostgreSQL, PgBouncer and MariaDB"]
fn a_wrong_password_gives_the_servers_reason() {
    for (server, reason) in
        [("POSTGRES", "28P01"), ("MYSQL", "28000"), ("PGBOUNCER", "authentication failed")]
    {
        let error = prepare(&(env(server) + "?password=secret"), "", ALL_RIGHTS).err().unwrap();
        let message = error.to_string();
        assert!(
            !error.is_usage() && message.contains(reason) && !message.contains("secret"),
            "{message}"
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn available_connections_allow_for_limits_and_other_clients() {
    for (server, product) in [("POSTGRES", "PostgreSQL "), ("MYSQL", "MariaDB ")] {
        let inspect = |url: &str| preflight::inspect(&url.parse().unwrap()).unwrap();
        let info = inspect(&env(server));
        assert!(info.version.starts_with(product) && info.local, "{info:?}");
        assert_eq!((&*info.database, info.max_connections), ("poolbench", 300));
        assert!((100..=285).contains(&info.available_connections), "{info:?}");

        // The role may have 40, of which 2 are left spare.
        let limited = env(&format!("{server}_LIMITED"));
        Rig::new(Some(&limited), "", SETUP_ONLY, Style::Threads).run(async |rig| {
            let mut others = Vec::new();
            for _ in 0..10 {
                others.push(rig.connect().await);
            }
            let available = inspect(&limited).available_connections;
            assert!((10..=28).contains(&available), "{available}");
        });
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn nothing_is_written_without_the_flag() {
    for url in SERVERS.map(env) {
        assert!(
            refusal(&url, &with_table("guarded"), Rights::default()).contains("--allow-writes")
        );
        prepare(&url, &with_table("guarded"), SETUP_ONLY).unwrap();
        for sql in ["INSERT INTO guarded VALUES (1)", "DROP TABLE guarded"] {
            let message = refusal(&url, &one_query(sql, ""), SETUP_ONLY);
            assert!(message.contains("--allow-writes"), "{message}");
            in_both_styles(Some(&url), "", async |rig| {
                let error = rig.connect().await.execute(&plain(sql), &[]).await.unwrap_err();
                assert_eq!(error.code(), "25006");
            });
        }
        assert_rows(&url, "guarded", 0);
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn sql_cannot_leave_read_only_mode() {
    let both = ["COMMIT; BEGIN; INSERT INTO kept VALUES (1); COMMIT", "SELECT 1; SELECT 2"];
    let postgres = [
        "BEGIN READ WRITE",
        "SET TRANSACTION READ WRITE",
        "SET default_transaction_read_only = off",
        "SELECT set_config('default_transaction_read_only', 'off', false)",
        "DO $$ BEGIN COMMIT; SET TRANSACTION READ WRITE; INSERT INTO kept VALUES (1); END $$",
    ];
    let mysql = [
        "SET SESSION TRANSACTION READ WRITE",
        "SET tx_read_only = 0",
        "BEGIN NOT ATOMIC COMMIT; SET tx_read_only = 0; INSERT INTO kept VALUES (1); COMMIT; END",
        "SET STATEMENT tx_read_only = 0 FOR INSERT INTO kept VALUES (1)",
        "SET STATEMENT tx_read_only = 0 FOR DROP TABLE kept",
    ];
    for (url, own) in SERVERS.map(env).into_iter().zip([&postgres[..], &mysql]) {
        prepare(&url, &with_table("kept"), SETUP_ONLY).unwrap();
        for sql in both.iter().chain(own) {
            refusal(&url, &one_query(sql, ", prepare = 'plain'"), SETUP_ONLY);
        }
        assert_rows(&url, "kept", 0);
        for sql in ["BEGIN", "COMMIT", "ROLLBACK"] {
            prepare(&url, &one_query(sql, ""), SETUP_ONLY).unwrap();
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn allowed_writes_are_tried_without_effect_and_kept_only_when_committed() {
    const INSERT: &str = "INSERT INTO written VALUES (1), (2)";
    for url in SERVERS.map(env) {
        for style in [Style::Tasks, Style::Threads] {
            let rig = Rig::new(
                Some(&url),
                &(with_table("written") + &one_query(INSERT, "")),
                ALL_RIGHTS,
                style,
            );
            assert_rows(&url, "written", 0);
            rig.run(async |rig| {
                let mut connection = rig.connect().await;
                let failure = Err(DbError::server("40001", "try again"));
                assert_eq!(
                    connection.transaction(&mut Body(INSERT, failure.clone())).await,
                    failure
                );
                connection.transaction(&mut Body(INSERT, Ok(()))).await.unwrap();
                assert_eq!(
                    connection.execute(&plain("DELETE FROM written WHERE id = 1"), &[]).await,
                    Ok(1)
                );
            });
            assert_rows(&url, "written", 1);
            prepare(&url, &one_query("DROP TABLE written", ""), ALL_RIGHTS).unwrap();
            // A key that is taken depends on the moment, and is left for the run to count.
            prepare(&url, &one_query(INSERT, ""), ALL_RIGHTS).unwrap();
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn the_server_ends_a_statement_that_runs_too_long() {
    for (server, slow, sqlstate) in [
        ("POSTGRES", "SELECT pg_sleep(60)", "57014"),
        ("MYSQL", "SELECT 1 FROM seq_1_to_9999999999 WHERE md5(seq) = ''", "70100"),
    ] {
        in_both_styles(Some(&env(server)), "backend.statement_timeout = '1s'", async |rig| {
            let mut connection = rig.connect().await;
            assert_eq!(connection.execute(&plain(slow), &[]).await.unwrap_err().code(), sqlstate);
            connection.ping().await.unwrap();
        });
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn a_faulty_query_is_named_with_its_cause() {
    for (url, marker) in SERVERS.map(env).into_iter().zip(["$1::int", "?"]) {
        let select = format!("SELECT {marker}");
        for (sql, rest, cause) in [
            ("SELECT * FROM absent", "", "absent"),
            (&select, "", "takes 1 parameter(s), and `params` has 0"),
            ("SELECT 1", ", params = [{ value = 1 }]", "takes 0 parameter(s)"),
            (&select, ", params = [{ sample = 'SELECT 1 WHERE false' }]", "no rows"),
        ] {
            let message = refusal(&url, &one_query(sql, rest), SETUP_ONLY);
            assert!(message.contains(cause), "{message}");
        }
        let setup = "backend.setup = ['SELECT 1; SELECT * FROM absent']";
        assert!(refusal(&url, setup, SETUP_ONLY).contains("the set-up `SELECT 1;"));
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn a_sample_is_the_start_of_the_first_column() {
    for (server, sql, sample) in [
        ("POSTGRES", "SELECT $1::int8", "SELECT generate_series(1, 9999999999), 0;"),
        ("MYSQL", "SELECT ?", "SELECT seq, 0 FROM seq_1_to_9999999999 -- all"),
    ] {
        let text = one_query(sql, &format!(", params = [{{ sample = '{sample}' }}]"));
        let (_, target) = prepare(&env(server), &text, SETUP_ONLY).unwrap();
        assert!(target.samples[sample].iter().cloned().eq((1..=10_000).map(Scalar::Integer)));
    }
}
