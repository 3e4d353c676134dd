//! PostgreSQL behind PgBouncer in transaction mode.

use futures_util::future::join_all;
use poolbench_backends::Session;
use poolbench_spec::Style;

use crate::rig::{
    ALL_RIGHTS, Rig, SETUP_ONLY, env, in_both_styles, one_query, plain, prepare, refusal,
};

fn plain_query() -> String {
    one_query("SELECT generate_series(1, $1)", ", params = [{ value = 3 }], prepare = 'plain'")
}

#[test]
#[ignore = "needs PgBouncer"]
fn a_session_that_cannot_be_made_read_only_is_refused() {
    for pooler in ["PGBOUNCER", "PGBOUNCER_LENIENT"] {
        let message = refusal(&env(pooler), &plain_query(), SETUP_ONLY);
        assert!(message.contains("--allow-writes") && !message.contains("plain"), "{message}");
    }
}

#[test]
#[ignore = "needs PgBouncer"]
fn prepared_statements_are_refused_or_work() {
    let url = env("PGBOUNCER");
    match prepare(&url, &one_query("SELECT 1", ""), ALL_RIGHTS) {
        Err(error) => assert!(error.to_string().contains("prepare = \"plain\""), "{error}"),
        // Since 1.24, PgBouncer keeps track of them by default.
        Ok(_) => share_server_connections(&one_query("SELECT generate_series(1, 3)", "")),
    }
}

/// More clients than PgBouncer has server connections.
fn share_server_connections(text: &str) {
    Rig::new(Some(&env("PGBOUNCER")), text, ALL_RIGHTS, Style::Tasks).run(async |rig| {
        let client = async |_| {
            let mut connection = rig.connect().await;
            for _ in 0..20 {
                assert_eq!(rig.run_queries(&mut connection).await, [3]);
            }
        };
        join_all((0..20).map(client)).await;
    });
}

#[test]
#[ignore = "needs PgBouncer"]
fn plain_queries_share_server_connections() {
    share_server_connections(&plain_query());
}

#[test]
#[ignore = "needs PgBouncer"]
fn a_read_only_role_needs_no_flag_and_leaves_nothing_behind() {
    let url = env("PGBOUNCER_LIMITED");
    // Makes the preflight ask whether prepared statements are kept.
    prepare(&url, &one_query("SELECT 1", ""), SETUP_ONLY).ok();
    in_both_styles(Some(&url), &plain_query(), async |rig| {
        let mut connection = rig.connect().await;
        assert_eq!(rig.run_queries(&mut connection).await, [3]);
        // PgBouncer itself sets these for each client, from what that sent at start-up.
        let left = "SELECT FROM pg_prepared_statements WHERE name !~ '^PGBOUNCER' UNION ALL \
                    SELECT FROM pg_settings WHERE source = 'session' \
                    AND name NOT IN ('application_name', 'TimeZone', 'DateStyle')";
        assert_eq!(connection.execute(&plain(left), &[]).await, Ok(0));
    });
}
