//! Time to recover, and the timeline.

use poolbench_analysis::{Recovery, RowTimeline, Summary};
use poolbench_spec::{Measurement, RunResult, Series, Span};

use crate::fixture::{ok, result, served};

/// Steps of 10 ms, each with its successes, failures and waiters. A stall ends at step 40.
fn stalled(step: impl Fn(usize, usize) -> [u64; 3]) -> RunResult {
    let scenario = "pools = ['a']\nmeasure.rounds = 3
        fault = [{ kind = 'stall', at = '200ms', lasts = '200ms' }]";
    result(scenario, |turn| {
        let list = |which: usize| -> Vec<u64> {
            (0..100)
                .map(|at| if at < 20 { [100, 0, 2] } else { step(turn.round, at) }[which])
                .collect()
        };
        let series = Series {
            step: Span::millis(10),
            completed: list(0),
            failed: list(1),
            waiting: list(2),
            latency_sum_us: list(0),
            latency_max_us: vec![7; 100],
            open: vec![5; 100],
            in_use: vec![3; 100],
        };
        ok(Measurement { series: Some(series), ..served(1, 1) })
    })
}

fn recovery(step: impl Fn(usize, usize) -> [u64; 3]) -> Recovery {
    Summary::of(&stalled(step)).rows[0].recovery.unwrap()
}

#[test]
fn it_lasts_while_service_is_slow_or_failing_or_has_a_queue() {
    for unwell in [[0, 0, 2], [50, 0, 2], [100, 30, 2], [150, 0, 90]] {
        let found = recovery(|_, step| if step < 55 { unwell } else { [100, 0, 2] });
        assert_eq!(found.median_ns, Some(150_000_000), "{unwell:?}");
    }
}

#[test]
fn a_round_that_never_recovers_is_counted() {
    let found =
        recovery(|round, step| if round == 1 || step < 40 { [0, 9, 2] } else { [100, 0, 2] });
    assert_eq!(found, Recovery { rounds: 3, recovered: 2, median_ns: Some(0), longest_ns: None });
}

#[test]
fn a_timeline_averages_rounds_and_joins_steps() {
    let result = stalled(|round, _| [100 * round as u64, 0, 6]);
    let timeline = RowTimeline::of(&result, &Summary::of(&result).rows[0], 10).unwrap();
    let last = timeline.moments[9];
    assert_eq!((timeline.moments.len(), last.at_ns, last.per_second), (10, 950e6, 10_000.0));
    assert_eq!(
        (last.latency_mean_ns, last.in_use, last.idle, last.waiting),
        (Some(1e3), 3.0, 2.0, 6.0)
    );
}
