//! Two runs, between which the machine may have drifted.

use indexmap::IndexMap;
use poolbench_spec::{Question, RunResult, unknown_name};

use super::health::{self, Side};
use super::speed::{Test, log_speed};
use super::{Change, Compared, Comparison, Gate, Incomparable, differences};
use crate::{Metric, Row, RowId, Sample, Summary};

/// One row, in both runs.
type Pair<'a> = (Side<'a>, Side<'a>);

impl Comparison {
    pub fn across(old: &RunResult, new: &RunResult, gate: &Gate) -> Result<Self, Incomparable> {
        let (before, after) = (Summary::of(old), Summary::of(new));
        let mut olds: IndexMap<_, &Row> =
            before.rows.iter().map(|row| (key(&row.id), row)).collect();
        let matched = after.rows.iter().map(|new| {
            let old = olds.swap_remove(&key(&new.id));
            (old.map(|old| Side::of(old, &before)), Side::of(new, &after))
        });
        let matched: Vec<(Option<Side>, Side)> = matched.collect();
        let pairs: Vec<Pair> = matched.iter().filter_map(|&(old, new)| Some((old?, new))).collect();
        let twins: Vec<(&Row, &Row)> = pairs.iter().map(|(old, new)| (old.row, new.row)).collect();
        let differences = differences::of_runs(old, new, &twins, !gate.anchors.is_empty())?;
        check_anchors(gate, &twins)?;

        let is_judged = |(_, new): &&Pair| !gate.is_anchor(new.row) && !new.row.is_reference();
        let judge =
            Judge { gate, test: Test::new(gate, pairs.iter().filter(is_judged).count()), pairs };
        let mut rows = Vec::new();
        if after.checks.is_none() {
            rows.extend(matched.iter().map(|&(old, new)| judge.row(old, new, &before)));
        }
        // The other verbs choose their own points, and a sweep's differ from run to run.
        if new.header.question == Question::Run {
            let missing = before.rows.iter().filter(|row| olds.contains_key(&key(&row.id)));
            rows.extend(
                missing
                    .map(|it| Compared::unmeasured(it, Change::Missing, "only the old run has it")),
            );
        }
        let [old_checks, new_checks] =
            [&before, &after].map(|it| it.checks.as_deref().unwrap_or_default());
        let method = if gate.anchors.is_empty() { "direct" } else { "anchored" };
        let comparison = Self {
            failed_checks: health::failed_checks(
                old_checks.iter().map(|it| (&*it.pool, it)),
                new_checks,
            ),
            broken_limits: after.broken_limits.clone(),
            differences,
            ..Self::new(gate, method, rows)
        };
        Ok(comparison.decided(old_checks.len()))
    }
}

/// The order of a matrix's keys does not matter.
fn key(id: &RowId) -> (String, String, String) {
    let mut id = id.clone();
    id.params.sort_keys();
    (id.params_text(), id.scenario, id.pool)
}

fn check_anchors(gate: &Gate, twins: &[(&Row, &Row)]) -> Result<(), Incomparable> {
    for anchor in &gate.anchors {
        let mut rows = twins.iter().copied().filter(|(_, new)| new.id.pool == *anchor).peekable();
        if rows.peek().is_none() {
            let known: indexmap::IndexSet<&str> =
                twins.iter().map(|(_, it)| &*it.id.pool).collect();
            return Err(Incomparable(format!("--anchor: {}", unknown_name("pool", anchor, known))));
        }
        if let Some(difference) = differences::of_pools(rows).first() {
            return Err(Incomparable(format!("an anchor must be unchanged, but {difference}")));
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
    fn row(&self, old: Option<Side>, new: Side, before: &Summary) -> Compared {
        if let Some(verdict) = health::verdict(old, new) {
            return verdict;
        }
        let pair = (old.expect("a row with no past has its verdict"), new);
        let metric = self.gate.metric_at(before, pair.0.row);
        let judged = |others: &[Pair]| {
            self.test.judge(pair.0.row, new.row, change(pair, others, metric), metric)
        };
        let anchors = self.beside(new.row, |row| self.gate.is_anchor(row));
        if self.gate.is_anchor(new.row) || new.row.is_reference() {
            let role = if self.gate.is_anchor(new.row) { "an anchor" } else { "a reference" };
            Compared {
                change: Change::NotJudged,
                reason: Some(format!("it is {role}")),
                ..judged(&[])
            }
        } else if self.gate.anchors.is_empty() {
            self.unless_drifted(judged(&[]), pair, metric)
        } else if anchors.is_empty() {
            Compared::unmeasured(new.row, Change::Invalid, "no anchor has a sound figure here")
        } else {
            judged(&anchors)
        }
    }

    /// With no anchor, the other pools can still cast doubt on a verdict.
    fn unless_drifted(&self, direct: Compared, pair: Pair, metric: Metric) -> Compared {
        let mut others = self.beside(pair.1.row, |row| !row.is_reference());
        let own_change = |&other: &Pair| change(other, &[], metric).map_or(0.0, |it| it.mean);
        others.sort_by(|one, other| own_change(one).total_cmp(&own_change(other)));
        let is_slower_than = |other: Pair| {
            let change = change(pair, &[other], metric);
            change.is_some_and(|change| self.test.verdict(change, metric) == Change::Slower)
        };
        let doubt = match direct.change {
            Change::Slower => (others.get(others.len() / 2).is_some_and(|&it| !is_slower_than(it)))
                .then_some("the other pools slowed down too"),
            Change::TooNoisy => None,
            _ => (others.len() > 1 && is_slower_than(others[0]))
                .then_some("every other pool gained on it"),
        };
        match doubt {
            Some(doubt) => {
                Compared { change: Change::Drifted, reason: Some(doubt.into()), ..direct }
            }
            None => direct,
        }
    }

    /// The other rows of `row`'s point that are sound in both runs, and `wanted`.
    fn beside(&self, row: &Row, wanted: impl Fn(&Row) -> bool) -> Vec<Pair<'_>> {
        let start = self.pairs.partition_point(|(_, new)| new.row.point < row.point);
        let here = self.pairs[start..].iter().take_while(|(_, new)| new.row.point == row.point);
        let others = here.filter(|(_, new)| new.row.id.pool != row.id.pool && wanted(new.row));
        others.filter(|(old, new)| old.is_sound() && new.is_sound()).copied().collect()
    }
}

/// The change in the logarithm of a row's speed, against that of `others` in the same rounds.
fn change((old, new): Pair, others: &[Pair], metric: Metric) -> Option<Sample> {
    let (olds, news): (Vec<&Row>, Vec<&Row>) = others.iter().map(|it| (it.0.row, it.1.row)).unzip();
    Some(log_speed(new.row, &news, metric)?.minus(log_speed(old.row, &olds, metric)?))
}
