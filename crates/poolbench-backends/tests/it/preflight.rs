//! What the preflight does alike on PostgreSQL and MySQL.

use std::net::TcpListener;

use poolbench_backends::preflight::{self, PreflightError::Unreachable};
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
    assert!(matches!(error, Unreachable(_)));
}

#[test]
fn a_server_that_is_down_is_named() {
    for scheme in ["postgres", "mysql"] {
        let url = format!("{scheme}://me:secret@/db?host={}/absent", env!("CARGO_TARGET_TMPDIR"));
        let error = preflight::inspect(&url.parse().unwrap()).err().unwrap();
        let message = error.to_string();
        assert!(
            matches!(error, Unreachable(_))
                && message.contains("/absent")
                && !message.contains("secret")
        );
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
            matches!(error, Unreachable(_))
                && message.contains(reason)
                && !message.contains("secret"),
            "{message}"
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn available_connections_allow_for_limits_and_other_clients() {
    for (server, product) in [("POSTGRES", "PostgreSQL "), ("MYSQL", "MariaDB ")] {
        let inspect = |url: &str| preflight::inspect(&url.parse().unwrap()).unwrap().0;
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
        "RESET transaction_read_only",
        "UPDATE pg_settings SET setting = 'off' WHERE name = 'default_transaction_read_only'",
        "SELECT set_config('default_transaction_' || 'read_only', 'off', false)",
        "SET default_transaction_read_only = off",
        "SELECT set_config('default_transaction_read_only', 'off', false)",
        "DO $$ BEGIN COMMIT; SET TRANSACTION READ WRITE; INSERT INTO kept VALUES (1); END $$",
    ];
    let mysql = [
        "SET SESSION TRANSACTION READ WRITE",
        "SET tx_read_only = 0",
        "START TRANSACTION READ WRITE",
        "# why not\n start transaction /*!50600 read write */",
        "/*!50600START TRANSACTION READ WRITE*/",
        "EXECUTE IMMEDIATE 'START TRANSACTION READ WRITE'",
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
fn writes_that_read_only_mode_misses_are_refused_whatever_value_is_drawn() {
    let postgres = r#"backend.setup = ["""
        CREATE OR REPLACE FUNCTION inner_lift() RETURNS text LANGUAGE sql
            AS $$ SELECT set_config('default_transaction_read_only', 'off', false) $$;
        CREATE OR REPLACE FUNCTION lift(n int) RETURNS text LANGUAGE sql
            AS $$ SELECT CASE WHEN n = 7 THEN inner_lift() END $$;
        CREATE OR REPLACE PROCEDURE export(n int) LANGUAGE plpgsql
            AS $$ BEGIN IF n = 7 THEN COPY (SELECT 1) TO '/nonexistent/file'; END IF; END $$;
        CREATE OR REPLACE VIEW new_object AS
            SELECT n, CASE WHEN n = 7 THEN lo_create(0) END FROM generate_series(1, 99) AS n"""]"#;
    let mysql = "backend.setup = ['CREATE OR REPLACE PROCEDURE lift(n int) \
                 IF n = 7 THEN START TRANSACTION READ WRITE; END IF', \
                 'CREATE OR REPLACE PROCEDURE tune() SET GLOBAL max_connections = 300']";
    let (any, on_off) =
        (", params = [{ uniform = [1, 99] }]", ", params = [{ list = ['on', 'off'] }]");
    let names = ", params = [{ list = ['app.tenant', 'default_transaction_read_only'] }]";
    let sampled = r#", params = [{ sample = "VALUES ('on'), ('off')" }]"#;
    let on_postgres = [
        ("SELECT set_config('default_transaction_read_only', $1, false)", on_off),
        ("SELECT set_config('default_transaction_' || 'read_only', $1, false)", on_off),
        ("SELECT set_config($1, 'off', false)", names),
        ("SELECT set_config('default_transaction_read_only', $1, false)", sampled),
        ("SELECT lift($1)", any),
        ("SELECT lo_create(0)", ""),
        ("SELECT CASE WHEN $1 = 7 THEN lo_from_bytea(0, 'x') END", any),
        ("SELECT $1::oid", ", params = [{ sample = 'SELECT lo_create(0)' }]"),
        ("SELECT * FROM new_object WHERE n = $1", any),
        ("CALL export($1)", any),
        ("DO $$ BEGIN EXECUTE 'ANALYZE pg_class'; END $$", ""),
        ("/* a /* nested */ comment */ CHECKPOINT", ""),
        ("SELECT txid_current()", ""),
        ("ANALYZE pg_class", ""),
        ("COPY (SELECT 1) TO '/nonexistent/file'", ""),
    ];
    let on_mysql = [
        ("CALL lift(?)", any),
        ("CALL tune", ""),
        ("SET @a = 1, @@global.max_connections = 300", ""),
        ("SET tx_read_only = ?", ", params = [{ list = [1, 0] }]"),
        ("SELECT 1 INTO OUTFILE '/nonexistent/file'", ""),
        ("SET GLOBAL max_connections = 300", ""),
    ];
    for (server, setup, queries) in
        [("POSTGRES", postgres, &on_postgres[..]), ("MYSQL", mysql, &on_mysql)]
    {
        prepare(&env(server), setup, ALL_RIGHTS).unwrap();
        for (sql, rest) in queries {
            let message = refusal(&env(server), &one_query(sql, rest), SETUP_ONLY);
            assert!(message.contains("--allow-writes"), "{message}");
        }
    }
    assert_rows(&env("POSTGRES"), "pg_largeobject_metadata", 0);
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn reads_that_look_like_writes_need_no_flag() {
    let slow_value = ", params = [{ list = [0.0, 60.0] }]";
    for (server, sql, rest) in [
        (
            "POSTGRES",
            "SELECT set_config('app.tenant', $1, true)",
            ", params = [{ list = ['a', 'b'] }]",
        ),
        ("POSTGRES", "SHOW default_transaction_read_only", ""),
        ("POSTGRES", "SET default_transaction_read_only TO on", ""),
        ("POSTGRES", "SELECT 1 AS transaction WHERE 'own' IN ('read', 'write')", ""),
        ("POSTGRES", "EXPLAIN ANALYZE SELECT 1 AS lo_created", ""),
        ("POSTGRES", "SELECT 'lo_import' AS pg_create_date, 1 AS inner_lift -- lo_unlink(1)", ""),
        ("POSTGRES", "SELECT CASE WHEN true THEN cluster END FROM (SELECT 1 AS cluster) AS it", ""),
        (
            "POSTGRES",
            "SELECT current_setting('transaction_read_only'), set_config(lower('A.b'), 'c', true)",
            "",
        ),
        ("MYSQL", "SET @scope = 'global', @was = @@tx_read_only", ""),
        ("MYSQL", "SELECT 1, '𠮷田' AS `it's`", ""),
        ("POSTGRES", "SELECT pg_sleep($1)", slow_value),
        ("MYSQL", "SELECT sleep(?)", slow_value),
        ("MYSQL", "START TRANSACTION READ ONLY", ""),
        ("MYSQL", "SELECT @@global.tx_read_only, 'é'", ""),
    ] {
        prepare(&env(server), &one_query(sql, rest), SETUP_ONLY).unwrap();
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn a_query_may_not_hide_its_session_from_the_clean_up() {
    for (server, sql) in
        [("POSTGRES", "SET application_name = shop"), ("MYSQL", "SELECT release_all_locks()")]
    {
        assert!(refusal(&env(server), &one_query(sql, ""), ALL_RIGHTS).contains("own sessions"));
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
        (
            "POSTGRES",
            "SELECT $1::int8",
            "SELECT generate_series(1, 9999999999), $$a$$; -- all; of them",
        ),
        ("MYSQL", "SELECT ?", "SELECT seq, 0 FROM seq_1_to_9999999999 -- all"),
    ] {
        let text = one_query(sql, &format!(", params = [{{ sample = '{sample}' }}]"));
        let (_, target) = prepare(&env(server), &text, SETUP_ONLY).unwrap();
        assert!(target.samples[sample].iter().cloned().eq((1..=10_000).map(Scalar::Integer)));
    }
}
