//! A pool that starves clients is found out, and does not profit from it.

use poolbench_analysis::{
    Change, ChangeReason, Comparison, Difference, DuelOutcome, Eligibility, Gate, GateOutcome,
    Summary, Trouble,
};
use poolbench_spec::{Measurement, Metric, RunResult, Series, Service, Span, Style};

use crate::fixture::{ok, result, shared_by_12, times};

const SECOND: u64 = 1_000_000_000;

/// Each client waits its turn, and so every request is slow.
fn fair(completed: u64) -> Measurement {
    Measurement {
        latency: times([4_300_000; 200]),
        ..shared_by_12(completed, completed / 12, 3_600_000)
    }
}

fn starving(completed: u64) -> Measurement {
    shared_by_12(completed, 0, 2 * SECOND)
}

fn is_starved(keys: &str, trial: impl Fn(usize) -> Measurement) -> bool {
    let result = result(&format!("pools = ['a']\n{keys}"), |turn| ok(trial(turn.round)));
    Summary::of(&result).rows[0].starved
}

/// The first pool starves clients at this rate, and the second serves 2,800 a second fairly.
fn pair(pools: [&str; 2], rate: u64, keys: &str) -> RunResult {
    result(&format!("pools = {pools:?}\n{keys}"), |turn| {
        ok(if turn.pool == pools[0] { starving(rate) } else { fair(2800) })
    })
}

#[test]
fn long_waits_show_it_although_the_shares_are_even() {
    assert!(is_starved("", |_| shared_by_12(2800, 230, SECOND / 2)));
    assert!(!is_starved("", |_| shared_by_12(2800, 230, SECOND / 10)));
}

#[test]
fn a_tiny_share_shows_it_although_a_timeout_cuts_the_waits_short() {
    assert!(is_starved("", |_| shared_by_12(2800, 0, SECOND / 10)));
}

#[test]
fn a_long_queue_that_is_served_in_order_is_not_starvation() {
    assert!(!is_starved("", |_| shared_by_12(24, 1, SECOND / 2)));
}

#[test]
fn a_stall_in_which_nobody_is_served_is_not_starvation() {
    let half_a_second = |completed: Vec<u64>| {
        let series = Some(Series { step: Span::millis(100), completed, ..Series::default() });
        is_starved("", |_| Measurement {
            series: series.clone(),
            ..shared_by_12(2800, 230, SECOND / 2)
        })
    };
    assert!(!half_a_second(vec![560, 560, 0, 0, 0, 0, 0, 560, 560, 560]));
    assert!(half_a_second(vec![280; 10]));
}

#[test]
fn one_bad_round_of_five_is_not_enough_and_two_are() {
    let in_rounds =
        |bad| is_starved("", |round| if round < bad { starving(2800) } else { fair(2800) });
    assert_eq!((in_rounds(1), in_rounds(2)), (false, true));
}

#[test]
fn waits_that_the_scenario_causes_are_not_held_against_the_pool() {
    let half_a_second = |keys| is_starved(keys, |_| shared_by_12(2800, 230, SECOND / 2));
    assert!(!half_a_second("fault = [{ kind = 'stall', at = '100ms', lasts = '500ms' }]"));
    assert!(!half_a_second("backend.connect = '500ms'"));
}

#[test]
fn a_short_fault_does_not_hide_it() {
    let fault = "fault = [{ kind = 'refuse', at = '100ms', lasts = '10ms' }]";
    assert!(is_starved(fault, |_| starving(2800)));
}

#[test]
fn many_clients_do_not_hide_it_and_a_queue_longer_than_the_window_does_not_feign_it() {
    let among = |clients, served_clients: f64, wait_ns| {
        let sum_of_squares = 2000.0f64.powi(2) / served_clients;
        let service = Some(Service { clients, sum_of_squares, least: 0 });
        is_starved("", |_| Measurement { service, ..shared_by_12(2000, 0, wait_ns) })
    };
    assert!(among(1000, 12.0, 2 * SECOND));
    assert!(!among(60_000, 2000.0, 30 * SECOND));
}

#[test]
fn a_thread_that_only_waits_for_a_core_is_not_starved_by_its_pool() {
    let with_threads = |wait_ns| {
        let mut result = result("pools = ['a']\nbackend.kind = 'null'", |_| {
            ok(shared_by_12(1_000_000, 0, wait_ns))
        });
        result.header.pools[0].style = Style::Threads;
        Summary::of(&result).rows[0].starved
    };
    assert_eq!((with_threads(SECOND / 20), with_threads(SECOND / 2)), (false, true));
}

#[test]
fn it_never_leads_over_a_fair_pool_and_denies_that_pool_a_win_unless_beaten() {
    for (rate, verdict, winner) in [
        (2801, Difference::NoClearDifference, None),
        (3500, Difference::Better, None),
        (2000, Difference::Worse, Some("deadpool")),
    ] {
        let standing = Summary::of(&pair(["bb8", "deadpool"], rate, "")).standings.remove(0);
        assert_eq!(
            (standing.leader.as_deref(), standing.winner.as_deref()),
            (Some("deadpool"), winner)
        );
        assert_eq!(
            (&*standing.starved, standing.others[0].against_leader.verdict),
            (&["bb8".into()][..], verdict)
        );
        assert_eq!(standing.tails, None, "its short p99 is no finding");
    }
}

#[test]
fn our_pool_loses_by_it_and_claims_no_win_over_a_rival_that_does_it() {
    let duels = |pools| Summary::of(&pair(pools, 3500, "")).standings.remove(0).duels;
    let outcomes: Vec<_> = duels(["bag", "bb8"]).iter().map(|it| (it.metric, it.outcome)).collect();
    let lost = DuelOutcome::Forfeited(Eligibility::Starved);
    assert_eq!(outcomes, [(Metric::PerSecond, lost), (Metric::LatencyP99, lost)]);
    assert_eq!(duels(["bb8", "bag"]), []);
}

#[test]
fn it_breaks_latency_limits_and_no_others() {
    let limits = "limits = { p99 = '5ms', per_second = 1000, timeouts = 0 }";
    let broken = Summary::of(&pair(["bb8", "deadpool"], 2800, limits)).broken_limits;
    let found: Vec<_> = broken.iter().map(|it| (&*it.id.pool, it.limit, it.starved)).collect();
    assert_eq!(found, [("bb8", "p99", true)]);
}

#[test]
fn failing_requests_passes_no_latency_limit_unless_faults_were_planned() {
    let broken = |keys: &str| {
        let failing = result(&format!("pools = ['a']\nlimits.p99 = '5ms'\n{keys}"), |_| {
            let mut trial = fair(2800);
            trial.counts.cancelled = 2800;
            ok(trial)
        });
        Summary::of(&failing).broken_limits
    };
    assert_eq!(broken("")[0].failed_share, Some(0.5));
    assert_eq!(broken("fault = [{ kind = 'refuse', at = '100ms', lasts = '500ms' }]"), []);
}

#[test]
fn becoming_starved_fails_the_gate_and_staying_so_does_not() {
    let run = |trial: fn(u64) -> Measurement| result("pools = ['a']", |_| ok(trial(2800)));
    let compare = |old, new, metric| {
        let gate = Gate { threshold: 0.05, anchors: Vec::new(), metric };
        Comparison::across(&run(old), &run(new), &gate).unwrap()
    };
    for metric in [None, Some(Metric::LatencyP99)] {
        let became = compare(fair, starving, metric);
        let reason = ChangeReason::Now(Trouble::Starved { longest_wait_ns: 2 * SECOND });
        assert_eq!((became.outcome, &became.rows[0].reason), (GateOutcome::Fail, &Some(reason)));
    }
    assert_eq!(compare(starving, starving, None).outcome, GateOutcome::Pass);
    let cured = compare(starving, fair, Some(Metric::LatencyP99));
    assert_eq!(cured.rows[0].change, Change::NoClearChange, "the old p99 was not a true one");
    let collapsed = compare(starving, |_| starving(280), Some(Metric::LatencyP99));
    assert_eq!(collapsed.rows[0].change, Change::Slower, "it is judged by its throughput");
}
