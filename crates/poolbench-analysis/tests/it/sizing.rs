//! A sweep's verdicts, on curves whose truth is known.

use poolbench_analysis::{
    Curve, CurveShape, MapAxis, RuleMap, RuleName, RuleVerdict, Sizing, Summary, Trouble,
    WhyLeftOut, fit,
};
use poolbench_spec::{
    Answer, BackendSettings, Goal, Measurement, RunKind, RunResult, ServerInfo, Span, Status, Sweep,
};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::fixture::{bounds, ok, served, swept, times};

/// The exact curve of the default model, beside its database and 5 ms from it.
const SIZES: [u32; 7] = [1, 2, 4, 9, 16, 24, 32];
const NEAR: [u64; 7] = [385, 751, 1410, 1890, 1980, 1997, 1999];
const FAR: [u64; 7] = [135, 269, 535, 1160, 1757, 1963, 1994];

/// Each rate is multiplied by `factor` of its size and round.
fn curve(rates: &[u64], factor: impl Fn(u32, usize) -> f64) -> RunResult {
    swept(&SIZES[..rates.len()], "", |size, turn| {
        let rate = rates[SIZES.binary_search(&size).unwrap()] as f64 * factor(size, turn.round);
        ok(served(rate as u64, 1_000_000))
    })
}

fn asked(mut result: RunResult, sweep: Sweep) -> Sizing {
    result.header.kind = RunKind::Sweep(sweep);
    sizing(&result)
}

fn sizing(result: &RunResult) -> Sizing {
    Summary::of(result).sizing.unwrap().remove(0)
}

#[test]
fn the_rule_gets_its_exact_share_however_the_machine_drifts() {
    for (rates, share, recommended) in [(NEAR, 0.945, 16), (FAR, 0.582, 24)] {
        let found = sizing(&curve(&rates, |_, round| [10.0, 6.0, 13.0, 4.0, 9.0][round]));
        let rule = &found.rules[0];
        assert_eq!(
            (rule.name, rule.size, rule.verdict),
            (RuleName::CoresAndDisks, Some(9), RuleVerdict::TooSmall)
        );
        assert!((rule.share_of_peak.unwrap() - share).abs() < 0.001, "{rule:?}");
        assert_eq!((found.recommended, found.range), (Some(recommended), Some([recommended; 2])));
    }
}

#[test]
fn noise_across_the_cut_off_is_borderline_and_widens_the_range() {
    let found = sizing(&curve(&NEAR, |size, round| match size {
        9 => [0.97, 1.03, 1.0, 0.98, 1.02][round],
        _ => 1.0,
    }));
    assert_eq!(found.rules[0].verdict, RuleVerdict::Borderline);
    assert_eq!((found.recommended, found.range), (Some(16), Some([9, 16])));
}

#[test]
fn a_size_whose_interval_misses_the_cut_off_is_not_recommended() {
    let found = sizing(&curve(&NEAR, |size, round| match size {
        16 => [0.94, 1.02, 1.0, 0.95, 1.02][round],
        _ => 1.0,
    }));
    assert!(found.at(16).unwrap().share_of_peak.value > 0.95);
    assert_eq!((found.recommended, found.range), (Some(24), Some([16, 24])));
}

#[test]
fn a_flat_curve_on_which_nobody_waited_is_no_peak() {
    let unhindered = || Measurement { acquire: times([100; 10]), ..served(113, 200_000_000) };
    let found = sizing(&swept(&SIZES, "", |_, _| ok(unhindered())));
    assert_eq!((found.finding, found.recommended), (CurveShape::NoQueue, None));
}

#[test]
fn a_rule_past_a_falling_peak_is_too_large_and_one_on_the_plateau_holds() {
    let falling = sizing(&curve(&[500, 900, 1000, 800, 600], |_, _| 1.0));
    assert_eq!((falling.recommended, falling.rules[0].verdict), (Some(4), RuleVerdict::TooLarge));
    let flat = sizing(&curve(&[500, 990, 1000, 1000, 1000], |_, _| 1.0));
    assert_eq!((flat.recommended, flat.rules[0].verdict), (Some(2), RuleVerdict::Holds));
}

#[test]
fn a_curve_that_still_rises_gets_no_recommendation_and_no_rule_holds() {
    let found = sizing(&curve(&FAR[..4], |_, _| 1.0));
    assert_eq!((found.finding, found.recommended), (CurveShape::StillRising, None));
    assert_eq!(found.rules[0].verdict, RuleVerdict::Unknown);
    assert!(!Summary::of(&curve(&FAR[..4], |_, _| 1.0)).has_answer());
}

#[test]
fn a_saturated_client_gets_no_recommendation() {
    for (keys, cores_used, finding) in [
        ("", 1.9, CurveShape::ClientBound),
        ("", 1.0, CurveShape::PeakFound),
        ("load.threads = 1", 1.0, CurveShape::ClientBound),
    ] {
        let found = sizing(&swept(&[1, 2, 4], keys, |_, _| {
            let mut measurement = served(1000, 10_000_000);
            measurement.cpu_ns = Some((cores_used * 1e9) as u64);
            ok(measurement)
        }));
        assert_eq!(found.finding, finding);
        assert_eq!(found.recommended.is_some(), finding == CurveShape::PeakFound);
    }
}

#[test]
fn a_size_that_crashed_is_left_out_with_its_reason() {
    let found = sizing(&swept(&[1, 2, 4, 8], "", |size, _| match size {
        2 => Answer::failed(Status::Crashed, "it broke"),
        _ => ok(served(1000, 10_000_000)),
    }));
    let crashed = Trouble::Status { status: Status::Crashed, reason: Some("it broke".into()) };
    assert_eq!((found.left_out[0].size, &found.left_out[0].why), (2, &WhyLeftOut::Failed(crashed)));
    assert_eq!((found.curve.len(), found.recommended), (3, Some(1)));
}

#[test]
fn the_peak_is_the_highest_figure_and_its_luck_widens_the_intervals() {
    let (mut rng, mut wrongly_short) = (SmallRng::seed_from_u64(1), 0);
    for _ in 0..200 {
        let mut noisy = |rate: f64| rate * (0.08 * rng.sample::<f64, _>(StandardNormal)).exp();
        let curve =
            Curve::new((1..=10).map(|size| (size, [1e3; 5].map(&mut noisy).into()))).unwrap();
        let rate = |size| curve.per_second(size).unwrap().value;
        for size in 1..=10 {
            let share = curve.share(size).unwrap();
            assert!(share.value <= 1.0 && share.value == rate(size) / rate(curve.best()));
            wrongly_short += usize::from(share.high < Some(0.95));
        }
    }
    // Every size is in truth at the peak.
    assert!(wrongly_short < 20, "{wrongly_short} of 2,000");
}

#[test]
fn the_rules_get_a_peak_that_noise_inflates_half_as_much_as_the_highest_figure() {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut biases = |truth: &[f64]| {
        let (mut expected, mut highest) = (-1.0, -1.0);
        for _ in 0..500 {
            let mut noisy = |rate: f64| rate * (0.08 * rng.sample::<f64, _>(StandardNormal)).exp();
            let rates = truth.iter().map(|&rate| [rate; 5].map(&mut noisy).into());
            let curve = Curve::new((1..).zip(rates)).unwrap();
            highest += curve.per_second(curve.best()).unwrap().value / 500.0;
            expected += curve.expected_peak() / 500.0;
        }
        (expected, highest)
    };
    let (expected, highest) = biases(&[1.0; 10]);
    assert!(
        highest > 0.05 && (0.0..0.55 * highest).contains(&expected),
        "{expected} and {highest}"
    );
    let (expected, _) = biases(&[0.3, 0.7, 0.92, 1.0, 0.98, 0.9, 0.8]);
    assert!(expected.abs() < 0.01, "nor may a sharp peak be worn down: {expected}");
}

#[test]
fn a_rule_beyond_what_the_user_allowed_is_not_measured() {
    let flat = || swept(&[1, 2, 4], "", |_, _| ok(served(1000, 10_000_000)));
    let why = |sweep| asked(flat(), sweep).rules.remove(0).not_measured;
    let above_sizes = why(Sweep { sizes: vec![1, 2, 4], ..Sweep::default() });
    assert_eq!(above_sizes, Some(WhyLeftOut::AboveSizes { largest: 4 }));
    let above_limit = why(Sweep { max_connections: Some(8), ..Sweep::default() });
    assert_eq!(above_limit, Some(WhyLeftOut::AboveMaxConnections { needs: 9, room: 8 }));

    let measured = asked(curve(&NEAR, |_, _| 1.0), Sweep { sizes: vec![1, 2], ..Sweep::default() });
    assert_eq!((&measured.rules[0].not_measured, &*measured.left_out), (&None, &[][..]));
}

#[test]
fn a_query_that_rightly_finds_nothing_does_not_void_a_sweep() {
    let keys = "request = [{ steps = [{ query = 'SELECT 1 WHERE false' }] }]";
    let made = swept(&[1, 2, 4, 8], keys, |size, _| {
        let mut trial = served(u64::from(size.min(2)) * 1000, 10_000_000);
        trial.by_request[0].rows = Some(0);
        ok(trial)
    });
    let summary = Summary::of(&made);
    assert_eq!((sizing(&made).recommended, summary.has_answer()), (Some(2), true));
    assert_eq!(summary.warnings.len(), 1, "one note, and not one for each size");
}

#[test]
fn a_goal_gets_the_smallest_size_that_keeps_up_within_its_p99() {
    let goal = |rate: f64, p99: u64| {
        let mut all = curve(&NEAR, |_, _| 1.0);
        let keys = format!("load.rate = {rate}");
        let open = swept(&SIZES, &keys, |size, _| ok(served(1000, 80_000_000 / u64::from(size))));
        all.points.extend(open.points);
        all.trials.extend(open.trials.into_iter().map(|mut trial| {
            trial.point += SIZES.len();
            trial
        }));
        asked(all, Sweep { goal: Some(Goal { rate, p99: Span::millis(p99) }), ..Sweep::default() })
    };
    assert_eq!(goal(1000.0, 10).recommended, Some(9));
    assert!((goal(1000.0, 10).headroom.unwrap() - 0.89).abs() < 1e-9);
    // Its 9 connections miss the peak, but the goal is what counts.
    assert_eq!(goal(1000.0, 10).rules[0].verdict, RuleVerdict::Holds);
    assert_eq!(goal(1000.0, 6).rules[0].verdict, RuleVerdict::TooSmall);
    // Sizes 1 and 2 were quick enough in a short window, but cannot carry the rate.
    assert_eq!(goal(1000.0, 100).recommended, Some(4));
    assert_eq!((goal(1000.0, 1).recommended, goal(2500.0, 100).recommended), (None, None));
}

#[test]
fn a_fleet_is_held_against_the_servers_room_also_during_a_deploy() {
    for (room, fits) in [(64, [true; 3]), (40, [true, true, false]), (39, [true, false, false])] {
        let keys = "backend.kind = 'postgres'\nload.instances = 8";
        let mut made =
            swept(&[2, 4, 8], keys, |size, _| ok(served(u64::from(size.min(4)) * 100, 10_000_000)));
        let server = ServerInfo {
            max_connections: 100,
            available_connections: room,
            ..ServerInfo::default()
        };
        made.points.iter_mut().for_each(|point| point.server = Some(server.clone()));
        let found = asked(made, Sweep { sizes: vec![2, 4, 8, 16], ..Sweep::default() });
        let fleet = found.fleet.unwrap();
        assert_eq!((fleet.each, fleet.total, fleet.total_in_rolling_deploy), (4, 32, 40));
        assert_eq!([fleet.fits, fleet.fits_rolling_deploy, fleet.fits_twice], fits.map(Some));
        assert_eq!(
            found.left_out.last().unwrap().why,
            WhyLeftOut::NoRoom { needs: 128, room: room - 1 }
        );
        assert_eq!(found.rules[0].size, None, "the client's cores say nothing of the server's");
    }
}

#[test]
fn the_map_finds_each_cells_peak_and_the_size_that_would_do() {
    let mapped = RuleMap::of(&BackendSettings::default(), bounds, 0);
    assert!(
        [MapAxis::RoundTrip, MapAxis::IoShare, MapAxis::Disks]
            .iter()
            .all(|axis| mapped.slices.iter().any(|slice| slice.varies == *axis))
    );
    for cell in mapped.cells() {
        let io = 0.002 * cell.io_share / (1.0 - cell.io_share);
        let peak = (f64::from(cell.cores) / 0.002).min(f64::from(cell.disks.max(1)) / io);
        let knee = peak * (0.002 + io + cell.round_trip.0.as_secs_f64());
        assert_eq!(cell.size, 2 * cell.cores + cell.disks);
        assert!(
            (cell.share_of_peak - (f64::from(cell.size) / knee).min(1.0)).abs() < 0.003,
            "{cell:?}"
        );
        assert!((0.947 * knee..0.97 * knee + 1.0).contains(&cell.needed.into()), "{cell:?}");
    }
}

#[test]
fn a_fit_recovers_the_crowding_that_made_the_curve() {
    for crowding in [0.0, 0.005, 0.05] {
        let keys = format!("backend = {{ io = '0s', cpu = '100us', crowding = {crowding} }}");
        let made = swept(&[1, 2, 4, 8, 16, 32, 64, 128], &keys, |size, turn| {
            ok(served(bounds(&turn.point.scenario.backend, size, 0, 0) as u64, 10_000_000))
        });
        let fitted = fit(&sizing(&made), bounds, 0).unwrap();
        assert!((fitted.crowding - crowding).abs() <= 0.001 + 0.15 * crowding, "{fitted:?}");
        assert!(
            fitted.error < 0.03 && fitted.cpu.as_nanos().abs_diff(100_000) < 7_000,
            "{fitted:?}"
        );
    }
}
