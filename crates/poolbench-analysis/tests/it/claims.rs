use poolbench_analysis::{ClaimVerdict, Doubt, JudgedClaim, Summary};
use poolbench_spec::{
    Answer, Benchmark, Failure, Measurement, Reproduction, RunKind, RunResult, Series, Source,
    Span, Stage, Status,
};
use serde::Deserialize;

use crate::fixture::{Turn, named, ok, served};

const A_OVER_B: &str = "figure = 'per_second'\npools = ['a']\nover.pools = ['b']";

/// Judges one claim, whose rule is `rule`, on a result whose scenario is named `paper/test`.
fn judge(mut result: RunResult, rule: &str, changed: &[&str]) -> JudgedClaim {
    let file = format!(
        "name = 'paper'\nsource = ''\noriginal = ''\nversions = ''\ndepartures = []\njava = true
        scenario.test.backend.kind = 'postgres'
        [[claim]]\nclaim = ''\npublished = ''\nscenario = 'test'\n{rule}"
    );
    let benchmark = Benchmark::deserialize(Source::parse("", "", &file).unwrap().document());
    let changed = changed.iter().map(|&key| key.into()).collect();
    result.header.kind =
        RunKind::Reproduce(Reproduction { benchmarks: vec![benchmark.unwrap()], changed });
    Summary::of(&result).claims.unwrap().remove(0)
}

fn run(scenario: &str, answer: impl FnMut(Turn) -> Answer) -> RunResult {
    named("paper/test", scenario, answer)
}

/// Pools `a`, `b` and so on, with their rates in each round.
fn rates(pools: &[&[u64]]) -> RunResult {
    let names = &["a", "b", "c"][..pools.len()];
    run(&format!("pools = {names:?}\nmeasure.rounds = {}", pools[0].len()), |turn| {
        let pool = names.iter().position(|&name| name == turn.pool).unwrap();
        ok(served(pools[pool][turn.round], 1_000))
    })
}

fn values(claim: &JudgedClaim) -> Vec<f64> {
    let estimates = claim.comparisons.iter().filter_map(|it| it.estimate);
    estimates.map(|it| (it.value * 1e6).round() / 1e6).collect()
}

fn verdict(result: RunResult, rule: &str) -> ClaimVerdict {
    judge(result, rule, &[]).verdict
}

#[test]
fn a_ratio_is_decided_only_when_its_whole_interval_is_on_one_side() {
    let thrice = || rates(&[&[290, 300, 310], &[100, 100, 100]]);
    assert_eq!(verdict(thrice(), &format!("{A_OVER_B}\nat_least = 2")), ClaimVerdict::Holds);
    assert_eq!(verdict(thrice(), &format!("{A_OVER_B}\nat_least = 4")), ClaimVerdict::Differs);
    assert_eq!(verdict(thrice(), &format!("{A_OVER_B}\nat_most = 2")), ClaimVerdict::Differs);
    // Every round is above this bound, but the interval is not.
    let close = verdict(thrice(), &format!("{A_OVER_B}\nat_least = 2.85"));
    assert_eq!(close, ClaimVerdict::Inconclusive);
}

#[test]
fn a_ratio_from_one_round_must_clear_its_bound_twice_over() {
    let rule = format!("{A_OVER_B}\nat_least = 1");
    assert_eq!(verdict(rates(&[&[210], &[100]]), &rule), ClaimVerdict::Holds);
    assert_eq!(verdict(rates(&[&[190], &[100]]), &rule), ClaimVerdict::Inconclusive);
    assert_eq!(verdict(rates(&[&[45], &[100]]), &rule), ClaimVerdict::Differs);
}

#[test]
fn any_other_figure_must_meet_its_bound_in_every_round() {
    let rule = "figure = 'per_second'\npools = ['a']\nat_least = 100";
    assert_eq!(verdict(rates(&[&[100, 900, 101]]), rule), ClaimVerdict::Holds);
    assert_eq!(verdict(rates(&[&[99, 900, 901]]), rule), ClaimVerdict::Inconclusive);
    assert_eq!(verdict(rates(&[&[99, 1, 98]]), rule), ClaimVerdict::Differs);
}

#[test]
fn one_rival_that_differs_decides_and_one_that_is_absent_prevents_holding() {
    let against = |rivals: &str| {
        let rule =
            format!("figure = 'per_second'\npools = ['a']\nover.pools = {rivals}\nat_least = 1");
        judge(rates(&[&[100], &[10], &[1000]]), &rule, &[])
    };
    assert_eq!(against("['b', 'c', 'absent']").verdict, ClaimVerdict::Differs);
    let partly = against("['b', 'absent']");
    assert_eq!(partly.verdict, ClaimVerdict::NotRun);
    assert_eq!(values(&partly), [10.0]);
    assert_eq!(partly.doubt, Some(Doubt::PoolAbsent { pool: "absent".into() }));
}

#[test]
fn an_echo_of_the_model_or_a_changed_set_up_settles_nothing() {
    let (result, rule) = (|| rates(&[&[900], &[100]]), format!("{A_OVER_B}\nat_least = 1"));
    assert_eq!(verdict(result(), &format!("{rule}\nechoes = 'x'")), ClaimVerdict::Inconclusive);
    assert_eq!(judge(result(), &rule, &["load.clients"]).verdict, ClaimVerdict::Inconclusive);
}

#[test]
fn a_pool_that_crashed_or_met_unplanned_errors_settles_nothing() {
    let error =
        Failure { stage: Stage::Statement, code: "42P01".into(), message: "x".into(), count: 1 };
    let erring = ok(Measurement { failures: vec![error], ..served(1, 1) });
    for invalid in [erring, Answer::failed(Status::Crashed, "x")] {
        let answer =
            |turn: Turn| if turn.pool == "a" { ok(served(900, 1)) } else { invalid.clone() };
        let result = run("pools = ['a', 'b']", answer);
        assert_eq!(
            verdict(result, &format!("{A_OVER_B}\nat_least = 1")),
            ClaimVerdict::Inconclusive
        );
    }
}

#[test]
fn a_share_of_a_gap_is_taken_on_logarithms() {
    let rule = format!("{A_OVER_B}\ngap_to = 'c'\nat_least = 0.5");
    let claim = judge(rates(&[&[1_000], &[1], &[10_000]]), &rule, &[]);
    assert_eq!((claim.verdict, values(&claim)), (ClaimVerdict::Holds, vec![0.75]));
}

#[test]
fn a_ratio_between_points_is_taken_at_each_value_of_the_other_keys() {
    let scenario = "pools = ['a']\nmatrix = { 'load.clients' = [1, 2], 'pool.max_size' = [3, 12] }";
    let result = run(scenario, |Turn { point, .. }| {
        let (clients, size) = (point.scenario.load.clients, point.scenario.pool.max_size);
        ok(served(size.unwrap().pow(clients.unwrap()).into(), 1))
    });
    let rule = "figure = 'per_second'\npools = ['a']\nat.'pool.max_size' = 12
        over.at.'pool.max_size' = 3\nat_least = 1";
    assert_eq!(values(&judge(result, rule, &[])), [4.0, 16.0]);
}

#[test]
fn requests_that_were_not_all_served_took_for_ever() {
    let rule = "figure = 'time_to_serve_all'\npools = ['a']\nat_most = '2s'";
    let serving = |count| {
        run("pools = ['a']\nload = { clients = 5, requests = 2 }", |_| ok(served(count, 1)))
    };
    assert_eq!(verdict(serving(10), rule), ClaimVerdict::Holds);
    let short = judge(serving(9), rule, &[]);
    assert_eq!((short.verdict, values(&short)), (ClaimVerdict::Differs, vec![f64::INFINITY]));
}

#[test]
fn serving_again_is_timed_from_the_end_of_the_fault() {
    let measured = |completed: [u64; 6]| {
        let scenario = "pools = ['a']\nfault = [{ kind = 'refuse', at = '1s', lasts = '2s' }]";
        let series = Series { step: Span::secs(1), completed: completed.into(), ..even(6) };
        let trial = Measurement { series: Some(series), ..served(1, 1) };
        let result = run(scenario, |_| ok(trial.clone()));
        values(&judge(result, "figure = 'serves_again'\npools = ['a']\nat_most = '9s'", &[]))
    };
    assert_eq!(measured([1, 0, 1, 0, 1, 1]), [2e9]);
    assert_eq!(measured([1, 0, 1, 0, 0, 0]), [f64::INFINITY]);
}

fn even(steps: usize) -> Series {
    let zeros = || vec![0; steps];
    Series {
        failed: zeros(),
        latency_sum_us: zeros(),
        latency_max_us: zeros(),
        open: zeros(),
        in_use: zeros(),
        waiting: zeros(),
        ..Series::default()
    }
}
