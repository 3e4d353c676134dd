//! One pool at one point, over all its rounds.

use std::fmt;

use indexmap::IndexMap;
use poolbench_spec::{Counts, Failure, Latencies, Point, RunResult, Status, Trial};
use serde::Serialize;
use serde_json::Value;

use crate::totals::{Totals, seconds};
use crate::{Estimate, Recovery};

/// What tells one row from another, in this result or any other.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RowId {
    pub scenario: String,
    pub pool: String,
    pub params: IndexMap<String, Value>,
}

impl RowId {
    /// A matrix value without JSON's quotes.
    pub fn value_text(value: &Value) -> String {
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    }

    /// Such as `load.clients=64, pool.max_size=8`; empty without a matrix.
    pub fn params_text(&self) -> String {
        let pairs = self.params.iter();
        let pairs = pairs.map(|(key, value)| format!("{key}={}", Self::value_text(value)));
        pairs.collect::<Vec<_>>().join(", ")
    }

    /// The scenario, and the matrix point if there is one.
    pub fn place(&self) -> String {
        match self.params_text() {
            params if params.is_empty() => self.scenario.clone(),
            params => format!("{} ({params})", self.scenario),
        }
    }
}

impl fmt::Display for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` in {}", self.pool, self.place())
    }
}

/// Nanoseconds, from histograms merged over the rounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Percentiles {
    pub mean: f64,
    pub p50: u64,
    pub p99: u64,
    pub p999: u64,
    pub max: u64,
}

impl Percentiles {
    pub fn of(times: &Latencies) -> Option<Self> {
        Some(Self {
            mean: times.mean_ns()?,
            p50: times.quantile_ns(0.5)?,
            p99: times.quantile_ns(0.99)?,
            p999: times.quantile_ns(0.999)?,
            max: times.max_ns()?,
        })
    }
}

/// The figures of one trial, which ratios pair with another pool's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Round {
    pub round: u32,
    pub per_second: Option<f64>,
    pub acquire_ns: Option<Percentiles>,
    pub latency_ns: Option<Percentiles>,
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
    pub peak_memory_bytes: Option<u64>,
    /// The pool that the contestant runs.
    pub implementation: String,
    pub version: Option<String>,
    pub source: Option<String>,
    pub settings: IndexMap<String, String>,
    pub unsupported_settings: Vec<String>,
    pub rounds: Vec<Round>,
    /// Indices into [`RunResult::trials`].
    #[serde(skip)]
    pub trials: Vec<usize>,
    #[serde(skip)]
    pub acquire: Latencies,
    #[serde(skip)]
    pub latency: Latencies,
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
    /// `None` if `indices` names no trial. They must all be of one pool at one point.
    pub(crate) fn of(result: &RunResult, indices: Vec<usize>) -> Option<Self> {
        let trials: Vec<&Trial> = indices.iter().map(|&index| &result.trials[index]).collect();
        let worst = trials.iter().rev().max_by_key(|trial| trial.answer.status)?;
        let point = &result.points[worst.point];
        let implementation = point.entrant(&worst.pool)?.pool.clone();
        let info = result.header.pools.iter().find(|pool| pool.name == implementation);
        let built = trials.iter().find(|trial| !trial.answer.settings.is_empty()).unwrap_or(worst);
        let measured = trials.iter().filter_map(|trial| trial.answer.measurement.as_ref());
        let totals = Totals(measured.collect());
        let rounds = rounds(&trials);
        let acquire = totals.merged(|trial| Some(&trial.acquire));
        let latency = totals.merged(|trial| Some(&trial.latency));
        let lag = totals.merged(|trial| trial.arrivals.as_ref().map(|arrivals| &arrivals.lag));
        let by_request = by_request(point, &totals);
        let proxied = trials.iter().find_map(|trial| trial.proxied_round_trips_per_request);
        Some(Self {
            id: RowId {
                scenario: point.name.clone(),
                pool: worst.pool.clone(),
                params: point.params.clone(),
            },
            point: worst.point,
            status: worst.answer.status,
            reason: worst.answer.reason.clone(),
            per_second: Estimate::mean(rounds.iter().filter_map(|round| round.per_second)),
            acquire_ns: Percentiles::of(&acquire),
            latency_ns: Percentiles::of(&latency),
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
            peak_memory_bytes: totals.largest(|trial| trial.peak_memory_bytes),
            implementation,
            version: info.and_then(|info| info.version.clone()),
            source: info.and_then(|info| info.source.clone()),
            settings: built.answer.settings.clone(),
            unsupported_settings: built.answer.unsupported_settings.clone(),
            rounds,
            trials: indices,
            acquire,
            latency,
        })
    }

    pub fn round(&self, round: u32) -> Option<&Round> {
        self.rounds.get(self.rounds.binary_search_by_key(&round, |it| it.round).ok()?)
    }

    pub fn is_ok(&self) -> bool {
        self.status == Status::Ok
    }

    /// Whether it is `control` or `none`, which give a scale and do not compete.
    pub fn is_reference(&self) -> bool {
        matches!(self.library(), "control" | "none")
    }

    /// Whether it is bagpool, in any of its forms.
    pub fn is_bag(&self) -> bool {
        matches!(self.library().split('-').next(), Some("bag" | "bagpool"))
    }

    /// The implementation, without the `@old` of a second build.
    pub fn library(&self) -> &str {
        self.implementation.split('@').next().unwrap_or_default()
    }

    /// Whether so many requests failed that its p99 may be the time that it takes to fail.
    pub fn fails_often(&self) -> bool {
        self.failed_share().is_some_and(|share| share > 0.01)
    }

    /// The share of its requests that timed out, failed, were cancelled or were dropped.
    pub fn failed_share(&self) -> Option<f64> {
        let Counts { requests, timeouts, errors, cancelled, dropped, .. } = self.counts?;
        let failed: f64 = [timeouts, errors, cancelled, dropped].map(|n| n as f64).iter().sum();
        (requests > 0).then(|| failed / requests as f64)
    }
}

fn rounds(trials: &[&Trial]) -> Vec<Round> {
    let round = |trial: &&Trial| {
        let measured = trial.answer.measurement.as_ref()?;
        let rate = measured.counts.completed as f64 / seconds(measured);
        Some(Round {
            round: trial.round,
            per_second: rate.is_finite().then_some(rate),
            acquire_ns: Percentiles::of(&measured.acquire),
            latency_ns: Percentiles::of(&measured.latency),
        })
    };
    let mut rounds: Vec<Round> = trials.iter().filter_map(round).collect();
    rounds.sort_by_key(|round| round.round);
    rounds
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
