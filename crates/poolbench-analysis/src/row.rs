//! One pool at one point, over all its rounds.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use poolbench_spec::{
    Counts, CutOff, Failure, Measurement, Metric, Params, Point, PoolInfo, Quantity, Role,
    RunResult, SettingGap, Status, Style, Timing, Trial,
};
use serde::Serialize;
use serde_json::Value;

use crate::cut_off;
use crate::events::Events;
use crate::figure::{ByRound, Figure};
use crate::precision::{ALLOWANCE_FOR_STOPPING, imprecise_figures};
use crate::starvation::starves_clients;
use crate::steadiness::is_still_changing;
use crate::times::Statistic;
use crate::timing::timing_of;
use crate::totals::{Totals, seconds};
use crate::{Estimate, Percentiles, Recovery, Times, Trouble};

/// What tells one row from another, in this result or any other.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RowId {
    pub scenario: String,
    pub pool: String,
    pub params: Params,
}

/// The figures of one trial, which ratios pair with another pool's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Round {
    pub round: u32,
    pub per_second: Option<f64>,
    pub acquire_ns: Option<Percentiles>,
    pub latency_ns: Option<Percentiles>,
    #[serde(skip)]
    counts: Counts,
    #[serde(skip)]
    events: Events,
}

/// One kind of request of a row.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RequestRow {
    pub name: String,
    pub completed: u64,
    pub failed: u64,
    pub rows_returned: Option<u64>,
    pub latency_ns: Option<Percentiles>,
}

/// `docs/results.md` defines each figure.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub id: RowId,
    /// An index into [`RunResult::points`].
    pub point: usize,
    pub status: Status,
    pub reason: Option<String>,
    pub per_second: Option<Estimate>,
    pub acquire_ns: Option<Percentiles>,
    pub latency_ns: Option<Percentiles>,
    pub success_latency_ns: Option<Percentiles>,
    pub starved: bool,
    /// Whether any request was cut off, so that at least the maximum is only a lower bound.
    pub latency_is_lower_bound: bool,
    /// Whether most of its windows still showed a trend, or first uses of a statement.
    pub still_changing: bool,
    /// Which of its throughput and its p99 are only rough.
    pub imprecise: Vec<Metric>,
    /// Whether the run chose the number of rounds by how well they agreed.
    #[serde(skip)]
    pub(crate) rounds_were_chosen: bool,
    /// Of its last trial.
    pub timing: Timing,
    #[serde(skip)]
    pub cut_off: CutOff,
    #[serde(flatten, serialize_with = "counts_or_nulls")]
    pub counts: Option<Counts>,
    pub connections_opened: Option<u64>,
    pub connections_closed: Option<u64>,
    pub peak_open: Option<u64>,
    pub round_trips_per_request: Option<f64>,
    pub pings_per_request: Option<f64>,
    pub prepares_per_request: Option<f64>,
    pub cpu_ns_per_request: Option<f64>,
    pub fairness: Option<f64>,
    pub least_served_share: Option<f64>,
    pub rows_returned: Option<u64>,
    pub failures: Vec<Failure>,
    pub by_request: Vec<RequestRow>,
    pub offered_per_second: Option<f64>,
    pub generator_lag_ns: Option<Percentiles>,
    pub backlog_growth_per_second: Option<f64>,
    pub backlog_growing: bool,
    pub recovery: Option<Recovery>,
    pub delay_error_ns: Option<f64>,
    pub delay_error_p99_ns: Option<f64>,
    pub delay_loss_ns: Option<f64>,
    pub peak_memory_bytes: Option<u64>,
    /// The pool that the contestant runs.
    pub implementation: String,
    pub role: Role,
    pub family: String,
    pub version: Option<String>,
    pub source: Option<String>,
    pub settings: IndexMap<String, String>,
    pub unsupported_settings: Vec<String>,
    pub rounds: Vec<Round>,
    /// Indices into [`RunResult::trials`].
    #[serde(skip)]
    pub trials: Vec<usize>,
    #[serde(skip)]
    pub acquire: Times,
    #[serde(skip)]
    pub latency: Times,
    /// Why each of `unsupported_settings` was not applied.
    #[serde(skip)]
    pub setting_gaps: IndexMap<String, SettingGap>,
    #[serde(skip)]
    pub troubles: Vec<Trouble>,
}

/// A row that measured nothing still has every key.
fn counts_or_nulls<S: serde::Serializer>(
    counts: &Option<Counts>,
    to: S,
) -> Result<S::Ok, S::Error> {
    let mut keys = serde_json::json!(counts.unwrap_or_default());
    if let (None, Some(keys)) = (counts, keys.as_object_mut()) {
        keys.values_mut().for_each(|count| *count = Value::Null);
    }
    keys.serialize(to)
}

impl Row {
    /// By point, and then in the order of its pools.
    pub(crate) fn all(result: &RunResult) -> Vec<Self> {
        let mut trials: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
        for (index, trial) in result.trials.iter().enumerate() {
            let point = result.points.get(trial.point);
            let mut entrants = point.into_iter().flat_map(|point| &point.entrants);
            if let Some(entrant) = entrants.position(|entrant| entrant.name == trial.pool) {
                trials.entry((trial.point, entrant)).or_default().push(index);
            }
        }
        let mut rows: Vec<Self> =
            trials.into_values().filter_map(|trials| Self::of(result, trials)).collect();
        for peers in rows.chunk_by_mut(|one, next| one.point == next.point) {
            let scenario = &result.points[peers[0].point].scenario;
            for index in 0..peers.len() {
                peers[index].troubles = Trouble::all(scenario, &peers[index], peers);
            }
        }
        rows
    }

    /// `None` if `indices` names no trial. They must all be of one pool at one point.
    fn of(result: &RunResult, indices: Vec<usize>) -> Option<Self> {
        let trials: Vec<&Trial> = indices.iter().map(|&index| &result.trials[index]).collect();
        let worst = trials.iter().rev().max_by_key(|trial| trial.answer.status)?;
        let point = &result.points[worst.point];
        let implementation = point.entrant(&worst.pool)?.pool.clone();
        let info = result.header.pool(&implementation);
        let built = trials.iter().find(|trial| !trial.answer.settings.is_empty()).unwrap_or(worst);
        let measured = trials.iter().filter_map(|trial| trial.answer.measurement.as_ref());
        let totals = Totals(measured.collect());
        let rounds = rounds(point, &trials);
        let acquire = Times::new(by_round(&trials).map(|(round, trial)| (round, &trial.acquire)));
        let latency = Times::new(by_round(&trials).map(|(round, trial)| (round, &trial.latency)));
        let lag = totals.merged(|trial| trial.arrivals.as_ref().map(|arrivals| &arrivals.lag));
        let by_request = by_request(point, &totals);
        let blocks = info.is_some_and(|info| info.style == Style::Threads);
        let cores_of_threads = blocks.then_some(result.header.environment.cores);
        let proxied = trials.iter().find_map(|trial| trial.proxied_round_trips_per_request);
        let mut cut_off = CutOff::default();
        trials.iter().for_each(|trial| cut_off.merge(&cut_off::of_trial(&point.scenario, trial)));
        let settings = &point.entrant(&worst.pool)?.settings;
        let changing =
            totals.0.iter().filter(|it| is_still_changing(&point.scenario, settings, it));
        let mut row = Self {
            imprecise: Vec::new(),
            rounds_were_chosen: point.adjustable.rounds,
            latency_is_lower_bound: cut_off.requests > 0,
            still_changing: 2 * changing.count() > totals.0.len(),
            timing: timing_of(&point.scenario, trials.last()?),
            cut_off,
            id: RowId {
                scenario: point.name.clone(),
                pool: worst.pool.clone(),
                params: point.params.clone(),
            },
            point: worst.point,
            status: worst.answer.status,
            reason: worst.answer.reason.clone(),
            per_second: None,
            acquire_ns: Percentiles::of(&acquire.merged),
            latency_ns: Percentiles::of(&latency.merged),
            success_latency_ns: totals.successes().as_ref().and_then(Percentiles::of),
            starved: worst.answer.status == Status::Ok
                && starves_clients(&point.scenario, &totals.0, cores_of_threads),
            counts: (!totals.0.is_empty()).then(|| totals.counts()),
            connections_opened: totals.sum(|trial| trial.backend.opened),
            connections_closed: totals.sum(|trial| trial.backend.closed),
            peak_open: totals.largest(|trial| trial.backend.peak_open),
            round_trips_per_request: proxied
                .or_else(|| totals.per_success(|trial| trial.backend.round_trips)),
            pings_per_request: totals.per_success(|trial| trial.backend.pings),
            prepares_per_request: totals.per_success(|trial| trial.backend.prepares),
            cpu_ns_per_request: totals.per_success(|trial| trial.cpu_ns),
            fairness: totals.fairness(),
            least_served_share: totals.least_served_share(),
            rows_returned: (by_request.iter().filter_map(|request| request.rows_returned))
                .reduce(u64::saturating_add),
            failures: totals.failures(),
            by_request,
            offered_per_second: totals.arrival_rate(|_, offered, _| offered as f64),
            generator_lag_ns: Percentiles::of(&lag),
            backlog_growth_per_second: totals.arrival_rate(|trial, _, at_start| {
                trial.counts.unfinished as f64 - at_start as f64
            }),
            backlog_growing: totals.backlog_grew(),
            recovery: Recovery::of(&point.scenario, &totals.0),
            delay_error_ns: totals.mean(|trial| trial.delay_error_ns),
            delay_error_p99_ns: totals.mean(|trial| Some(trial.delay_error_p99_ns? as f64)),
            delay_loss_ns: totals.mean(|trial| Some(trial.delay_loss_ns? as f64)),
            peak_memory_bytes: totals.largest(|trial| trial.peak_memory_bytes),
            role: info.map_or(Role::Rival, PoolInfo::role),
            family: info.map_or(&*implementation, PoolInfo::family).into(),
            implementation,
            version: info.and_then(|info| info.version.clone()),
            source: info.and_then(|info| info.source.clone()),
            settings: built.answer.settings.clone(),
            unsupported_settings: built.answer.unsupported_settings.clone(),
            rounds,
            trials: indices,
            acquire,
            latency,
            setting_gaps: setting_gaps(info, built),
            troubles: Vec::new(),
        };
        row.per_second = row.estimate(Metric::PerSecond);
        row.imprecise = imprecise_figures(&point.scenario, &row);
        Some(row)
    }

    pub fn is_ok(&self) -> bool {
        self.status == Status::Ok
    }

    /// The figure that tables show and that verdicts judge, with its 95% interval.
    pub fn estimate(&self, metric: Metric) -> Option<Estimate> {
        let figure = self.figure(metric)?;
        let is_time = metric.quantity() == Quantity::Time;
        let estimate = if is_time { figure.log_estimate() } else { figure.estimate() };
        Some(estimate.unwrap_or(Estimate::bare(figure.value)))
    }

    /// Whether the true figure is higher, by an unknown amount.
    pub fn is_lower_bound(&self, metric: Metric) -> bool {
        let reaches =
            |times: &Times, quantile| cut_off::reaches(self.cut_off, &times.merged, quantile);
        match metric {
            Metric::AcquireP50 => reaches(&self.acquire, 0.5),
            Metric::AcquireP99 | Metric::AcquireMean => reaches(&self.acquire, 0.99),
            Metric::AcquireP999 => reaches(&self.acquire, 0.999),
            Metric::AcquireMax => reaches(&self.acquire, 1.0),
            Metric::LatencyP50 => reaches(&self.latency, 0.5),
            Metric::LatencyP99 | Metric::LatencyMean => reaches(&self.latency, 0.99),
            Metric::LatencyP999 => reaches(&self.latency, 0.999),
            Metric::LatencyMax => reaches(&self.latency, 1.0),
            Metric::PerSecond
            | Metric::Timeouts
            | Metric::Errors
            | Metric::Dropped
            | Metric::HeldMean
            | Metric::TimeToServeAll
            | Metric::OpenWhenServed
            | Metric::OpenAtEnd
            | Metric::ServesAgain => false,
        }
    }

    pub(crate) fn figure(&self, metric: Metric) -> Option<Figure> {
        use Statistic::{Max, Mean, P50, P99, P999};
        let Self { acquire, latency, rounds, .. } = self;
        let mean = |figure: fn(&Round) -> Option<f64>| Figure::mean(each(rounds, figure));
        let total = |count: fn(Counts) -> u64| {
            Figure::sum(each(rounds, |it| Some(count(it.counts) as f64)))
        };
        let figure = match metric {
            Metric::PerSecond => mean(|round| round.per_second),
            Metric::Timeouts => total(|counts| counts.timeouts),
            Metric::Errors => total(|counts| counts.errors),
            Metric::Dropped => total(|counts| counts.dropped),
            Metric::AcquireMean => acquire.figure(Mean),
            Metric::AcquireP50 => acquire.figure(P50),
            Metric::AcquireP99 => acquire.figure(P99),
            Metric::AcquireP999 => acquire.figure(P999),
            Metric::AcquireMax => acquire.figure(Max),
            Metric::LatencyMean => latency.figure(Mean),
            Metric::LatencyP50 => latency.figure(P50),
            Metric::LatencyP99 => latency.figure(P99),
            Metric::LatencyP999 => latency.figure(P999),
            Metric::LatencyMax => latency.figure(Max),
            Metric::HeldMean => {
                Some(latency.figure(Mean)?.join(&acquire.figure(Mean)?, |whole, wait| whole - wait))
            }
            Metric::TimeToServeAll => mean(|round| round.events.time_to_serve_all_ns),
            Metric::OpenWhenServed => mean(|round| round.events.open_when_served),
            Metric::OpenAtEnd => mean(|round| round.events.open_at_end),
            Metric::ServesAgain => mean(|round| round.events.serves_again_ns),
        }?;
        Some(if self.rounds_were_chosen { figure.widened(ALLOWANCE_FOR_STOPPING) } else { figure })
    }

    /// The mean request's time in acquiring, and its time in all else.
    pub fn wait_and_rest_ns(&self) -> Option<(f64, f64)> {
        let (acquire, latency) = (&self.acquire.merged, &self.latency.merged);
        let whole = latency.mean_ns()?;
        let acquires_each = acquire.count() as f64 / latency.count() as f64;
        let wait = (acquire.mean_ns().unwrap_or(0.0) * acquires_each).min(whole);
        Some((wait, whole - wait))
    }

    /// Of the requests that ended, those that succeeded before any deadline or timeout.
    pub fn served_share(&self) -> Option<f64> {
        self.share_of_ended(self.counts?.completed)
    }

    /// Of the requests that ended, those that timed out, failed, were cancelled or were dropped.
    pub fn failed_share(&self) -> Option<f64> {
        self.share_of_ended(failed(self.counts?))
    }

    pub(crate) fn share_of_ended(&self, count: u64) -> Option<f64> {
        let ended = self.counts?.completed.saturating_add(failed(self.counts?));
        (ended > 0).then(|| count as f64 / ended as f64)
    }
}

fn failed(Counts { timeouts, errors, cancelled, dropped, .. }: Counts) -> u64 {
    [timeouts, errors, cancelled, dropped].into_iter().fold(0, u64::saturating_add)
}

fn by_round<'a>(trials: &[&'a Trial]) -> impl Iterator<Item = (u32, &'a Measurement)> {
    trials.iter().filter_map(|trial| Some((trial.round, trial.answer.measurement.as_ref()?)))
}

fn each(rounds: &[Round], figure: impl Fn(&Round) -> Option<f64>) -> ByRound {
    rounds.iter().filter_map(|round| Some((round.round, figure(round)?))).collect()
}

fn rounds(point: &Point, trials: &[&Trial]) -> Vec<Round> {
    let round = |(round, trial): (u32, &Measurement)| Round {
        round,
        per_second: Some(trial.work.unwrap_or(trial.counts.completed as f64) / seconds(trial))
            .filter(|it| it.is_finite()),
        acquire_ns: Percentiles::of(&trial.acquire),
        latency_ns: Percentiles::of(&trial.latency),
        counts: trial.counts,
        events: Events::of(&point.scenario, trial),
    };
    let mut rounds: Vec<Round> = by_round(trials).map(round).collect();
    rounds.sort_by_key(|round| round.round);
    rounds
}

fn setting_gaps(info: Option<&PoolInfo>, built: &Trial) -> IndexMap<String, SettingGap> {
    let gap = |setting: &String| {
        let declared = info.and_then(|info| info.setting_gaps.get(setting).copied());
        let has_another_value = built.answer.settings.contains_key(setting);
        declared.unwrap_or(if has_another_value { SettingGap::Value } else { SettingGap::Pool })
    };
    built.answer.unsupported_settings.iter().map(|it| (it.clone(), gap(it))).collect()
}

fn by_request(point: &Point, totals: &Totals) -> Vec<RequestRow> {
    let requests = &point.scenario.requests;
    let row = |(index, request): (usize, &poolbench_spec::Request)| {
        let latency = totals.merged(|trial| match requests.len() {
            1 => Some(&trial.latency),
            _ => trial.by_request.get(index)?.latency.as_ref(),
        });
        Some(RequestRow {
            name: request.name.clone(),
            completed: totals.sum(|trial| Some(trial.by_request.get(index)?.completed))?,
            failed: totals.sum(|trial| Some(trial.by_request.get(index)?.failed))?,
            rows_returned: totals.sum(|trial| trial.by_request.get(index)?.rows),
            latency_ns: Percentiles::of(&latency),
        })
    };
    requests.iter().enumerate().filter_map(row).collect()
}
