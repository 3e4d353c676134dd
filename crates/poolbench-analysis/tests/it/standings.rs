//! Who wins, and by which figure.

use poolbench_analysis::{Standing, Summary};
use poolbench_spec::{Arrivals, Measurement, Metric, Role, RunResult};
use proptest::prelude::*;

use crate::fixture::{ok, rates, result, served, set_up};

fn standing(result: &RunResult) -> Standing {
    Summary::of(result).standings.remove(0)
}

/// One second of an open loop that was offered 1,000 requests.
pub fn offered_1000(completed: u64, latency_ns: u64) -> Measurement {
    let mut trial = served(completed, latency_ns);
    (trial.counts.requests, trial.counts.unfinished) = (1000, 1000 - completed);
    Measurement { arrivals: Some(Arrivals { offered: 1000, ..Arrivals::default() }), ..trial }
}

#[test]
fn a_winner_must_be_clearly_ahead_of_every_other_pool() {
    let (slow, fast, close) = (&[50, 51, 49][..], &[100, 102, 98][..], &[103, 95, 99][..]);
    assert_eq!(standing(&rates(&[("slow", slow), ("fast", fast)])).winner.unwrap(), "fast");
    let tied = standing(&rates(&[("slow", slow), ("fast", fast), ("close", close)]));
    assert_eq!((tied.ranked().collect(), &tied.winner), (vec!["fast", "close", "slow"], &None));
}

#[test]
fn references_never_win() {
    let result = rates(&[("control", &[900, 901]), ("none", &[800, 801]), ("a", &[10, 11])]);
    let standing = standing(&result);
    assert_eq!((standing.ranked().collect(), &standing.winner), (vec!["a"], &None));
}

#[test]
fn pools_that_keep_up_with_a_set_rate_are_ranked_by_latency() {
    let result = result("pools = ['slow', 'quick', 'behind']\nload.rate = 1000", |turn| {
        ok(match turn.pool {
            "slow" => offered_1000(1000, 5_000_000),
            "quick" => offered_1000(999, 1_000_000),
            _ => offered_1000(700, 1000),
        })
    });
    let Standing { metric, winner, fell_behind, .. } = standing(&result);
    assert_eq!(
        (metric, winner.unwrap(), fell_behind),
        (Metric::LatencyP99, "quick".into(), vec!["behind".into()])
    );
}

#[test]
fn past_saturation_they_are_ranked_by_throughput() {
    let result = result("pools = ['a', 'b']\nload.rate = 1000", |turn| {
        ok(if turn.pool == "a" { offered_1000(500, 1) } else { offered_1000(700, 9000) })
    });
    let Standing { metric, winner, .. } = standing(&result);
    assert_eq!((metric, winner.unwrap()), (Metric::PerSecond, "b".into()));
}

#[test]
fn a_pool_is_what_it_declares_whatever_its_name() {
    let mut result = rates(&[("none", &[900, 901]), ("bag-x", &[800, 801]), ("mine", &[10, 11])]);
    result.header.pools[0].role = Some(Role::Rival);
    assert_eq!(
        (standing(&result).winner.unwrap(), standing(&result).duels),
        ("none".into(), vec![])
    );
    result.header.pools[2].role = Some(Role::Ours);
    let duel = standing(&result).duels.remove(0);
    assert_eq!((&*duel.ours.pool, &*duel.rival), ("mine", "none"));
}

#[test]
fn every_setting_that_differs_is_found_and_only_some_can_matter() {
    let differences = |variants: u32| {
        let scenario = format!(
            "pools = ['a', 'b']\nrequest = [{{ steps = [{{ query = 'SELECT 1', variants = {variants} }}] }}]"
        );
        let keys = ["max_size", "statement_cache", "max_lifetime", "connect_timeout", "validate"];
        let result = result(&scenario, |turn| {
            let values = match turn.pool {
                "a" => ["4", "unbounded", "never", "5s", "never"],
                _ => ["10", "100", "1800s", "10s", "never"],
            };
            set_up(served(100, 1), &keys.into_iter().zip(values).collect::<Vec<_>>())
        });
        let standing = standing(&result);
        assert_eq!(standing.different_settings.len(), 4);
        standing.settings_that_matter().map(|it| it.setting.clone()).collect::<Vec<_>>()
    };
    assert_eq!(differences(20), ["max_size"]);
    assert_eq!(differences(1000), ["max_size", "statement_cache"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_order_of_the_pools_does_not_change_the_winner(a: [u8; 3], b: [u8; 3], c: [u8; 3]) {
        let [a, b, c] = [a, b, c].map(|rounds| rounds.map(|rate| u64::from(rate).pow(2) / 100));
        let forwards = standing(&rates(&[("a", &a), ("b", &b), ("c", &c)]));
        let backwards = standing(&rates(&[("c", &c), ("b", &b), ("a", &a)]));
        prop_assert_eq!(forwards.winner, backwards.winner);
    }
}
