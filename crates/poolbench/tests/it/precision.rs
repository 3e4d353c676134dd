//! `measure.precision` and `measure.budget`. The analysis has the tests of the rule itself.

use serde_json::Value;

use crate::support::{Ran, Sandbox, list};

const BRIEF: &str = "pools = ['deadpool', 'bb8']\npool.max_size = 4\nload.clients = 4\n\
    request = [{ steps = [{ hold = { exponential = '1ms' } }] }]\n\
    [measure]\nwarmup = '10ms'\nduration = '40ms'\n";

fn run(keys: &str, options: &str) -> (Ran, Value, usize) {
    let sandbox = Sandbox::new();
    sandbox.write("test.toml", format!("{BRIEF}{keys}"));
    let ran = sandbox.run(&format!("run test.toml --out out {options}")).exits(0);
    let result = sandbox.result("out");
    (ran, result["precision"][0]["stopped"].clone(), list(&result["rows"][0]["rounds"]).len())
}

#[test]
fn rounds_are_added_until_the_budget_is_spent_and_the_report_says_so() {
    let (ran, stopped, rounds) = run("precision = '0.01%'\nbudget = '5s'", "");
    assert!(stopped == "budget-spent" && (6..=50).contains(&rounds), "{stopped} at {rounds}");
    assert!(
        ran.shown().contains(&format!("spent its budget of 5 s in {rounds} rounds")),
        "{ran:?}"
    );
}

#[test]
fn a_precision_that_is_reached_ends_the_run() {
    let (ran, stopped, rounds) = run("", "--set measure.precision=90%");
    assert!(stopped == "precision-reached" && rounds >= 5, "{stopped} at {rounds}");
    assert!(ran.shown().contains("the answer was known to ±90% in throughput"), "{ran:?}");
}

#[test]
fn stated_rounds_quick_and_a_tiny_budget_each_fix_the_rounds() {
    for (options, stopped, rounds) in [
        ("--set measure.rounds=4", "fixed-rounds", 4),
        ("--quick", "fixed-rounds", 3),
        ("--set measure.budget=1ms", "budget-spent", 3),
    ] {
        let found = run("precision = '0.01%'", options);
        assert_eq!((found.1, found.2), (stopped.into(), rounds), "{options}");
    }
    run("rounds = 1", "--set measure.budget=1s").0.says("measure.budget is not used");
}

#[test]
fn a_precision_needs_its_percent_sign() {
    for value in ["3", "0.03", "0%", "100%", "three"] {
        let ran = Sandbox::new().run(&format!("run quickstart --set measure.precision={value}"));
        ran.exits(2).says("measure.precision").says("percentage");
    }
}
