mod any_input;
mod overrides;
mod refusals;
mod saved;
mod spellings;
mod urls;

use poolbench_spec::{
    BackendKind, NativeKind, Overrides, Point, PoolInfo, Source, SpecError, Style,
};
use proptest::test_runner::{Config, RngSeed};

const EXAMPLE: &str = r#"
description = "An API that looks up users"
pools = ["bag", "deadpool", "lean"]

[pool]
max_size = 16
min_idle = 16
acquire_timeout = "5s"
validate = "500ms"

[contestant.lean]
pool = "deadpool"
max_size = 8
lifo = true

[backend]
round_trip = "200us"
cpu = { exponential = "1500us" }

[[request]]
name = "lookup"
weight = 9
steps = [
  { query = """
SELECT name
FROM users WHERE id = $1""", params = [{ uniform = [1, 100000] }] },
  { hold = "1ms" },
  { all = [[{ wait = { uniform = ["1ms", "2ms"] } }], [{ transaction = [{ yield = true }] }]] },
]

[[fault]]
kind = "stall"
at = "1s"
lasts = "200ms"

[matrix]
"load.clients" = [8, 64]
"#;

fn pools() -> Vec<PoolInfo> {
    let pool = |name: &str| PoolInfo {
        name: name.into(),
        description: String::new(),
        style: Style::Tasks,
        role: None,
        family: None,
        shipped_max_size: None,
        version: None,
        source: None,
        backends: BackendKind::ALL.into(),
        default_on: BackendKind::ALL.into(),
        native: [("lifo".into(), NativeKind::Boolean)].into(),
        known_failures: Default::default(),
        setting_gaps: Default::default(),
    };
    vec![pool("bag"), pool("deadpool")]
}

fn plan_with(text: &str, overrides: &Overrides) -> Result<Vec<Point>, SpecError> {
    Source::parse("mine", "mine.toml", text)?.plan(overrides, &pools())
}

fn plan(text: &str, set: &[&str]) -> Result<Vec<Point>, SpecError> {
    let set = set.iter().map(|set| set.parse().unwrap()).collect();
    plan_with(text, &Overrides { set, ..Overrides::default() })
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
