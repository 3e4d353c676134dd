//! Figures that would mislead come with a warning, and do not win.

use poolbench_analysis::{Summary, Trouble, WarningKind};
use poolbench_spec::{Arrivals, Failure, Measurement, RequestStats, RunResult, Stage};

use crate::fixture::{ok, rates, result, served, with_cancelled};
use crate::standings::offered_1000;

fn kinds(result: &RunResult) -> Vec<WarningKind> {
    // The made-up trials time one request each, which gives no precise p99.
    let kinds = Summary::of(result).warnings.into_iter().map(|warning| warning.kind);
    kinds.filter(|&kind| kind != WarningKind::Imprecise).collect()
}

#[test]
fn a_clean_run_has_none() {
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
fn a_pool_that_finds_no_rows_where_others_do_does_not_win() {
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
    assert!(matches!(
        &summary.warnings[0].trouble,
        Trouble::AlwaysFailed { request: Some(request), cause: Some(cause) } if request == "bad" && cause.code == "23505"
    ));
    assert_eq!((summary.rows[0].failures[0].count, &summary.standings[0].leader), (4500, &None));
}

#[test]
fn a_fixed_number_of_requests_must_all_be_made() {
    let made = |count| {
        result("pools = ['a']\nload = { clients = 2, requests = 50 }", |_| ok(served(count, 1)))
    };
    assert_eq!(kinds(&made(100)), []);
    assert_eq!(
        Summary::of(&made(20)).warnings[0].trouble,
        Trouble::RequestsNotMade { share_made: 0.2 }
    );
}

#[test]
fn a_query_that_seldom_or_never_finds_a_row_unranks_nobody() {
    let scenario =
        "pools = ['a', 'b']\nrequest = [{ name = 'banned', steps = [{ query = 'SELECT 0' }] }]";
    for (found_by_b, pools) in [(0, &["a", "b"][..]), (1, &["a"])] {
        let summary = Summary::of(&result(scenario, |turn| {
            let mut trial = served(900, 1);
            trial.by_request[0].rows = Some(if turn.pool == "b" { found_by_b } else { 0 });
            ok(trial)
        }));
        let note = Trouble::MatchedNothing { request: "banned".into(), sql: "SELECT 0".into() };
        assert_eq!((summary.warnings.len(), &summary.warnings[0].trouble), (1, &note));
        assert_eq!(summary.warnings[0].pools, pools);
        assert_eq!(summary.standings[0].ranked().count(), 2);
    }
}

#[test]
fn every_failing_row_gets_its_own_warning_for_each_way_that_it_failed() {
    let summary = Summary::of(&result("pools = ['a', 'b']", |turn| {
        let mut trial = with_cancelled(served(500, 1), if turn.pool == "a" { 500 } else { 300 });
        trial.counts.timeouts = if turn.pool == "a" { 0 } else { 200 };
        ok(trial)
    }));
    let found: Vec<_> = summary.warnings.iter().map(|it| (&*it.pools[0], &it.trouble)).collect();
    assert_eq!(
        found,
        [
            ("b", &Trouble::Timeouts { share: 0.2 }),
            ("a", &Trouble::Cancelled { share: 0.5 }),
            ("b", &Trouble::Cancelled { share: 0.3 }),
        ]
    );
}
