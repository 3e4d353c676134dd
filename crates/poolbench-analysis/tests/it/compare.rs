//! The regression gate.

use poolbench_analysis::{
    Change, Comparison, Gate, GateOutcome, Incomparable, RoundsNeeded, RunDifference,
};
use poolbench_spec::{Answer, MAX_ROUNDS, Metric, RunResult, Status};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::fixture::{ok, rates, result, served};
use crate::standings::offered_1000;

fn gate(anchors: &[&str]) -> Gate {
    Gate { threshold: 0.05, anchors: anchors.iter().map(|&it| it.into()).collect(), metric: None }
}

/// Five rounds of pools with these speeds, and a little noise.
fn steady(pools: &[(&str, f64)]) -> RunResult {
    let rounds = |index: usize| {
        let noise = (0..5).map(|round| [1.0, 1.004, 0.996, 1.002, 0.998][(round + index) % 5]);
        noise.map(|noise| (pools[index].1 * noise * 1e5) as u64).collect()
    };
    let rounds: Vec<Vec<u64>> = (0..pools.len()).map(rounds).collect();
    rates(&pools.iter().zip(&rounds).map(|((name, _), it)| (*name, &it[..])).collect::<Vec<_>>())
}

fn changes(comparison: &Comparison) -> (GateOutcome, Vec<Change>) {
    (comparison.outcome, comparison.rows.iter().map(|row| row.change).collect())
}

fn across(old: &RunResult, new: &RunResult, anchors: &[&str]) -> (GateOutcome, Vec<Change>) {
    changes(&Comparison::across(old, new, &gate(anchors)).unwrap())
}

fn refusal(old: &RunResult, new: &RunResult, anchors: &[&str]) -> Incomparable {
    Comparison::across(old, new, &gate(anchors)).unwrap_err()
}

#[test]
fn only_a_significant_loss_past_the_threshold_fails() {
    for (speed, outcome, change) in [
        (1.2, GateOutcome::Pass, Change::Faster),
        (1.0, GateOutcome::Pass, Change::NoClearChange),
        (0.97, GateOutcome::Pass, Change::SlightlySlower),
        (0.951, GateOutcome::Undecided, Change::TooNoisy),
        (0.94, GateOutcome::Fail, Change::Slower),
    ] {
        let expected = (outcome, vec![change]);
        assert_eq!(across(&steady(&[("a", 1.0)]), &steady(&[("a", speed)]), &[]), expected);
        let both = steady(&[("a", speed), ("a@old", 1.0), ("bystander", 0.1)]);
        assert_eq!(changes(&Comparison::interleaved(&both, &gate(&[])).unwrap()), expected);
    }
}

/// How often each outcome comes of 400 interleaved runs of `points` points.
fn outcomes(points: u32, rounds: usize, speed: f64, noise: f64) -> [f64; 3] {
    let clients: Vec<u32> = (1..=points).collect();
    let scenario = format!(
        "pools = ['a', 'a@old']\nmeasure.rounds = {rounds}\nmatrix.'load.clients' = {clients:?}"
    );
    let (mut result, mut rng) = (result(&scenario, |_| ok(served(1, 1))), StdRng::seed_from_u64(3));
    let mut shares = [0.0; 3];
    for _ in 0..400 {
        for trial in &mut result.trials {
            let rate = 1e6 * (noise * rng.sample::<f64, _>(StandardNormal)).exp();
            let rate = if trial.pool == "a" { rate * speed } else { rate };
            trial.answer.measurement.as_mut().unwrap().counts.completed = rate as u64;
        }
        shares[Comparison::interleaved(&result, &gate(&[])).unwrap().outcome as usize] +=
            1.0 / 400.0;
    }
    shares
}

#[test]
fn false_alarms_stay_rare_however_many_noisy_rows_there_are() {
    for points in [1, 20] {
        let [_, _, failed] = outcomes(points, 5, 1.0, 0.2);
        assert!(failed < 0.05, "{points} points: {failed}");
    }
}

#[test]
fn twice_the_threshold_is_caught_and_never_passes_however_noisy() {
    assert!(outcomes(1, 10, 0.9, 0.03)[GateOutcome::Fail as usize] > 0.99);
    assert!(outcomes(1, 5, 0.9, 0.2)[GateOutcome::Pass as usize] < 0.025);
}

#[test]
fn noise_is_undecided_and_the_rounds_advised_decide_it() {
    // The logarithms of these ratios have a deviation of about 0.1.
    let noisy = rates(&[("a", &[1130, 885, 1000, 1070, 935]), ("a@old", &[1000; 5])]);
    let comparison = Comparison::interleaved(&noisy, &gate(&[])).unwrap();
    assert_eq!(comparison.outcome, GateOutcome::Undecided);
    assert!((0.10..0.13).contains(&comparison.rows[0].speed.unwrap().smallest_detectable.unwrap()));
    let [passed, ..] =
        outcomes(1, comparison.rounds_needed.unwrap().into(), 1.0, 0.1 / 2_f64.sqrt());
    assert!(passed > 0.9, "{passed}");

    let once = rates(&[("a", &[1000]), ("a@old", &[1000])]);
    assert_eq!(Comparison::interleaved(&once, &gate(&[])).unwrap().outcome, GateOutcome::Undecided);
}

#[test]
fn an_anchor_takes_out_the_machine_s_drift() {
    let old = steady(&[("a", 1.0), ("b", 3.0)]);
    for machine in [0.5, 2.0] {
        let new = |speed: f64| steady(&[("a", speed * machine), ("b", 3.0 * machine)]);
        let (same, slowed) = (across(&old, &new(1.0), &["b"]), across(&old, &new(0.9), &["b"]));
        assert_eq!(same, (GateOutcome::Pass, vec![Change::NoClearChange, Change::NotJudged]));
        assert_eq!(slowed, (GateOutcome::Fail, vec![Change::Slower, Change::NotJudged]));
    }
}

#[test]
fn without_an_anchor_drift_is_neither_an_alarm_nor_a_pass() {
    let outcome = |[a, b, c]: [f64; 3]| {
        let old = steady(&[("a", 1.0), ("b", 1.0), ("c", 1.0)]);
        across(&old, &steady(&[("a", a), ("b", b), ("c", c)]), &[]).0
    };
    assert_eq!(outcome([0.5, 0.5, 0.5]), GateOutcome::Undecided);
    assert_eq!(outcome([1.6, 2.0, 2.0]), GateOutcome::Undecided);
    assert_eq!(outcome([0.8, 1.0, 1.0]), GateOutcome::Fail);
    assert_eq!(outcome([2.0, 1.0, 1.0]), GateOutcome::Pass);
}

#[test]
fn a_row_that_now_hangs_crashes_has_errors_or_is_missing_fails() {
    let old = steady(&[("a", 1.0), ("b", 1.0)]);
    let changed = |change: &dyn Fn(&mut Answer)| {
        let mut new = old.clone();
        change(&mut new.trials[0].answer);
        new
    };
    let broken = (GateOutcome::Fail, vec![Change::Broken, Change::NoClearChange]);
    for status in [Status::Hung, Status::Crashed, Status::Unsupported] {
        let new = changed(&|answer| *answer = Answer::failed(status, "why"));
        assert_eq!(across(&old, &new, &[]), broken);
        assert_eq!(across(&new, &new, &[]).0, GateOutcome::Pass, "that is no news");
    }
    assert_eq!(
        across(&old, &changed(&|it| it.measurement.as_mut().unwrap().counts.errors = 1), &[]),
        broken
    );
    assert_eq!(across(&old, &changed(&|it| *it = ok(served(0, 1))), &[]), broken);
    assert_eq!(
        across(&old, &changed(&|it| it.status = Status::Invalid), &[]).0,
        GateOutcome::Undecided
    );
    let missing = (GateOutcome::Fail, vec![Change::NoClearChange, Change::Missing]);
    assert_eq!(across(&old, &steady(&[("a", 1.0)]), &[]), missing);
}

#[test]
fn having_judged_nothing_is_no_pass() {
    let only_anchor = steady(&[("a", 1.0)]);
    assert_eq!(across(&only_anchor, &only_anchor, &["a"]).0, GateOutcome::Undecided);
}

#[test]
fn where_the_rate_is_set_latency_is_judged() {
    let run = |nanos| result("pools = ['a']\nload.rate = 1000", |_| ok(offered_1000(1000, nanos)));
    let comparison = Comparison::across(&run(1_000_000), &run(2_000_000), &gate(&[])).unwrap();
    assert_eq!(comparison.outcome, GateOutcome::Fail);
    assert_eq!(comparison.rows[0].speed.unwrap().metric, Metric::LatencyP99);
}

#[test]
fn a_broken_limit_fails_though_nothing_changed() {
    let run = result("pools = ['a']\nlimits.per_second = 200", |_| ok(served(100, 1)));
    assert_eq!(across(&run, &run, &[]), (GateOutcome::Fail, vec![Change::NoClearChange]));
}

#[test]
fn other_work_another_build_profile_or_another_machine_is_refused() {
    let old = steady(&[("a", 1.0), ("b", 1.0)]);
    let changed = |change: &dyn Fn(&mut RunResult)| {
        let mut new = old.clone();
        change(&mut new);
        new
    };
    let refused_for = |new: &RunResult, anchors: &[&str]| match refusal(&old, new, anchors) {
        Incomparable::Differences(changes) => changes.into_iter().map(|it| it.path).collect(),
        Incomparable::ChangedAnchor(change) => vec![change.path],
        other => panic!("{other:?}"),
    };
    let clients = changed(&|it| it.points[0].scenario.load.clients = Some(8));
    assert_eq!(refused_for(&clients, &[]), ["load.clients"]);
    let debug = changed(&|it| it.header.environment.opt_level = "0".into());
    assert_eq!(refused_for(&debug, &["b"]), ["opt_level"]);
    assert_eq!(refusal(&old, &steady(&[("c", 1.0)]), &[]), Incomparable::NothingInCommon);
    assert!(matches!(refusal(&old, &old, &["bb"]), Incomparable::UnknownAnchor { .. }));
    assert_eq!(Comparison::interleaved(&old, &gate(&[])).unwrap_err(), Incomparable::NoOldBuild);

    let moved = changed(&|it| {
        it.header.environment.cpu = "another".into();
        it.header.pools[0].version = Some("2.0.0".into());
    });
    assert_eq!(refused_for(&moved, &[]), ["cpu"]);
    assert_eq!(refused_for(&moved, &["a"]), ["version"]);
    let differences = Comparison::across(&old, &moved, &gate(&["b"])).unwrap().differences;
    assert!(matches!(
        &differences[..],
        [RunDifference::Value(one), RunDifference::Value(other)] if one.path == "cpu" && other.path == "version"
    ));
}

#[test]
fn a_pool_that_was_changed_is_no_witness_to_drift() {
    let sized = |speed: f64, size: &str| {
        let mut run = steady(&[("a", speed), ("b", speed), ("c", speed)]);
        for trial in &mut run.trials {
            trial.answer.settings.insert("max_size".into(), size.into());
        }
        run
    };
    assert_eq!(across(&sized(1.0, "10"), &sized(0.6, "10"), &[]).1, [Change::Drifted; 3]);
    assert_eq!(across(&sized(1.0, "10"), &sized(0.6, "2"), &[]).1, [Change::Slower; 3]);
}

#[test]
fn no_drift_explains_a_sixfold_slowdown() {
    let all = |speed: f64| steady(&[("a", speed), ("b", speed), ("c", speed)]);
    assert_eq!(across(&all(6.0), &all(1.0), &[]), (GateOutcome::Fail, vec![Change::Slower; 3]));
}

#[test]
fn no_more_rounds_are_advised_than_a_run_accepts() {
    let wild = rates(&[("a", &[3000, 300, 1000, 2500, 400]), ("a@old", &[1000; 5])]);
    let needed = Comparison::interleaved(&wild, &gate(&[])).unwrap().rounds_needed.unwrap();
    assert_eq!((needed, usize::from(needed)), (RoundsNeeded::TooMany, MAX_ROUNDS as usize));
}

#[test]
fn an_anchored_ratio_is_the_figures_shown_without_the_drift_shown() {
    let (old, new) = (steady(&[("a", 1.0), ("b", 3.0)]), steady(&[("a", 0.4), ("b", 1.5)]));
    let speed = Comparison::across(&old, &new, &gate(&["b"])).unwrap().rows[0].speed.unwrap();
    let shown = speed.new.unwrap() / speed.old.unwrap() / speed.drift.unwrap();
    assert!((speed.ratio.value - shown).abs() < 1e-9 && (shown - 0.8).abs() < 1e-3, "{speed:?}");
}
