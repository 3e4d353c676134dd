//! Whatever was measured, no sentence, mark or outcome disagrees with the figures beside it.
//!
//! These tests read only the report's text, and do the arithmetic that a reader would do.

use poolbench_analysis::{Comparison, Difference, Gate, GateOutcome};
use poolbench_report::Document;
use poolbench_spec::{Answer, Arrivals, Measurement, RunResult, Status};
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::fixture::{ok, result, served, set_up, shared_by_12, swept, times, with_cancelled};
use crate::shown::{
    Line, flowed, headline, is_quotient, number, numbers, report, seeded, table_with,
};

const NAMES: [&str; 4] = ["bag", "deadpool", "bag-x", "bb8"];
const LIMIT_NS: f64 = 1.5e6;

/// How a made-up pool behaves, whatever it is called.
#[derive(Clone, Copy, Debug)]
struct Habits {
    rate: f64,
    latency_ns: f64,
    noise: f64,
    /// One round has a tail this many times as long.
    bad_round: f64,
    starves: bool,
    fails: bool,
    crashes: bool,
    is_small: bool,
    seed: u64,
}

prop_compose! {
    fn habits()(
        rate in prop_oneof![3000.0..3100.0, 1000.0..9000.0],
        latency_ns in 4e5..1.2e6,
        noise in prop_oneof![Just(0.002), 0.01..0.3],
        bad_round in prop_oneof![3 => Just(1.0), 1 => 2.0..30.0],
        [starves, fails, is_small] in [prop::bool::weighted(0.2); 3],
        crashes in prop::bool::weighted(0.1),
        seed: u64,
    ) -> Habits {
        Habits { rate, latency_ns, noise, bad_round, starves, fails, crashes, is_small, seed }
    }
}

impl Habits {
    fn trial(self, round: usize, is_open: bool) -> Answer {
        if self.crashes {
            return Answer::failed(Status::Crashed, "it panicked");
        }
        let mut rng = StdRng::seed_from_u64(self.seed.wrapping_add(round as u64));
        let mut noisy = |value: f64| value * (1.0 + self.noise * rng.random_range(-1.0..1.0));
        let (completed, usual) = (noisy(self.rate) as u64, noisy(self.latency_ns));
        let tail = if round == 0 { self.bad_round } else { 1.0 };
        let latencies = (0..200)
            .map(|it| usual * (1.0 + f64::from(it) / 200.0) * if it > 185 { tail } else { 1.0 });
        let mut trial = Measurement {
            latency: times(latencies.map(|nanos| nanos as u64)),
            ..shared_by_12(
                completed,
                completed / 12,
                if self.starves { 900_000_000 } else { 4_000_000 },
            )
        };
        if is_open {
            (trial.service, trial.arrivals) =
                (None, Some(Arrivals { offered: completed, ..Arrivals::default() }));
        }
        let trial = if self.fails { with_cancelled(trial, completed / 4) } else { trial };
        set_up(trial, &[("max_size", if self.is_small { "4" } else { "10" })])
    }
}

#[derive(Clone, Debug)]
struct Run {
    pools: Vec<Habits>,
    rounds: u32,
    is_open: bool,
}

fn runs(most_pools: usize) -> impl Strategy<Value = Run> {
    (prop::collection::vec(habits(), 2..=most_pools), 1..=5_u32, prop::bool::weighted(0.3))
        .prop_map(|(pools, rounds, is_open)| Run { pools, rounds, is_open })
}

impl Run {
    fn named(&self, names: [&str; 4]) -> RunResult {
        let (names, rounds) = (&names[..self.pools.len()], self.rounds);
        let load = if self.is_open { "load.rate = 3000" } else { "" };
        let scenario =
            format!("pools = {names:?}\nmeasure.rounds = {rounds}\nlimits.p99 = '1500us'\n{load}");
        result(&scenario, |turn| {
            let index = names.iter().position(|&name| name == turn.pool).unwrap();
            self.pools[index].trial(turn.round, self.is_open)
        })
    }
}

/// The table of rows, and which of its columns ranks them.
struct Rows {
    lines: Vec<Line>,
    by_latency: bool,
}

impl Rows {
    fn of(document: &Document) -> Self {
        let lines = table_with(document, "Per second");
        Self { by_latency: lines[0].contains_key("p99 against leader"), lines }
    }

    fn mark<'a>(&self, line: &'a Line) -> &'a str {
        let column = if self.by_latency { "p99 against leader" } else { "Against leader" };
        line.get(column).map_or("", String::as_str)
    }

    fn figure<'a>(&self, line: &'a Line) -> &'a str {
        line[if self.by_latency { "p99" } else { "Per second" }].trim_start_matches('~')
    }

    fn line(&self, pool: &str) -> &Line {
        self.lines.iter().find(|line| line["Pool"] == pool).unwrap()
    }

    fn placed(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| self.mark(line).contains('×'))
    }

    fn is_starved(&self, line: &Line) -> bool {
        self.mark(line).contains("starved")
    }

    /// By the interval that is printed.
    fn is_beaten(&self, line: &Line) -> bool {
        match numbers(self.mark(line))[..] {
            [_, low, high] => {
                if self.by_latency {
                    low > 1.0
                } else {
                    high < 1.0
                }
            }
            _ => false,
        }
    }
}

fn check_marks(rows: &Rows) {
    let leader = &rows.lines[0];
    for line in rows.placed() {
        let (mark, [own, leaders]) =
            (rows.mark(line), [line, leader].map(|it| number(rows.figure(it))));
        assert!(is_quotient(number(mark), own, leaders), "{line:?} against {leader:?}");
        if let [_, low, high] = numbers(mark)[..] {
            assert_eq!(mark.contains('≈'), low <= 1.0 && 1.0 <= high, "{mark}");
        }
        assert_eq!(mark.contains('*'), line.get("Size") != leader.get("Size"), "{mark}");
        if rows.is_starved(line) == rows.is_starved(leader) {
            assert!(if rows.by_latency { own >= leaders } else { own <= leaders }, "{line:?}");
        } else {
            assert!(rows.is_starved(line), "a starved pool leads a fair one");
        }
        if rows.mark(leader) == "best" {
            assert!(
                !mark.contains(['≈', '*']) && (rows.is_beaten(line) || rows.is_starved(line)),
                "{mark}"
            );
        }
    }
}

fn check_headline(rows: &Rows, headline: &str) {
    let leader = &rows.lines[0];
    if leader["Per second"] == "crashed" {
        return assert!(headline.starts_with("No pool is ranked"), "{headline}");
    }
    let named = |line: &Line| format!("`{}`", line["Pool"]);
    assert!(
        headline.contains(&named(leader)) && headline.contains(rows.figure(leader)),
        "{headline}"
    );
    let mut contenders = rows.placed().filter(|it| rows.is_starved(it) == rows.is_starved(leader));
    let has_tie = contenders.any(|line| rows.mark(line).contains('≈'));
    let equal_within =
        headline.split_once("equal within").map(|(_, gap)| 1.0 + number(gap) / 100.0);
    assert_eq!(
        headline.contains("no clear difference") || equal_within.is_some(),
        has_tie,
        "{headline}"
    );
    let tied = rows.placed().filter(|it| rows.mark(it).contains('≈') && !rows.is_starved(it));
    for (gap, line) in tied.filter_map(|line| Some((equal_within?, line))) {
        let is_inside = |end: &f64| end.max(end.recip()) <= gap + 0.006;
        assert!(numbers(rows.mark(line)).iter().all(is_inside), "{line:?} in {headline}");
    }
    assert!(!(has_tie && headline.contains("fastest")), "{headline}");

    let blamed = headline.split(". ").find(|it| it.contains("starved clients")).unwrap_or_default();
    let blamed = blamed.split("starved").next().unwrap();
    for line in &rows.lines {
        assert_eq!(blamed.contains(&named(line)), rows.is_starved(line), "{headline}");
    }
    assert_eq!(headline.contains("`max_size`"), leader.contains_key("Size"), "{headline}");
    let served = leader.get("Served in time").filter(|served| number(served) < 99.0);
    let says_so = served.is_none_or(|served| headline.contains(&format!("served {served} of its")));
    assert!(says_so, "{headline}");
}

fn check_own_pool(rows: &Rows, document: &Document) {
    for duel in table_with(document, "Best other") {
        assert_eq!(duel["Ours"], "bag", "a name that begins with `bag` is not thereby ours");
        let (ours, theirs) = (rows.line(&duel["Ours"]), rows.line(&duel["Best other"]));
        let Some(ratio) = duel.get("Ours ÷ theirs").filter(|ratio| !ratio.is_empty()) else {
            assert!(duel["Outcome"].starts_with("lost"), "{duel:?}");
            continue;
        };
        let column = if duel["Figure"] == "throughput" { "Per second" } else { "p99" };
        let [own, other] = [ours, theirs].map(|line| number(&line[column]));
        assert_eq!([number(&duel["Our figure"]), number(&duel["Theirs"])], [own, other]);
        assert!(is_quotient(number(ratio), own, other), "{duel:?}");
        let gain = if column == "p99" { other - own } else { own - other };
        match &*duel["Outcome"] {
            "won" => {
                assert!(gain >= 0.0 && rows.is_starved(ours) == rows.is_starved(theirs), "{duel:?}")
            }
            "lost" => assert!(gain <= 0.0, "{duel:?}"),
            _ => {}
        }
        assert!(column != "p99" || !(rows.is_starved(ours) || rows.is_starved(theirs)), "{duel:?}");
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_run_s_words_marks_and_outcome_follow_its_table(run in runs(4)) {
        let result = run.named(NAMES);
        let report = report(&result);
        let document = report.document();
        let rows = Rows::of(&document);
        check_marks(&rows);
        check_headline(&rows, &headline(&document));
        check_own_pool(&rows, &document);

        // These two findings are all that the exit status is made of.
        let has_crashed = |line: &Line| line["Per second"] == "crashed";
        prop_assert_eq!(report.why_no_answer().is_some(), rows.lines.iter().all(has_crashed));
        for line in &rows.lines {
            let is_broken = report.summary().broken_limits.iter().any(|it| it.id.pool == line["Pool"]);
            let missed_deadlines = line.get("Served in time").is_some_and(|it| !it.is_empty() && number(it) < 99.0);
            let is_void = has_crashed(line) || rows.is_starved(line) || missed_deadlines;
            if is_void || number(&line["p99"]) != LIMIT_NS {
                prop_assert_eq!(is_broken, is_void || number(&line["p99"]) > LIMIT_NS, "{:?}", line);
            }
        }
    }

    #[test]
    fn swapping_two_names_swaps_their_verdicts(run in runs(4), one: prop::sample::Index) {
        let (one, mut swapped) = (1 + one.index(run.pools.len() - 1), NAMES);
        swapped.swap(0, one);
        let told = |names: [&str; 4]| {
            let result = run.named(names);
            let text = flowed(&report(&result).document());
            let text = text.split("Our own pool").next().unwrap().replace('─', "");
            let words = text.split_whitespace().map(|word| {
                let place = names.iter().position(|&name| name == word.trim_end_matches([',', '.', ';', ':']));
                place.map_or(word.into(), |place| word.replace(names[place], &format!("pool{place}")))
            });
            // A name's length moves the tables' line breaks, so those are compared cell by cell.
            let mut words: Vec<String> = words.collect();
            let answer = words.split_off(words.iter().position(|word| word == "answer").unwrap());
            let marks = table_with(&report(&result).document(), "Per second").into_iter().map(|mut line| {
                (line.remove("Pool").and_then(|pool| names.iter().position(|&name| name == pool)), line)
            });
            (answer, marks.collect::<Vec<_>>())
        };
        prop_assert_eq!(told(NAMES), told(swapped));
    }

    #[test]
    fn our_pool_wins_only_where_it_would_lose_with_the_names_swapped(run in runs(2)) {
        let duels = |names| report(&run.named(names)).summary().standings[0].duels.clone();
        let (duels, swapped) = (duels(NAMES), duels(["deadpool", "bag", "", ""]));
        for duel in duels {
            let mirrored = swapped.iter().find(|it| it.metric == duel.metric).map(|it| it.verdict());
            match duel.verdict() {
                Difference::Better => prop_assert_eq!(mirrored, Some(Difference::Worse)),
                // A rival that forfeits gives us no win.
                Difference::Worse => prop_assert!(matches!(mirrored, None | Some(Difference::Better))),
                undecided => prop_assert_eq!(mirrored, Some(undecided)),
            }
        }
    }

    #[test]
    fn a_comparison_s_outcome_follows_its_table(old in habits(), new in habits(), rounds in 1..=5_u32) {
        let run = |habits: Habits| {
            result(&format!("pools = ['a']\nmeasure.rounds = {rounds}"), |turn| habits.trial(turn.round, false))
        };
        let gate = Gate { threshold: 0.05, anchors: Vec::new(), metric: None };
        let comparison = Comparison::across(&run(old), &run(new), &gate).unwrap();
        let document = poolbench_report::comparison(&comparison);
        let (line, outcome) = (table_with(&document, "Verdict").remove(0), comparison.outcome);
        let word = ["Passed", "Undecided", "Failed"][outcome as usize];
        prop_assert!(headline(&document).starts_with(word));
        prop_assert_eq!(outcome == GateOutcome::Fail, ["slower", "broken"].contains(&&*line["Verdict"]));
        if let Some(ratio) = line.get("New speed ÷ old").map(|it| numbers(it)) {
            prop_assert!(is_quotient(ratio[0], number(&line["New"]), number(&line["Old"])), "{:?}", line);
            prop_assert!(outcome != GateOutcome::Fail || ratio[0] <= 0.95, "{:?}", line);
            prop_assert!(outcome != GateOutcome::Pass || ratio[1] >= 0.95, "{:?}", line);
        }
    }

    #[test]
    fn a_sweep_s_answer_follows_its_table(knee in 2.0..40.0_f64, noise in 0.0..0.15, seed: u64) {
        let mut rng = StdRng::seed_from_u64(seed);
        let result = swept(&[1, 2, 4, 9, 16, 32], "load.clients = 64", |size, _| {
            let rate = 45_000.0 * (f64::from(size) / knee).min(1.0);
            ok(served((rate * (1.0 + noise * rng.random_range(-1.0..1.0))) as u64, 1_000_000))
        });
        let report = report(&result);
        let document = report.document();
        let (lines, headline) = (table_with(&document, "Throughput"), headline(&document));
        prop_assert_eq!(lines.len(), 6);
        let peak = lines.iter().map(|line| number(&line["Throughput"])).fold(0.0, f64::max);
        for line in &lines {
            prop_assert!(is_quotient(number(&line["Share of peak"]) / 100.0, number(&line["Throughput"]), peak));
        }
        let chosen = lines.iter().find(|line| line["Size"].starts_with('→'));
        prop_assert_eq!(report.why_no_answer().is_none(), chosen.is_some());
        if let Some(chosen) = chosen {
            let is_clear = |share: &str| numbers(share).iter().all(|&end| end >= 95.0);
            let first_clear = lines.iter().find(|line| is_clear(&line["Share of peak"]));
            prop_assert!(first_clear.is_none_or(|clear| clear == chosen));
            prop_assert_eq!(headline.contains("clearly"), first_clear.is_some());
            prop_assert_eq!(numbers(&headline), [number(&chosen["Size"]), 5.0, peak]);
        }
        let rule = table_with(&document, "Rule of thumb").remove(0);
        let (low, high) = match numbers(&rule["Share of peak"])[..] {
            [_, low, high] => (low, high),
            ref exact => (exact[0], exact[0]),
        };
        match &*rule["Verdict"] {
            "holds" => prop_assert!(low >= 95.0),
            "borderline" => prop_assert!(low < 95.0 && high >= 95.0),
            "not judged" => prop_assert!(chosen.is_none()),
            _ => prop_assert!(high < 95.0),
        }
    }
}
