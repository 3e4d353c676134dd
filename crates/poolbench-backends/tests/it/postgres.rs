//! What is particular to PostgreSQL.

use poolbench_backends::{Condition, Connection, Session};
use poolbench_spec::{Prepare, Scalar};

use crate::rig::{SETUP_ONLY, env, in_both_styles, one_query, plain, prepare, refusal, statement};

/// A type, a value as a scenario gives it, and the same as an SQL literal.
const VALUES: &[(&str, &str, &str)] = &[
    ("bool", "true", "true"),
    ("int2", "-7", "-7"),
    ("int4", "'42'", "42"),
    ("int8", "9007199254740993", "9007199254740993"),
    ("float4", "1.5", "1.5"),
    ("float8", "3", "3"),
    ("numeric", "0", "0"),
    ("numeric", "10000", "10000"),
    ("numeric", "0.00001", "0.00001"),
    ("numeric", "'-123456789012345678901234.567890'", "-123456789012345678901234.567890"),
    ("text", "\"it's é\"", "it''s é"),
    ("varchar", "12", "12"),
    ("uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("date", "'1999-12-31'", "1999-12-31"),
    ("timestamp", "'1969-07-20 20:17:40.5'", "1969-07-20 20:17:40.5"),
    ("timestamptz", "'2024-02-29T12:00:00+02:00'", "2024-02-29 10:00Z"),
    ("json", "[1, 2]", "[1,2]"),
    ("jsonb", "{ a = [1, 'b'] }", r#"{"a": [1, "b"]}"#),
    ("mood", "'glad'", "glad"),
    ("positive", "5", "5"),
];

#[test]
#[ignore = "needs PostgreSQL"]
fn every_type_is_bound_as_the_server_reads_its_literal() {
    let mut text = String::from(
        r#"backend.setup = ["""
            DROP TYPE IF EXISTS mood; CREATE TYPE mood AS ENUM ('sad', 'glad');
            DROP DOMAIN IF EXISTS positive; CREATE DOMAIN positive AS int CHECK (VALUE > 0)"""]
        [[request]]
        steps = [{ query = "SELECT WHERE $1::uuid IS NULL", params = [{ null = true }] },"#,
    );
    for prepare in ["plain", "cached"] {
        for (ty, value, literal) in VALUES {
            let sql = format!("SELECT WHERE $1::{ty}::text = '{literal}'::{ty}::text");
            text += &format!(
                "{{ query = '''{sql}''', params = [{{ value = {value} }}], prepare = '{prepare}' }},"
            );
        }
    }
    in_both_styles(Some(&env("POSTGRES")), &(text + "]"), async |rig| {
        let matches = rig.run_queries(&mut rig.connect().await).await;
        assert_eq!(matches, [1; 1 + 2 * VALUES.len()]);
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_sampled_value_binds_back_as_itself() {
    let url = env("POSTGRES");
    for (ty, _, literal) in VALUES.iter().filter(|(ty, ..)| !["mood", "positive"].contains(ty)) {
        let sample = format!("SELECT '{literal}'::{ty}");
        // The preflight runs this, and divides by zero unless the two are equal.
        let sql = format!("SELECT 1 / ($1::{ty}::text = ({sample})::text)::int");
        let rest = format!(", params = [{{ sample = '''{sample}''' }}]");
        prepare(&url, &one_query(&sql, &rest), SETUP_ONLY).unwrap();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_value_that_does_not_fit_is_found_before_the_run() {
    for (ty, param, cause) in [
        ("int2", "uniform = [1, 40000]", "is not a value of the type int2"),
        ("int4", "uniform = [1.0, 2.0]", "is not a value of the type int4"),
        ("numeric", "list = [1, 'x']", "`x` is not a value of the type numeric"),
        ("inet", "value = '::1'", "$1::text::inet"),
    ] {
        let text = one_query(&format!("SELECT $1::{ty}"), &format!(", params = [{{ {param} }}]"));
        let message = refusal(&env("POSTGRES"), &text, SETUP_ONLY);
        assert!(message.contains("parameter 1") && message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_transaction_may_choose_its_isolation_and_use_savepoints() {
    for sql in [
        "BEGIN ISOLATION LEVEL SERIALIZABLE",
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "ROLLBACK TO SAVEPOINT earlier",
    ] {
        prepare(&env("POSTGRES"), &one_query(sql, ""), SETUP_ONLY).unwrap();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_server_holds_only_the_cached_statements() {
    in_both_styles(Some(&env("POSTGRES")), "pool.statement_cache = 3", async |rig| {
        let mut connection = rig.connect().await;
        for id in 0..10 {
            for prepare in [Prepare::Cached, Prepare::EachTime] {
                let statement = statement(id, "SELECT generate_series(1, $1)", prepare);
                assert_eq!(connection.execute(&statement, &[Scalar::Integer(4)]).await, Ok(4));
            }
        }
        assert_eq!(connection.execute(&plain("TABLE pg_prepared_statements"), &[]).await, Ok(3));
        let named = plain("SELECT WHERE current_setting('application_name') LIKE 'poolbench %'");
        assert_eq!(connection.execute(&named, &[]).await, Ok(1));
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_session_that_the_server_ends_is_broken() {
    in_both_styles(Some(&env("POSTGRES")), "", async |rig| {
        let mut connection = rig.connect().await;
        connection.execute(&plain("SELECT 1 / 0"), &[]).await.unwrap_err();
        assert_eq!(connection.condition(), Condition::Clean);
        let end = plain("SELECT pg_terminate_backend(pg_backend_pid())");
        connection.execute(&end, &[]).await.unwrap_err();
        assert_eq!(connection.condition(), Condition::Broken);
    });
}
