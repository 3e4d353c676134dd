//! Figures that would mislead come with a warning, and do not win.

use poolbench_analysis::{Summary, WarningKind};
use poolbench_spec::{Arrivals, Failure, Measurement, RequestStats, RunResult, Stage};

use crate::fixture::{ok, rates, result, served};
use crate::standings::offered_1000;

fn kinds(result: &RunResult) -> Vec<WarningKind> {
    Summary::of(result).warnings.iter().map(|warning| warning.kind).collect()
}

#[test]
fn a_sound_run_has_none() {
    assert_eq!(kinds(&rates(&[("a", &[5, 6, 5, 6, 5])])), []);
}

#[test]
fn a_partial_unoptimised_run_of_few_rounds_has_three() {
    let mut result = rates(&[("a", &[5, 6])]);
    (result.partial, result.header.environment.opt_level) = (true, "0".into());
    let expected = [WarningKind::PartialRun, WarningKind::UnoptimisedBuild, WarningKind::FewRounds];
    assert_eq!(kinds(&result), expected);
}

#[test]
fn a_backlog_that_grows_is_told_from_one_that_is_merely_long() {
    let open = |backlog_at_start| {
        let arrivals = Some(Arrivals { offered: 1000, backlog_at_start, ..Arrivals::default() });
        result("pools = ['a']\nload.rate = 1000", |_| {
            ok(Measurement { arrivals: arrivals.clone(), ..offered_1000(900, 1) })
        })
    };
    assert_eq!(kinds(&open(10)), [WarningKind::GrowingBacklog]);
    assert_eq!(Summary::of(&open(10)).rows[0].backlog_growth_per_second, Some(90.0));
    assert_eq!(kinds(&open(95)), []);
}

#[test]
fn a_query_that_matches_nothing_does_not_win() {
    let run = |sql: &str| {
        let scenario =
            format!("pools = ['empty', 'full']\nrequest = [{{ steps = [{{ query = '{sql}' }}] }}]");
        result(&scenario, |turn| {
            let (completed, rows) = if turn.pool == "empty" { (900, 0) } else { (100, 100) };
            let by_request =
                vec![RequestStats { completed, rows: Some(rows), ..Default::default() }];
            ok(Measurement { by_request, ..served(completed, 1) })
        })
    };
    assert_eq!(kinds(&run("SELECT 1 WHERE false")), [WarningKind::MatchedNothing]);
    assert_eq!(Summary::of(&run("SELECT 1 WHERE false")).standings[0].unranked, ["empty"]);
    assert_eq!(kinds(&run("CALL tidy()")), []);
}

#[test]
fn a_mix_in_which_one_request_always_fails_does_not_win() {
    let result = result("pools = ['a']\nrequest = [{ name = 'good' }, { name = 'bad' }]", |_| {
        let mut trial = served(900, 1);
        trial.by_request.push(RequestStats { failed: 900, ..Default::default() });
        let (code, message) = ("23505".into(), "duplicate key".into());
        trial.failures.push(Failure { stage: Stage::Statement, code, message, count: 900 });
        ok(trial)
    });
    let summary = Summary::of(&result);
    assert_eq!(
        summary.warnings[0].message,
        "`a` in test failed every `bad` (23505: duplicate key)."
    );
    assert_eq!((summary.rows[0].failures[0].count, &summary.standings[0].leader), (4500, &None));
}

#[test]
fn a_fixed_number_of_requests_must_all_be_made() {
    let made = |count| {
        result("pools = ['a']\nload = { clients = 2, requests = 50 }", |_| ok(served(count, 1)))
    };
    assert_eq!(kinds(&made(100)), []);
    assert!(Summary::of(&made(20)).warnings[0].message.contains("only 20% of its requests"));
}
