use crate::support::Sandbox;

fn refused(scenario: &str, options: &str, words: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("mine.toml", scenario);
    let ran = sandbox.run(&format!("run quickstart mine.toml {options}")).exits(2);
    assert_eq!(words.iter().fold(ran, |ran, word| ran.says(word)).stdout, "");
    assert!(!sandbox.path("results").exists(), "something ran");
}

#[test]
fn a_mistyped_name_gets_its_place_and_the_nearest() {
    refused("[pool]\nmax_sise = 4", "", &["mine.toml:2:1", "nearest is `max_size`"]);
    refused("pools = ['bag', 'dedpool']", "", &["mine.toml:1:17", "nearest is `deadpool`"]);
    refused("pool = {}", "--pools bag,r2d3", &["--pools", "nearest is `r2d2`"]);
    refused("pool = {}", "--set load.client=4", &["--set load.client", "nearest is `clients`"]);
    refused(
        "[contestant.lean]\npool = 'sqlx'\ntest_before_aquire = false",
        "",
        &["mine.toml:3:1", "nearest is `test_before_acquire`"],
    );
    Sandbox::new().run("run quikstart").exits(2).says("nearest is `quickstart`");
}

#[test]
fn input_past_a_limit_is_refused() {
    refused("load.clients = 2_000_000", "", &["load.clients", "1000000"]);
    refused(&"# padding\n".repeat(200_000), "", &["at most 1048576 bytes"]);
    Sandbox::new().run("run /dev/zero").exits(2).says("at most");
}

#[test]
fn a_file_or_value_as_people_save_it_gets_its_cause() {
    refused("# to do\n", "", &["is empty"]);
    refused("pools = [“bag”]", "", &["mine.toml:1:", "straight quotes"]);
    refused("pool = {}", "--set load.rate=2,500", &["write 2500, or [2,500]"]);
    refused("pool = {}", "--set load.clients=1,000", &["write 1000"]);
    let sandbox = Sandbox::new();
    let utf16 = "\u{feff}pool = {}".encode_utf16().flat_map(u16::to_le_bytes);
    sandbox.write("mine.toml", Vec::from_iter(utf16));
    sandbox.run("run mine.toml").exits(2).says("save it as UTF-8");

    let shouted = "pool = { validate = 'NEVER', keepalive = 'Never' }\nmeasure.duration = '20ms'";
    let result = sandbox.measure(shouted, "--pools bag --set load.clients=8,128");
    assert_eq!(result["points"][1]["scenario"]["load"]["clients"], 128);
}

#[test]
fn many_variants_of_a_long_query_take_little_memory_or_are_refused() {
    let sql = format!("SELECT 1 /* {} */", "x".repeat(20_000));
    let scenario = format!("request = [{{ steps = [{{ query = '{sql}', variants = 99999 }}] }}]");
    let result = Sandbox::new().measure(&scenario, "--pools bag --set measure.duration=20ms");
    let bytes = crate::support::number(&result["trials"][0]["measurement"]["peak_memory_bytes"]);
    assert!(bytes < 200e6, "{bytes}");
    refused(&format!("backend.kind = 'postgres'\n{scenario}"), "", &["lower `variants`"]);
}

#[test]
fn a_real_backend_needs_a_url_and_takes_no_ambient_one() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("run postgres-select");
    command.env("DATABASE_URL", "postgres://127.0.0.1:1/db").env("PGHOST", "127.0.0.1");
    crate::support::Ran::from(command.output().unwrap()).exits(2).says("--url");
}

#[test]
fn a_misplaced_or_malformed_url_is_not_echoed() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.toml", "[backend]\nurl = \"postgres://me:MARKED@localhost/db");
    for line in [
        "run postgres://me:MARKED@localhost/db",
        "list postgres://me:MARKED@localhost/db",
        "run quickstart --seed postgres://me:MARKED@localhost/db",
        "run quickstart --set postgres://me:MARKED@localhost/db",
        "run quickstart --set pool.max_size=postgres://me:MARKED@localhost/db",
        "run postgres-select --url postgres://me:MARKED/x@localhost/db",
        "run postgres-select --url postgres://me:12/MARKED@localhost/db",
        "run postgres-select --url postgres://me:12#MARKED@localhost/db",
        "run postgres-select --url 'host=localhost password=MARKED'",
        "run postgres-select --url me:MARKED@localhost/db",
        "run broken.toml",
        "run postgres-select me:MARKED@localhost/db",
    ] {
        let ran = sandbox.run(line).exits(2);
        assert!(!ran.stderr.contains("MARKED"), "{line}: {}", ran.stderr);
    }
}

#[test]
fn the_recorded_command_masks_urls_and_leaves_sql_whole() {
    let sql = "SELECT 'https://example.com', 1::int, 'a@b'";
    let mistyped = "--set backend.url=postgres:MARKED@db --set backend={}";
    let options = format!("--pools bag {mistyped} --set \"request.0.steps.0.query={sql}\"");
    let result = Sandbox::new().measure("measure.duration = '20ms'", &options);
    let words = shlex::split(result["run"]["command"].as_str().unwrap()).unwrap();
    assert!(words.iter().any(|word| word.ends_with(sql)), "{words:?}");
    assert!(!result.to_string().contains("MARKED"));
}

#[test]
fn a_damaged_or_newer_result_is_named_as_such() {
    let sandbox = Sandbox::new();
    sandbox.measure("measure.duration = '20ms'", "--pools bag");
    let saved = sandbox.read("out/result.json");
    sandbox.write("out/result.json", &saved[..saved.len() / 2]);
    sandbox.run("report out").exits(2).says("cut short");
    sandbox.write("out/result.json", r#"{"format": 99, "something": "new"}"#);
    sandbox.run("report out").exits(2).says("newer poolbench");
    sandbox.run("report nowhere").exits(2).says("nowhere");
}

#[test]
fn a_runner_that_does_not_answer_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run("run quickstart --runner ./absent").exits(2).says("`./absent` cannot be started");
    sandbox.run("run quickstart --runner echo").exits(2).says("did not print a list of pools");
}
