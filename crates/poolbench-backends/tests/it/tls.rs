//! `sslmode`, in each driver, directly and through the proxy. The servers' certificate names
//! `localhost` and not `127.0.0.1`.

use poolbench_backends::preflight::PreflightError::Unreachable;
use poolbench_backends::{Backend, Session};
use poolbench_spec::{Style, Target};

use crate::rig::{Rig, SETUP_ONLY, env, in_both_styles, plain, prepare, refusal, scenario};

/// Each server, and a query that returns a row if the connection is encrypted.
const SERVERS: [(&str, &str); 2] = [
    ("POSTGRES", "SELECT FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl"),
    ("MYSQL", "SHOW SESSION STATUS WHERE variable_name = 'Ssl_cipher' AND value != ''"),
];
const ROUTES: [&str; 2] = ["", "backend.round_trip = '100us'"];

fn url(server: &str, host: &str, mode: &str, root: Option<&str>) -> String {
    let root = root.map(|root| format!("&sslrootcert={}", env(root))).unwrap_or_default();
    format!("{}?sslmode={mode}{root}", env(server).replace("127.0.0.1", host))
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn every_mode_but_disable_encrypts() {
    for (server, is_encrypted) in SERVERS {
        for (host, mode, root) in [
            ("127.0.0.1", "disable", None),
            ("127.0.0.1", "prefer", None),
            ("127.0.0.1", "require", None),
            (if server == "MYSQL" { "localhost" } else { "127.0.0.1" }, "verify-ca", Some("CA")),
            ("localhost", "verify-full", Some("CA")),
        ] {
            for route in ROUTES {
                in_both_styles(Some(&url(server, host, mode, root)), route, async |rig| {
                    let rows = rig.connect().await.execute(&plain(is_encrypted), &[]).await;
                    assert_eq!(rows, Ok((mode != "disable").into()), "{server} {mode}");
                });
            }
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn a_wrong_certificate_is_refused_by_the_preflight_and_by_each_driver() {
    for (server, _) in SERVERS {
        let (_, good) = prepare(&env(server), "", SETUP_ONLY).unwrap();
        for (host, mode, root) in [
            ("127.0.0.1", "verify-full", Some("CA")),
            ("localhost", "verify-full", Some("WRONG_CA")),
            ("localhost", "verify-full", None),
            ("localhost", "verify-ca", Some("WRONG_CA")),
            ("localhost", "require", Some("WRONG_CA")),
        ] {
            let url = url(server, host, mode, root);
            let error = prepare(&url, "", SETUP_ONLY).err().unwrap();
            assert!(
                matches!(error, Unreachable(_)) && error.to_string().contains("certificate"),
                "{error}"
            );
            for style in [Style::Tasks, Style::Threads] {
                let target = Target { url: poolbench_spec::Secret::new(&url), ..good.clone() };
                Rig::with_target(scenario(Some(&url), ""), Some(target), style).run(async |rig| {
                    let error = rig.database.connect().await.err().unwrap();
                    assert!(error.to_string().contains("certificate"), "{error}");
                });
            }
        }
    }
}

#[test]
#[ignore = "needs PgBouncer"]
fn require_refuses_a_server_without_tls() {
    let error =
        prepare(&url("PGBOUNCER", "127.0.0.1", "require", None), "", SETUP_ONLY).err().unwrap();
    assert!(error.to_string().contains("does not support TLS"), "{error}");
}

#[test]
fn a_missing_root_certificate_is_named() {
    let url = "postgres://me@/db?host=localhost&port=0&sslmode=verify-ca&sslrootcert=/no/such.crt";
    assert!(refusal(url, "", SETUP_ONLY).contains("/no/such.crt"));
}
