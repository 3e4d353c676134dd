//! Intervals cover the truth as often as they claim.

use poolbench_analysis::{Difference, Estimate, Ratio, Sample, Summary};
use poolbench_spec::{Measurement, Metric};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::fixture::{ok, rates, result, served, times};

const RUNS: usize = 2000;

fn covers(estimate: Estimate, truth: f64) -> bool {
    let (low, high) = estimate.interval().unwrap();
    (low..=high).contains(&truth)
}

#[test]
fn rates_and_paired_ratios_are_covered_95_times_in_100() {
    let mut rng = StdRng::seed_from_u64(7);
    for rounds in [3, 5, 10] {
        let mut result = rates(&[("a", &vec![0; rounds]), ("b", &vec![0; rounds])]);
        let (mut rates_covered, mut ratios_covered) = (0, 0);
        for _ in 0..RUNS {
            for pair in result.trials.chunks_mut(2) {
                let mut noise = |size: f64| 1.0 + size * rng.sample::<f64, _>(StandardNormal);
                // The machine's mood is shared by the trials of a round.
                let mood = noise(0.15);
                for (trial, rate) in pair.iter_mut().zip([2e6, 1e6]) {
                    let counts = &mut trial.answer.measurement.as_mut().unwrap().counts;
                    counts.completed = (rate * mood * noise(0.05)) as u64;
                }
            }
            let summary = Summary::of(&result);
            rates_covered += usize::from(covers(summary.rows[0].per_second.unwrap(), 2e6));
            ratios_covered += usize::from(covers(summary.ratios[0].ratio.ratio.unwrap(), 2.0));
        }
        let shares = [rates_covered, ratios_covered].map(|covered| covered as f64 / RUNS as f64);
        println!("{rounds} rounds: {shares:?} of rates and ratios covered");
        assert!(shares.iter().all(|share| (0.935..0.965).contains(share)), "{rounds}: {shares:?}");
    }
}

#[test]
fn an_interval_agrees_with_a_table_of_t() {
    // The standard error is the root of a half, and t is 2.776 at four degrees of freedom.
    let (low, high) = Summary::of(&rates(&[("a", &[1, 2, 3, 4, 5])])).rows[0]
        .per_second
        .unwrap()
        .interval()
        .unwrap();
    assert!((low - 1.037).abs() < 1e-3 && (high - 4.963).abs() < 1e-3, "{low} {high}");
}

#[test]
fn welch_s_freedom_is_that_of_the_noisier_sample_or_of_both() {
    let noisy = Sample { mean: 10.0, standard_error: 5.0, freedom: 2.0 };
    let steady = Sample { mean: 5.0, standard_error: 0.0, freedom: 8.0 };
    assert!((noisy.minus(steady).freedom - 2.0).abs() < 1e-9);
    assert!((noisy.minus(noisy).freedom - 4.0).abs() < 1e-9);
}

#[test]
fn pairing_sees_through_drift_that_is_larger_than_the_difference() {
    let summary = Summary::of(&rates(&[("a", &[1100, 2210, 1640]), ("b", &[1000, 2000, 1500])]));
    assert_eq!(summary.ratios[0].ratio.verdict, Difference::Better);
}

#[test]
fn one_round_has_a_ratio_but_no_interval_or_verdict() {
    let summary = Summary::of(&rates(&[("a", &[300]), ("b", &[100])]));
    let ratio = summary.ratios[0].ratio;
    assert!((ratio.ratio.unwrap().value - 3.0).abs() < 1e-9);
    assert_eq!((ratio.ratio.unwrap().interval(), ratio.verdict), (None, Difference::TooFewRounds));
    assert_eq!(summary.rows[0].per_second, Some(Estimate::bare(300.0)));
}

#[test]
fn a_rate_of_zero_is_compared_without_logarithms() {
    let summary =
        Summary::of(&rates(&[("a", &[100, 101, 99]), ("b", &[0, 0, 0]), ("c", &[0, 3, 0])]));
    let found: Vec<_> =
        summary.ratios.iter().map(|it| (it.ratio.ratio, it.ratio.verdict)).collect();
    assert_eq!(
        found,
        [
            (None, Difference::Better),
            (Some(Estimate::bare(100.0)), Difference::Better),
            (Some(Estimate::bare(0.0)), Difference::NoClearDifference),
        ]
    );
    assert_eq!(summary.rows[2].per_second.unwrap().low, Some(0.0));
}

#[test]
fn a_steady_gap_of_one_request_is_no_clear_difference() {
    let summary = Summary::of(&rates(&[("a", &[2001, 2001, 2001]), ("b", &[2000, 2000, 2000])]));
    assert_eq!(summary.ratios[0].ratio.verdict, Difference::NoClearDifference);
}

fn p99_ratio(
    rounds: usize,
    mut latencies: impl FnMut(&str, usize) -> Vec<u64>,
) -> (Ratio, Summary) {
    let result = result(&format!("pools = ['a', 'b']\nmeasure.rounds = {rounds}"), |turn| {
        ok(Measurement { latency: times(latencies(turn.pool, turn.round)), ..served(1000, 1) })
    });
    let summary = Summary::of(&result);
    (Ratio::between(&summary.rows[0], &summary.rows[1], Metric::LatencyP99).unwrap(), summary)
}

#[test]
fn a_pool_whose_p99_is_the_longer_does_not_win_by_its_other_rounds() {
    let (ratio, summary) = p99_ratio(5, |pool, round| match (pool, round) {
        ("a", 0) => vec![840_000; 100],
        ("a", _) => vec![400_000; 100],
        _ => vec![774_000; 100],
    });
    let shown = [0, 1].map(|row| summary.rows[row].latency_ns.unwrap().p99 as f64);
    assert_eq!((ratio.figures, shown), ([840e3, 774e3], [840e3, 774e3]));
    assert_eq!(
        (ratio.ratio.unwrap().value, ratio.verdict),
        (840.0 / 774.0, Difference::NoClearDifference)
    );
}

#[test]
fn ratios_of_merged_percentiles_are_covered_about_95_times_in_100() {
    const RUNS: usize = 150;
    let mut rng = StdRng::seed_from_u64(11);
    for rounds in [5, 20] {
        let covered = (0..RUNS).filter(|_| {
            let (ratio, _) = p99_ratio(rounds, |pool, _| {
                let mut noise = |size: f64| (size * rng.sample::<f64, _>(StandardNormal)).exp();
                let median = noise(0.1) * if pool == "a" { 400.0 } else { 200.0 };
                (0..500).map(|_| (median * noise(0.4)) as u64).collect()
            });
            covers(ratio.ratio.unwrap(), 2.0)
        });
        let share = covered.count() as f64 / RUNS as f64;
        println!("{rounds} rounds: {share} of p99 ratios covered");
        assert!((0.9..0.995).contains(&share), "{rounds}: {share}");
    }
}
