//! The counting, with the times given and no clock.

use poolbench_spec::{Counts, CutOff, Measurement, Scenario};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::{Ended, Failed, Nanos, Records, Window};

const MS: Nanos = 1_000_000;
const WINDOW: Window = Window { opens: 1_000 * MS, closes: 2_000 * MS };

struct Trial {
    scenario: Scenario,
    records: Records,
}

impl Trial {
    fn new(rate: Option<f64>) -> Self {
        let mut scenario = Scenario::default();
        scenario.load.rate = rate;
        Self { records: Records::new(&scenario, 8), scenario }
    }

    fn begin(&self, client: usize, started: Nanos) {
        self.records.clients[client].begin(WINDOW, 0, started * MS);
    }

    /// In milliseconds: its start, its wait for a connection, and its end.
    fn request(&self, [started, waited, ended]: [Nanos; 3], failed: Option<Failed>) {
        self.begin(0, started);
        let client = &self.records.clients[0];
        client.waited.set(waited * MS);
        let outcome = failed.map_or(Ok(0), |failed| Err(failed.into()));
        let request = Ended { kind: 0, started: started * MS, ended: ended * MS, outcome };
        self.records.recorder().end(WINDOW, client, request, true);
    }

    fn harvest(&self, now: Nanos) -> Measurement {
        self.records.harvest(&self.scenario, WINDOW, || now * MS)
    }
}

#[test]
fn a_request_is_counted_by_where_it_ends_and_timed_by_where_it_starts() {
    let trial = Trial::new(None);
    for times in
        [[100, 0, 999], [900, 0, 1_000], [1_000, 0, 1_999], [1_990, 0, 2_000], [2_000, 0, 2_010]]
    {
        trial.request(times, None);
    }
    trial.request([500, 0, 1_200], Some(Failed::Cancelled));
    let found = trial.harvest(3_000);
    let counts =
        Counts { requests: 4, completed: 2, cancelled: 1, unfinished: 1, ..Counts::default() };
    assert_eq!((found.counts, found.completed_overall), (counts, 5));
    // A failure from the warm-up is timed too, so that it cannot hide.
    assert_eq!(found.latency.mean_ns(), Some((999 + 10 + 700) as f64 * 1e6 / 3.0));
    assert_eq!(found.cut_off, Some(CutOff::default()));
}

#[test]
fn requests_in_lockstep_give_their_true_rate_whatever_their_length_and_phase() {
    let mut rng = SmallRng::seed_from_u64(13);
    for _ in 0..200 {
        let (trial, length) = (Trial::new(None), rng.random_range(1..4_000));
        let mut started = rng.random_range(0..=1_000);
        while started < 2_000 {
            trial.request([started, 0, started + length], None);
            started += length;
        }
        let work = trial.harvest(9_000).work.unwrap();
        assert!((work - 1_000.0 / length as f64).abs() < 1e-6, "{length} ms: {work}");
    }
}

#[test]
fn waiting_for_a_connection_is_not_work() {
    let trial = Trial::new(None);
    trial.request([0, 2_500, 2_600], None);
    trial.request([0, 1_900, 2_300], None);
    assert_eq!(trial.harvest(3_000).work, Some(0.25));
}

#[test]
fn a_request_that_never_ends_is_timed_as_far_as_it_came_and_said_to_be_cut_off() {
    let trial = Trial::new(None);
    [200, 1_500, 2_100].into_iter().enumerate().for_each(|(client, at)| trial.begin(client, at));
    let found = trial.harvest(3_000);
    assert_eq!(found.counts, Counts { requests: 2, unfinished: 2, ..Counts::default() });
    assert_eq!(found.cut_off, Some(CutOff { requests: 2, shortest_ns: Some(1_500 * MS) }));
    assert_eq!((found.latency.max_ns(), found.work), (Some(2_800 * MS), Some(0.0)));
}

#[test]
fn an_open_loop_accounts_for_each_arrival_and_for_its_backlog() {
    let trial = Trial::new(Some(3.0));
    for (planned, ended) in
        [(900, Some(1_100)), (1_200, Some(1_300)), (1_500, None), (1_900, Some(2_200))]
    {
        trial.records.recorder().arrival(WINDOW, planned * MS, ended.is_some());
        ended.inspect(|&ended| trial.request([planned, 0, ended], None));
    }
    let found = trial.harvest(3_000);
    let arrivals = found.arrivals.unwrap();
    assert_eq!((arrivals.offered, arrivals.backlog_at_start), (3, 1));
    let counts =
        Counts { requests: 4, completed: 2, dropped: 1, unfinished: 1, ..Counts::default() };
    assert_eq!(found.counts, counts);
}

#[test]
fn only_loans_that_end_in_the_window_add_to_the_time_held() {
    let trial = Trial::new(None);
    for (lent, returned) in [(100, 900), (990, 1_010), (1_500, 1_505), (1_990, 2_010)] {
        trial.records.recorder().give_back(WINDOW, lent * MS, returned * MS);
    }
    assert_eq!(trial.harvest(3_000).held_ns, Some(25 * MS));
}

#[test]
fn a_full_pool_has_the_rate_of_its_holds_and_the_latency_of_its_queue() {
    // Eight clients take turns on two connections, and hold each for 20 ms.
    let trial = Trial::new(None);
    for turn in 0..2 * 150 {
        let started = turn / 2 * 20;
        trial.request([started, 60, started + 80], None);
    }
    let found = trial.harvest(4_000);
    assert_eq!((found.work, found.latency.mean_ns()), (Some(100.0), Some(80e6)));
}

#[test]
fn a_stall_is_charged_to_each_arrival_that_it_delays() {
    let trial = Trial::new(Some(1_000.0));
    for planned in 1_000..2_000 {
        trial.records.recorder().arrival(WINDOW, planned * MS, true);
        let served = if (1_200..1_400).contains(&planned) { 1_400 } else { planned };
        trial.request([planned, 0, served + 1], None);
    }
    let latency = trial.harvest(3_000).latency;
    let [p50, p99] = [0.5, 0.99].map(|share| latency.quantile_ns(share).unwrap() as f64 / 1e6);
    assert!((p50 - 1.0).abs() < 0.01 && (p99 / 191.0 - 1.0).abs() < 0.01, "{p50} and {p99}");
}
