//! The stopping rule, driven by made-up trials whose truth is known.

use poolbench_analysis::{CurveShape, Estimate, Precision, Stopped, Summary, WarningKind};
use poolbench_spec::{Counts, Measurement, Metric, RunKind, RunResult, Sweep, SweepPhase, Trial};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::fixture::{ok, result, served, swept, times};

/// Adds the rounds that the summary asks for, up to `most`. It looks after every one, which is
/// the hardest case for the rule. `rate` is given each trial's point, pool and round.
fn measure(
    mut result: RunResult,
    most: u32,
    mut rate: impl FnMut(usize, &str, u32) -> f64,
) -> Summary {
    let rows: Vec<Trial> = result.trials.drain(..).filter(|trial| trial.round == 0).collect();
    let mut precision: Option<Precision> = None;
    for round in 0..most {
        let is_needed = |row: &&Trial| {
            precision.as_ref().is_none_or(|it| it.needs(row.point, &row.pool, round))
        };
        let before = result.trials.len();
        result.trials.extend(rows.iter().filter(is_needed).map(|row| {
            let work = Some(rate(row.point, &row.pool, round));
            // With no latencies, which would only make the analysis slow.
            let counts = Counts { requests: 1, completed: 1, ..Counts::default() };
            let answer = ok(Measurement {
                window_ns: 1_000_000_000,
                work,
                counts,
                ..Measurement::default()
            });
            Trial { round, answer, ..row.clone() }
        }));
        if result.trials.len() == before {
            break;
        }
        precision = (round >= 4).then(|| Summary::of(&result).precision.remove(0));
    }
    Summary::of(&result)
}

fn pools(names: &str, keys: &str) -> RunResult {
    result(&format!("pools = [{names}]\n{keys}"), |_| ok(served(1, 1)))
}

fn noise(rng: &mut StdRng, size: f64) -> f64 {
    (size * rng.sample::<f64, _>(StandardNormal)).exp()
}

fn covers(estimate: Estimate, truth: f64) -> bool {
    estimate.interval().is_some_and(|(low, high)| (low..=high).contains(&truth))
}

fn rounds(summary: &Summary) -> Vec<usize> {
    summary.rows.iter().map(|row| row.rounds.len()).collect()
}

/// From noise that needs no further round, through the worst for the rule, to a spent budget.
#[test]
fn equal_pools_get_a_winner_at_most_1_time_in_20_and_intervals_hold_the_truth() {
    const RUNS: usize = 1200;
    let mut rng = StdRng::seed_from_u64(13);
    let empty = pools("'a', 'b'", "");
    for size in [0.01, 0.025, 0.04, 0.1] {
        let mut counts = [0; 3];
        for _ in 0..RUNS {
            let mut mood = 1.0;
            let summary = measure(empty.clone(), 24, |_, pool, _| {
                if pool == "a" {
                    mood = noise(&mut rng, 0.05);
                }
                1e6 * mood * noise(&mut rng, size)
            });
            let true_rate = 1e6 * ((0.05_f64.powi(2) + size * size) / 2.0).exp();
            let found = [
                summary.standings[0].winner.is_some(),
                covers(summary.ratios[0].ratio.ratio.unwrap(), 1.0),
                covers(summary.rows[0].per_second.unwrap(), true_rate),
            ];
            counts.iter_mut().zip(found).for_each(|(count, is)| *count += usize::from(is));
        }
        let [winners, ratios, rates] = counts.map(|count| count as f64 / RUNS as f64);
        println!("noise {size}: {winners:.3} winners; covered {ratios:.3} and {rates:.3}");
        assert!(winners <= 0.05, "{size}: {winners}");
        // Two standard errors of this test beyond the 97% that is aimed at.
        assert!([ratios, rates].iter().all(|it| (0.93..0.98).contains(it)), "{ratios}, {rates}");
    }
}

#[test]
fn rounds_go_to_the_close_pair_and_the_others_keep_up_with_the_drift() {
    let mut rng = StdRng::seed_from_u64(1);
    let summary = measure(pools("'a', 'b', 'slow'", ""), 200, |_, pool, round| {
        let machine = if round < 5 { 2e6 } else { 1e6 };
        machine * if pool == "slow" { 0.2 } else { 1.0 } * noise(&mut rng, 0.08)
    });
    let [a, b, slow] = rounds(&summary)[..] else { panic!() };
    assert!(a == b && a > 30 && slow < a / 2, "{a}, {b} and {slow}");
    let (precision, standing) = (&summary.precision[0], &summary.standings[0]);
    assert_eq!(precision.stopped, Stopped::PrecisionReached);
    assert!(precision.widest.unwrap().reached <= 0.03);
    assert!(covers(standing.others[1].against_leader.ratio.unwrap(), 0.2), "{standing:?}");
}

#[test]
fn a_tie_is_equal_if_it_is_precise_and_otherwise_too_noisy_to_tell() {
    let tie = |swing: f64, keys: &str| {
        measure(pools("'a', 'b'", keys), 6, |_, pool, round| {
            1e6 * if (pool == "a") == (round % 2 == 0) { 1.0 + swing } else { 1.0 }
        })
    };
    let (quiet, noisy) = (tie(0.005, ""), tie(0.2, ""));
    let found = |summary: &Summary| {
        let standing = &summary.standings[0];
        let is_warned = summary.warnings.iter().any(|it| it.kind == WarningKind::Imprecise);
        (summary.precision[0].stopped, standing.tie_is_equal_within(), is_warned)
    };
    assert_eq!(found(&quiet), (Stopped::PrecisionReached, Some(0.03), false));
    assert_eq!(found(&noisy), (Stopped::BudgetSpent, None, true));
    assert!(quiet.standings[0].hidden_gap().is_none() && noisy.standings[0].hidden_gap().is_some());
    assert_eq!(found(&tie(0.2, "measure.precision = '50%'")).1, Some(0.5));
}

#[test]
fn stated_rounds_and_a_limit_on_a_count_fix_the_number() {
    for (keys, stopped, expected) in [
        ("measure.rounds = 5", Stopped::FixedRounds, 5),
        ("limits.timeouts = 10", Stopped::FixedRounds, 5),
        ("limits.timeouts = 0", Stopped::BudgetSpent, 9),
    ] {
        let mut rng = StdRng::seed_from_u64(2);
        let summary = measure(pools("'a', 'b'", keys), 9, |_, _, _| 1e6 * noise(&mut rng, 0.3));
        assert_eq!((summary.precision[0].stopped, rounds(&summary)[0]), (stopped, expected));
    }
}

#[test]
fn a_limit_that_the_interval_spans_gets_more_rounds() {
    let rounds_with = |limit: f64| {
        let made = pools("'a', 'b'", &format!("limits.per_second = {limit}"));
        // The comparison is exact, and only the machine's speed is in doubt.
        rounds(&measure(made, 100, |_, _, round| if round % 2 == 0 { 1.08e6 } else { 0.92e6 }))[0]
    };
    let (far, near) = (rounds_with(1e5), rounds_with(1e6));
    assert!(far == 5 && near > 25, "{far} and {near}");
}

#[test]
fn a_p99_of_few_requests_or_of_late_timers_is_marked() {
    let marks = |requests: u64, late_ns: u64| {
        let made = result("pools = ['a']", |_| {
            let latency = times((0..requests).map(|_| 1_000_000));
            ok(Measurement { latency, delay_error_p99_ns: Some(late_ns), ..served(requests, 0) })
        });
        Summary::of(&made).rows.remove(0).imprecise
    };
    assert_eq!(marks(1_000, 50_000), []);
    assert_eq!(marks(50, 50_000), [Metric::LatencyP99]);
    assert_eq!(marks(1_000, 100_000), [Metric::LatencyP99]);
}

/// The rule names 9 for the default model.
const SIZES: [u32; 6] = [1, 4, 9, 12, 16, 32];
const SHARES: [f64; 6] = [0.2, 0.7, 0.9, 0.99, 1.0, 0.98];

#[test]
fn a_sweep_spends_its_rounds_near_the_knee_until_the_rules_share_is_known() {
    const RUNS: usize = 60;
    let mut rng = StdRng::seed_from_u64(4);
    let empty = swept(&SIZES, "", |_, _| ok(served(1, 1)));
    let mut covered = 0;
    for _ in 0..RUNS {
        let summary =
            measure(empty.clone(), 200, |point, _, _| 1e6 * SHARES[point] * noise(&mut rng, 0.05));
        let sizing = &summary.sizing.as_ref().unwrap()[0];
        let (low, high) = sizing.rules[0].share_interval.unwrap();
        assert!(high - low <= 0.06 && summary.precision[0].stopped == Stopped::PrecisionReached);
        assert!(sizing.recommended >= Some(12), "{sizing:?}");
        let rounds = rounds(&summary);
        assert!(rounds[0] < rounds[2], "{rounds:?}");
        covered += usize::from((low..=high).contains(&0.9));
    }
    assert!(covered >= RUNS * 9 / 10, "{covered} of {RUNS}");
}

#[test]
fn a_best_size_that_won_by_chance_is_not_confirmed() {
    let mut rng = StdRng::seed_from_u64(5);
    let empty = swept(&[1, 2, 4, 8, 16, 32, 64], "", |_, _| ok(served(1, 1)));
    let summary = measure(empty, 5, |point, _, _| {
        1e6 * if point == 6 { 0.3 } else { 1.0 } * noise(&mut rng, 0.2)
    });
    let sizing = &summary.sizing.as_ref().unwrap()[0];
    assert!(sizing.recommended.is_some() && !sizing.confirmed, "{sizing:?}");
}

#[test]
fn one_size_for_all_is_enough_for_the_pool_that_needs_most() {
    let for_all = |knees: [u32; 2]| {
        let keys = format!("matrix.'pool.max_size' = {SIZES:?}");
        let mut made = result(&format!("pools = ['a', 'b']\n{keys}"), |turn| {
            let size = turn.point.scenario.pool.max_size.unwrap();
            ok(served(1000 * u64::from(size.min(knees[usize::from(turn.pool == "b")])), 10_000_000))
        });
        made.header.kind = RunKind::Sweep(Sweep { usual_pools: true, ..Sweep::default() });
        made.points.iter_mut().for_each(|it| it.phase = Some(SweepPhase::Saturated));
        let summary = Summary::of(&made);
        (summary.size_for_all.as_ref().unwrap()[0].recommended, summary.has_answer())
    };
    assert_eq!([for_all([4, 12]), for_all([12, 4])], [(Some(12), true); 2]);
    assert_eq!(for_all([4, 64]), (None, false), "one is still rising");
}

#[test]
fn a_throughput_that_late_timers_lowered_is_marked() {
    let is_marked = |loss_ns: u64| {
        let trial = || Measurement { delay_loss_ns: Some(loss_ns), ..served(1000, 200_000) };
        let summary = Summary::of(&result("pools = ['a']", |_| ok(trial())));
        summary.rows[0].imprecise.contains(&Metric::PerSecond)
    };
    assert!(!is_marked(1_000) && is_marked(3_000));
}

#[test]
fn a_gap_that_has_no_interval_is_not_called_precise() {
    let with_zeros = |rate: f64| {
        measure(pools("'a', 'b'", ""), 7, |_, pool, round| match pool {
            "a" => 1e6,
            _ => {
                if round % 2 == 0 {
                    0.0
                } else {
                    rate
                }
            }
        })
    };
    assert_eq!(with_zeros(1e3).precision[0].widest, None);
    assert_eq!(with_zeros(2e6).precision[0].stopped, Stopped::BudgetSpent);
}

#[test]
fn a_sweep_that_stopped_before_its_last_size_judges_none() {
    let mut made = swept(&SIZES, "", |_, _| ok(served(1000, 10_000_000)));
    made.trials.retain(|trial| trial.point < 3);
    let sizing = Summary::of(&made).sizing.unwrap().remove(0);
    assert_eq!((sizing.finding, sizing.recommended), (CurveShape::NotMeasured, None));
}
