//! What a report says.

use poolbench_report::Report;
use poolbench_spec::{Arrivals, RunResult};

use crate::fixture::{ok, rates, result, served};
use crate::showcase::{self, FEW_POOLS, MANY_POOLS, OUTAGE, files};

#[track_caller]
fn assert_says(result: &RunResult, words: &str) {
    let shown = Report::new(result).terminal(false);
    let flowed = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(flowed.contains(words), "no `{words}` in:\n{shown}");
}

#[test]
fn the_terminal_has_the_tables_and_then_the_answer() {
    let result = rates(&[
        ("bb8", &[980, 1010, 1000, 1030]),
        ("bag", &[2000, 2050, 1990, 2010]),
        ("sqlx", &[500, 490, 505, 510]),
        ("none", &[90, 91, 92, 90]),
    ]);
    insta::assert_snapshot!(Report::new(&result).terminal(false));
}

#[test]
fn the_terminal_keeps_to_100_columns_and_has_colour_only_if_asked() {
    let result = showcase::run("outage", MANY_POOLS, OUTAGE);
    let report = Report::new(&result);
    for line in report.terminal(false).lines() {
        assert!(line.chars().count() <= 100 && !line.contains('\u{1b}'), "{line}");
    }
    assert!(report.terminal(true).contains('\u{1b}'));
}

#[test]
fn noise_is_no_clear_difference_and_one_round_is_no_verdict() {
    let noisy = rates(&[("bag", &[110, 90, 105, 100]), ("bb8", &[95, 105, 100, 99])]);
    assert_says(&noisy, "no clear difference in throughput: bag led");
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
    for view in [&Report::new(&result).terminal(false), &files["REPORT.md"], &files["report.html"]]
    {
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
    assert_says(&result, "its backlog grew by 500 requests a second. Likewise bb8.");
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
