//! Where a password may come from, and that it goes nowhere but to the server.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use url::Url;
use url::form_urlencoded::byte_serialize;

use crate::own_server::{Client, OwnServer};
use crate::support::{Ran, Sandbox, children, eventually, server};

const MARK: &str = "MARKED";
const BRIEF: &str = "--pools sqlx --set measure.rounds=1 --set measure.duration=10ms \
                     --set measure.warmup=0s --set pool.max_size=1 --set load.clients=1";

/// A command and a scenario file, where `{A}` and `{B}` are URLs. The first [`TAKE_URLS`] run.
const PLACES: [(&str, &str); 25] = [
    ("run test.toml {BRIEF} --url {A}", ""),
    ("run test.toml {BRIEF} --url={A}", ""),
    ("run test.toml {BRIEF}", ""),
    ("run test.toml {BRIEF} --set backend.url={A}", ""),
    ("run test.toml {BRIEF} --set=backend.url=[{\"A\"},{\"B\"}]", ""),
    ("run test.toml {BRIEF} --set matrix.backend.url=[{\"A\"},{\"B\"}]", ""),
    ("run test.toml {BRIEF} --set backend={kind=\"{KIND}\",url={\"A\"}}", ""),
    ("run test.toml {BRIEF}", "backend.url = {\"B\"}"),
    ("run test.toml {BRIEF}", "matrix.'backend.url' = [{\"A\"}, {\"B\"}]"),
    ("run test.toml {BRIEF}", "matrix.backend = [{ kind = '{KIND}', url = {\"B\"} }]"),
    ("run quickstart {BRIEF} --url {A}", ""),
    ("check no-starvation {BRIEF} --url {A}", ""),
    ("sweep --map --quick --set backend.url={A}", ""),
    ("sweep --pools bag --sizes 1 --quick --set measure.duration=10ms --url {A}", ""),
    ("reproduce no-pool {BRIEF} --url {A}", ""),
    ("run test.toml {BRIEF} --set backend.url={A},{B}", ""),
    ("run test.toml --set {A}", ""),
    ("run test.toml --set backend={A}", ""),
    ("run test.toml --pools {A}", ""),
    ("run test.toml --out={A}", ""),
    ("sweep --sizes {A}", ""),
    ("run {A}", ""),
    ("{A}", ""),
    ("run test.toml", "load.clients = [{\"A\"}, {\"B\"}]"),
    ("run test.toml", "backend.url = {A}"),
];
const TAKE_URLS: usize = 11;

fn all_files(dir: &Path) -> String {
    let text = |path: &Path| match path.is_dir() {
        true => all_files(path),
        false if path.ends_with("test.toml") => String::new(),
        false => String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
    };
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| format!("{} {}", path.display(), text(&path))).collect()
}

/// Gives whether the run got as far as saving a result.
fn assert_no_leak(kind: &str, (line, file): (&str, &str), urls: &[String; 2]) -> bool {
    let fill = |text: &str| {
        let text = text.replace("{KIND}", kind);
        ["A", "B"].iter().zip(urls).fold(text, |text, (name, url)| {
            let quoted = serde_json::json!(url).to_string();
            text.replace(&format!("{{\"{name}\"}}"), &quoted).replace(&format!("{{{name}}}"), url)
        })
    };
    let sandbox = Sandbox::new();
    sandbox.write("test.toml", format!("backend.kind = '{kind}'\n{}", fill(file)));
    let mut command = sandbox.command("");
    command.args(line.replace("{BRIEF}", BRIEF).split_whitespace().map(fill));
    let ran = Ran::from(command.env("POOLBENCH_URL", &urls[1]).output().unwrap());
    let seen = all_files(&sandbox.path("")) + &ran.stdout + &ran.stderr;
    let leak = seen.lines().find(|line| line.contains(MARK));
    assert!(leak.is_none() && !seen.contains("panicked"), "{line} {file} {urls:?}: {leak:?}");
    ran.stderr.contains("Saved in")
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn a_marked_password_is_in_no_output_or_file_wherever_its_url_is_given() {
    // The mark is on both sides of each odd character, so that a part of a password is found too.
    let odd = || "[ -&(-\\[\\]-~é]{1,2}";
    let password =
        (odd(), odd()).prop_map(|(one, other)| format!("{MARK}{one}{MARK}{other}{MARK}"));
    for kind in ["postgres", "mysql"] {
        let server = OwnServer::start(kind);
        let address = server.url.rsplit_once('@').unwrap().1;
        let seed = RngSeed::Fixed(11);
        let config = Config {
            cases: 3,
            rng_seed: seed,
            max_shrink_iters: 0,
            failure_persistence: None,
            ..Config::default()
        };
        let test = |password: String| {
            let mut admin = Client::connect(&server.url);
            admin.run("DROP USER IF EXISTS marked");
            admin.run(&match kind {
                "mysql" => format!("GRANT SELECT ON *.* TO marked IDENTIFIED BY '{password}'"),
                _ => format!("CREATE USER marked PASSWORD '{password}'"),
            });
            let urls = |password: &str| {
                let in_query = format!("{kind}://marked@{address}?password={password}");
                [format!("{kind}://marked:{password}@{address}"), in_query]
            };
            let encoded =
                String::from_iter(byte_serialize(password.as_bytes())).replace('+', "%20");
            let [inline, in_query] = urls(&encoded);
            let both_in_query = [in_query.clone(), in_query.replace('?', "?sslmode=disable&")];
            for (index, place) in PLACES.into_iter().enumerate() {
                let saved = assert_no_leak(kind, place, &[inline.clone(), in_query.clone()]);
                assert!(saved || index >= TAKE_URLS, "{place:?} did not run");
                if place.0.contains("{B}") || [place.0, place.1].concat().contains("\"B\"") {
                    assert_no_leak(kind, place, &both_in_query);
                }
                // As people paste it, with nothing escaped.
                assert_no_leak(kind, place, &urls(&password));
            }
            Ok(())
        };
        TestRunner::new(config).run(&password, test).unwrap();
    }
}

/// The URL of a role with an odd password, without it; and that password.
fn limited(kind: &str) -> (Url, String) {
    let mut url = Url::parse(&server(&format!("{kind}_LIMITED"))).unwrap();
    let pair = format!("={}", url.password().unwrap());
    let password = url::form_urlencoded::parse(pair.as_bytes()).next().unwrap().1.into_owned();
    url.set_password(None).unwrap();
    (url, password)
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB"]
fn a_password_from_the_environment_reaches_the_server_and_no_child() {
    for (kind, variable) in [("POSTGRES", "PGPASSWORD"), ("MYSQL", "MYSQL_PWD")] {
        let ((url, password), sandbox) = (limited(kind), Sandbox::new());
        let line =
            format!("run {}-select --url {url} {BRIEF} --set measure.duration=1s", url.scheme());
        sandbox.run(&line).exits(3);

        let mut command = sandbox.command(&line);
        command.env(variable, &password).env("PGHOST", "/absent").env("MYSQL_HOST", "/absent");
        let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (trial, mut seen) =
            eventually(|| children(run.id()).pop().filter(|(_, line)| line.ends_with(" trial")));
        seen += &fs::read_to_string(format!("/proc/{trial}/environ")).unwrap();
        let ran = Ran::from(run.wait_with_output().unwrap()).exits(0);
        seen += &(all_files(&sandbox.path("")) + &ran.stdout + &ran.stderr);
        // Its random end is the same in any encoding. The tests' own variables hold it too.
        let mut lines = seen.split(['\n', '\0']).filter(|it| !it.contains("POOLBENCH_TEST_"));
        assert!(!lines.any(|line| line.contains(&password[password.len() - 12..])));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_first_matching_line_of_a_private_password_file_is_used() {
    let ((url, password), sandbox) = (limited("POSTGRES"), Sandbox::new());
    let (port, escaped) = (url.port().unwrap(), password.replace(':', "\\:"));
    let lines = [
        "# *:*:*:*:wrong".into(),
        "elsewhere:*:*:*:wrong".into(),
        "*:1:*:*:wrong".into(),
        "*:*:other:*:wrong".into(),
        "*:*:*:other:wrong".into(),
        format!("127.0.0.1:{port}:*:limited:{escaped}"),
        "*:*:*:*:wrong".to_owned(),
    ];
    sandbox.write(".pgpass", lines.join("\r\n"));
    let run = |mode| {
        fs::set_permissions(sandbox.path(".pgpass"), Permissions::from_mode(mode)).unwrap();
        let mut command = sandbox.command(&format!("run postgres-select --url {url} {BRIEF}"));
        Ran::from(command.env("HOME", sandbox.path("")).output().unwrap())
    };
    run(0o600).exits(0);
    run(0o644).exits(3).says("chmod 600");
}
