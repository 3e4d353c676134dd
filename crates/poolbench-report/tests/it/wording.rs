//! What a report says.

use poolbench_report::Screen;
use poolbench_spec::{
    Answer, Arrivals, Benchmark, Reproduction, RunKind, RunResult, SettingGap, Source, Status,
    Sweep,
};
use serde::Deserialize;
use serde_json::Value;

use crate::fixture::{
    named, ok, rates, result, served, set_up, shared_by_12, swept, with_cancelled,
};
use crate::showcase::{self, FEW_POOLS, OUTAGE, files};
use crate::shown::{flowed, headline, report, table_with};

#[track_caller]
fn assert_says(result: &RunResult, words: &str) {
    let shown = flowed(&report(result).document());
    assert!(shown.contains(words), "no `{words}` in:\n{shown}");
}

#[test]
fn the_terminal_has_the_tables_and_then_the_answer() {
    let result = rates(&[
        ("bb8", &[980, 1010, 1000, 1030]),
        ("bag", &[2000, 2050, 1990, 2010]),
        ("sqlx", &[500, 490, 505, 510]),
        ("none", &[90, 91, 92, 90]),
    ]);
    insta::assert_snapshot!(report(&result).terminal(Screen::PLAIN));
}

#[test]
fn noise_is_no_clear_difference_and_one_round_is_no_verdict() {
    let noisy = rates(&[("bag", &[110, 90, 105, 100]), ("bb8", &[95, 105, 100, 99])]);
    assert_says(&noisy, "no clear difference in throughput between bag and bb8. bag led");
    assert_says(&rates(&[("bag", &[200]), ("bb8", &[100])]), "one round cannot tell");
}

#[test]
fn the_bag_s_loss_is_told_like_a_win() {
    let result = rates(&[("bag", &[100, 101, 99, 100]), ("bb8", &[200, 202, 199, 201])]);
    assert_says(&result, "bb8 was the fastest");
    assert_says(&result, "it lost 1 and won 0");
}

#[test]
fn every_view_admits_our_stake_and_the_tuning() {
    let result = showcase::run("outage", FEW_POOLS, OUTAGE);
    let files = files(&result);
    for view in [&flowed(&report(&result).document()), &files["REPORT.md"], &files["report.html"]] {
        assert!(view.contains("We wrote one contestant") && view.contains("tuned on outage"));
    }
}

#[test]
fn an_overloaded_open_loop_does_not_read_as_healthy() {
    let result = result("pools = ['bag', 'bb8']\nload.rate = 1500", |_| {
        let mut trial = served(1000, 1_000_000);
        (trial.counts.requests, trial.counts.unfinished) = (1500, 500);
        trial.arrivals = Some(Arrivals { offered: 1500, ..Arrivals::default() });
        ok(trial)
    });
    assert_says(&result, "No pool served all of the 1,500 requests offered a second.");
    assert_says(&result, "bb8 in test did not keep up: its backlog grew by 500 requests a second.");
}

#[test]
fn statement_churn_parts_the_pool_s_cost_from_the_driver_s() {
    let scenario = "pools = ['bb8']
        request = [{ steps = [{ query = 'SELECT 1', prepare = 'each-time' }] }]";
    let result = result(scenario, |_| {
        let mut trial = served(100, 1_000_000);
        (trial.backend.round_trips, trial.backend.prepares) = (Some(200), Some(100));
        ok(trial)
    });
    assert_says(&result, "Acquiring a connection took 50% of the mean request.");
    assert_says(&result, "came to 2. Prepares, at 1, are the cost of the driver");
}

#[test]
fn nothing_is_said_of_bagpool_when_it_did_not_run() {
    let files = files(&showcase::run("outage", "pools = ['bag-x', 'bb8']", OUTAGE));
    for view in ["REPORT.md", "report.html"] {
        assert!(
            !files[view].contains("bagpool") && !files[view].contains("Our own pool"),
            "{view}"
        );
    }
}

#[test]
fn the_headline_says_who_starved_clients() {
    let result =
        result("pools = ['bb8', 'deadpool']\nlimits.p99 = '3ms'", |turn| match turn.pool {
            "bb8" => ok(shared_by_12(3000, 0, 2_200_000_000)),
            _ => ok(shared_by_12(2000, 160, 7_000_000)),
        });
    assert_eq!(
        headline(&report(&result).document()),
        "Only `deadpool` served its clients fairly, with 2,000 requests a second. `bb8` starved \
         clients: the longest wait was 2.2 s, against 7 ms for `deadpool`. At that price, `bb8` \
         had 1.50× (1.50–1.50) the leader's throughput."
    );
    assert_says(&result, "bb8 in test broke the limit of 3 ms on p99: it starved clients");
}

#[test]
fn settings_that_differ_stand_beside_the_figures_and_in_the_verdict() {
    let result = result("pools = ['bb8', 'deadpool']", |turn| match turn.pool {
        "bb8" => set_up(served(1000, 1), &[("max_size", "10")]),
        _ => set_up(served(420, 1), &[("max_size", "4")]),
    });
    let lines = table_with(&report(&result).document(), "Per second");
    let shown: Vec<_> = lines.iter().map(|it| (&*it["Size"], &*it["Against leader"])).collect();
    assert_eq!(shown, [("10", "leader*"), ("4", "0.42× (0.42–0.42)*")]);
    assert_says(&result, "max_size 10 for bb8; 4 for deadpool");
    assert_says(&result, "The pools differed in `max_size`, so this compares settings too.");
    assert_says(&result, "Its `max_size` was 4, and the leader's 10.");
}

#[test]
fn with_failures_the_share_served_and_the_latency_of_successes_come_first() {
    let result = result("pools = ['a', 'b']", |turn| match turn.pool {
        "a" => ok(with_cancelled(served(600, 40_000_000), 400)),
        _ => ok(with_cancelled(served(300, 90_000_000), 700)),
    });
    let document = report(&result).document();
    let opening = "`a` served 60% of its requests in time, with a p99 of 40 ms for those.";
    assert!(headline(&document).starts_with(opening), "{}", headline(&document));
    let last = table_with(&document, "Per second").remove(1);
    assert_eq!((&*last["Served in time"], &*last["p99"]), ("30%", "~90 ms"));
    assert_says(&result, "a in test missed the deadline in 40% of its requests.");
    assert_says(&result, "b in test missed the deadline in 70% of its requests.");
}

#[test]
fn a_query_that_finds_nothing_is_named_in_a_note() {
    let scenario =
        "pools = ['a']\nrequest = [{ name = 'banned', steps = [{ query = 'SELECT 0' }] }]";
    let result = result(scenario, |_| {
        let mut trial = served(100, 1);
        trial.by_request[0].rows = Some(0);
        ok(trial)
    });
    assert_says(&result, "a served 100 requests a second.");
    assert_says(&result, "Cautions a in test got no row from the request `banned` (`SELECT 0`).");
}

#[test]
fn a_gap_is_laid_at_the_door_of_the_pool_the_adapter_or_the_runner() {
    let mut result = result("pools = ['a', 'b', 'c']", |turn| match turn.pool {
        "c" => Answer::failed(Status::Unsupported, "the Java runner does not support mixes"),
        _ => Answer { unsupported_settings: vec!["keepalive".into()], ..ok(served(1, 1)) },
    });
    result.header.pools[1].setting_gaps.insert("keepalive".into(), SettingGap::Adapter);
    assert_says(&result, "c did not run: the Java runner does not support mixes.");
    assert_says(
        &result,
        "a has no `keepalive` setting. Our adapter does not set `keepalive` for b.",
    );
}

#[test]
fn a_sweep_names_its_pool_and_database_and_why_a_rule_was_not_measured() {
    let mut result =
        swept(&[1, 2, 4], "", |size, _| ok(served(u64::from(size.min(2)) * 500, 10_000_000)));
    result.header.kind = RunKind::Sweep(Sweep { sizes: vec![1, 2, 4], ..Sweep::default() });
    assert_says(&result, "Use 2 connections for bag on a simulated database:");
    assert_says(&result, "Size 9 (cores×2+disks) is left out: the largest of `--sizes` is 4.");
    assert_eq!(
        table_with(&report(&result).document(), "Rule of thumb")[0]["Verdict"],
        "not measured"
    );
    let json: Value = serde_json::from_str(&report(&result).summary_json()).unwrap();
    let rule = &json["sizing"][0]["rules"][0];
    assert_eq!(
        (&rule["name"], &rule["basis"]),
        (&"cores*2+disks".into(), &"4 cores, 1 disk".into())
    );
    assert_eq!(rule["not_measured"], "the largest of `--sizes` is 4");
}

#[test]
fn our_own_statements_are_counted_apart_from_published_claims() {
    let claim = |keys: &str| {
        format!(
            "[[claim]]\nclaim = ''\npublished = ''\nscenario = 's'\nfigure = 'per_second'\n{keys}\n"
        )
    };
    let file = [
        "name = 'paper'\nsource = ''\noriginal = ''\nversions = ''\ndepartures = []\njava = true
        scenario.s.backend.kind = 'postgres'\n"
            .into(),
        claim("pools = ['bag']\nover.pools = ['b', 'absent']\nat_least = 1"),
        claim("pools = ['b']\nat_least = 500"),
        claim("pools = ['b']\nat_least = 5\norigin = 'our-question'"),
        claim("pools = ['bag']\nat_least = 5\norigin = 'our-target'"),
    ];
    let benchmark =
        Benchmark::deserialize(Source::parse("", "", &file.concat()).unwrap().document());
    let mut result = named("paper/s", "pools = ['bag', 'b']", |turn| {
        ok(served(if turn.pool == "bag" { 1000 } else { 100 }, 1))
    });
    let asked = Reproduction { benchmarks: vec![benchmark.unwrap()], changed: Vec::new() };
    result.header.kind = RunKind::Reproduce(asked);
    assert_eq!(
        headline(&report(&result).document()),
        "Of 2 published claims: 0 held, 1 differed, 0 inconclusive, 1 not run. \
         Of 1 follow-up question of ours: 1 held, 0 differed, 0 inconclusive, 0 not run. \
         Of 1 target that we set for our own pool: 1 held, 0 differed, 0 inconclusive, 0 not run."
    );
    let json: Value = serde_json::from_str(&report(&result).summary_json()).unwrap();
    assert_eq!(json["claims"][0]["measured"], "over b: 10× (9.98× to 10×)");
    assert_eq!(
        json["claims"][0]["command"],
        "poolbench reproduce paper --runner scripts/jvm/run --url postgres://user:password@host/db"
    );
}
