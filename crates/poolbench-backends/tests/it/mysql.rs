//! What is particular to MySQL.

use poolbench_backends::{Condition, Connection, Session};
use poolbench_spec::Prepare;

use crate::rig::{SETUP_ONLY, env, in_both_styles, one_query, plain, refusal, statement};

#[test]
#[ignore = "needs MariaDB"]
fn values_are_bound_and_rows_counted() {
    let text = r#"[[request]]
        steps = [
            { query = "SELECT seq FROM seq_1_to_1000 WHERE seq <= ?", params = [{ value = 700 }] },
            { query = "SELECT 1 WHERE ? = 'it''s Z'", params = [{ value = "it's Z" }] },
            { query = "SELECT 1 WHERE ? IS NULL AND ? AND ? = 1.5", params = [{ null = true }, { value = true }, { value = 1.5 }] },
            { query = "SELECT 1 WHERE ? = TIMESTAMP '2024-02-29 10:00:00.5'", params = [{ value = "2024-02-29T10:00:00.5Z" }] },
            { query = "SHOW WARNINGS", prepare = "plain" },
        ]"#;
    in_both_styles(Some(&env("MYSQL")), text, async |rig| {
        assert_eq!(rig.run_queries(&mut rig.connect().await).await, [700, 1, 1, 1, 0]);
    });
}

#[test]
#[ignore = "needs MariaDB"]
fn the_server_holds_only_the_cached_statements() {
    in_both_styles(Some(&env("MYSQL")), "pool.statement_cache = 3", async |rig| {
        let mut connection = rig.connect().await;
        for id in 0..10 {
            for prepare in [Prepare::Cached, Prepare::EachTime] {
                connection.execute(&statement(id, "SELECT 1", prepare), &[]).await.unwrap();
            }
        }
        let counts = "SHOW SESSION STATUS WHERE (variable_name, value) IN \
                      (('Com_stmt_prepare', 20), ('Com_stmt_close', 17))";
        assert_eq!(connection.execute(&plain(counts), &[]).await, Ok(2));
    });
}

#[test]
#[ignore = "needs MariaDB"]
fn a_session_that_the_server_ends_is_broken() {
    in_both_styles(Some(&env("MYSQL")), "", async |rig| {
        let mut connection = rig.connect().await;
        connection.execute(&plain("KILL connection_id()"), &[]).await.unwrap_err();
        assert_eq!(connection.condition(), Condition::Broken);
    });
}

#[test]
#[ignore = "needs MariaDB"]
fn a_plain_query_cannot_have_parameters() {
    let text = one_query("SELECT ?", ", params = [{ value = 1 }], prepare = 'plain'");
    assert!(refusal(&env("MYSQL"), &text, SETUP_ONLY).contains("each-time"));
}
