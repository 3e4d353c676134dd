//! Two runs, between which the machine may have drifted.

use indexmap::{IndexMap, IndexSet};
use poolbench_spec::{Metric, RunKind, RunResult};

use super::speed::{Pair, Test, log_speed};
use super::{
    Change, ChangeReason, Compared, Comparison, Gate, Incomparable, Method, Side, differences,
    health,
};
use crate::{Row, RowId, Sample, Summary};

/// A shared machine can be twice as fast in one run as in the next, but not this many times.
const MOST_DRIFT: f64 = 3.0;

impl Comparison {
    pub fn across(old: &RunResult, new: &RunResult, gate: &Gate) -> Result<Self, Incomparable> {
        let (before, after) = (Summary::of(old), Summary::of(new));
        let mut olds: IndexMap<_, &Row> =
            before.rows.iter().map(|row| (key(&row.id), row)).collect();
        let matched: Vec<(Option<&Row>, &Row)> =
            after.rows.iter().map(|new| (olds.shift_remove(&key(&new.id)), new)).collect();
        let pairs: Vec<Pair> = matched.iter().filter_map(|&(old, new)| Some((old?, new))).collect();
        let differences = differences::of_runs(old, new, &pairs, !gate.anchors.is_empty())?;
        check_anchors(gate, &pairs)?;

        let is_judged = |(_, new): &&Pair| !gate.is_anchor(new) && !new.role.is_reference();
        let test = Test::new(gate, pairs.iter().filter(is_judged).count());
        let judge = Judge { gate, test, pairs };
        let mut rows = Vec::new();
        if after.checks.is_none() {
            rows.extend(matched.iter().map(|&(old, new)| match old {
                Some(old) => judge.pair((old, new), gate.metric_for(&before, old)),
                None => Compared::because(new, health::of_new(new)),
            }));
        }
        // The other verbs choose their own points, and a sweep's differ from run to run.
        if new.header.kind == RunKind::Run {
            rows.extend(
                olds.values().map(|old| Compared::because(old, ChangeReason::OnlyIn(Side::Old))),
            );
        }
        let [old_checks, new_checks] =
            [&before, &after].map(|it| it.checks.as_deref().unwrap_or_default());
        let method = if gate.anchors.is_empty() { Method::Direct } else { Method::Anchored };
        let comparison = Self {
            failed_checks: health::failed_checks(
                old_checks.iter().map(|it| (&*it.pool, it)),
                new_checks,
            ),
            broken_limits: after.broken_limits.clone(),
            differences,
            ..Self::new(gate, method, &after, rows)
        };
        Ok(comparison.decided(old_checks.len()))
    }
}

/// The order of a matrix's keys does not matter.
fn key(id: &RowId) -> (String, String, String) {
    let mut id = id.clone();
    id.params.sort_keys();
    (serde_json::json!(id.params).to_string(), id.scenario, id.pool)
}

fn check_anchors(gate: &Gate, pairs: &[Pair]) -> Result<(), Incomparable> {
    for anchor in &gate.anchors {
        let mut rows = pairs.iter().copied().filter(|(_, new)| new.id.pool == *anchor).peekable();
        if rows.peek().is_none() {
            let known: IndexSet<String> = pairs.iter().map(|(_, it)| it.id.pool.clone()).collect();
            let (anchor, known) = (anchor.clone(), known.into_iter().collect());
            return Err(Incomparable::UnknownAnchor { anchor, known });
        }
        if let Some(change) = differences::of_pools(rows).into_iter().next() {
            return Err(Incomparable::ChangedAnchor(change.into()));
        }
    }
    Ok(())
}

struct Judge<'a> {
    gate: &'a Gate,
    test: Test,
    /// In the order of the new points.
    pairs: Vec<Pair<'a>>,
}

impl Judge<'_> {
    fn pair(&self, pair @ (old, new): Pair, metric: Metric) -> Compared {
        if let Some(reason) = health::of_pair(old, new, metric) {
            return Compared::because(new, reason);
        }
        let direct = self.test.judge(pair, change(pair, &[], metric), None, metric);
        let anchors = self.beside(new, metric, |(_, other)| self.gate.is_anchor(other));
        if self.gate.is_anchor(new) {
            direct.overruled(ChangeReason::Anchor)
        } else if new.role.is_reference() {
            direct.overruled(ChangeReason::Reference)
        } else if self.gate.anchors.is_empty() {
            match self.drift_doubt(&direct, pair, metric) {
                Some(doubt) => direct.overruled(doubt),
                None => direct,
            }
        } else if anchors.is_empty() {
            Compared::because(new, ChangeReason::NoValidAnchor)
        } else {
            let anchored = change(pair, &anchors, metric);
            let drift =
                direct.speed.zip(anchored).map(|(all, own)| all.ratio.value / own.mean.exp());
            self.test.judge(pair, anchored, drift, metric)
        }
    }

    /// With no anchor, the pools that did not change can still cast doubt on a verdict.
    fn drift_doubt(&self, direct: &Compared, pair: Pair, metric: Metric) -> Option<ChangeReason> {
        let is_witness = |other: Pair| {
            !other.1.role.is_reference() && differences::of_pools([other].into_iter()).is_empty()
        };
        let mut witnesses = self.beside(pair.1, metric, is_witness);
        let own_change = |&other: &Pair| change(other, &[], metric).map_or(0.0, |it| it.mean);
        witnesses.sort_by(|one, other| own_change(one).total_cmp(&own_change(other)));
        let is_slower_than = |other: Pair| {
            let change = change(pair, &[other], metric);
            change.is_some_and(|change| self.test.verdict(change, metric) == Change::Slower)
        };
        let speed = direct.speed?.ratio.value;
        if direct.change == Change::Slower {
            let median = *witnesses.get(witnesses.len() / 2)?;
            (speed * MOST_DRIFT > 1.0 && !is_slower_than(median))
                .then_some(ChangeReason::OthersSlowedToo)
        } else {
            let would_pass = direct.change != Change::TooNoisy;
            (would_pass
                && speed < MOST_DRIFT
                && witnesses.len() > 1
                && is_slower_than(witnesses[0]))
            .then_some(ChangeReason::OthersGained)
        }
    }

    /// The other pairs of `row`'s point that have a speed in both runs, and are `wanted`.
    fn beside(&self, row: &Row, metric: Metric, wanted: impl Fn(Pair) -> bool) -> Vec<Pair<'_>> {
        let start = self.pairs.partition_point(|(_, new)| new.point < row.point);
        let here =
            self.pairs[start..].iter().copied().take_while(|(_, new)| new.point == row.point);
        let others = here.filter(|&pair| pair.1.id.pool != row.id.pool && wanted(pair));
        others
            .filter(|(old, new)| [old, new].iter().all(|it| health::has_speed(it, metric)))
            .collect()
    }
}

/// The change in the logarithm of a row's speed, against that of `others` in the same rounds.
fn change((old, new): Pair, others: &[Pair], metric: Metric) -> Option<Sample> {
    let (olds, news): (Vec<&Row>, Vec<&Row>) = others.iter().copied().unzip();
    Some(log_speed(new, &news, metric)?.minus(log_speed(old, &olds, metric)?))
}
