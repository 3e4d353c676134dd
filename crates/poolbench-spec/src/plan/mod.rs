//! From a scenario file to the points that a run measures.

mod entrant;
mod overrides;
mod path;
mod source;
mod validate;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use entrant::Entrant;
pub use overrides::{Override, Overrides, UrlOverride};
pub use source::{Source, SpecError};

use crate::{
    Adjustable, DatabaseUrl, MAX_MATRIX_POINTS, PoolInfo, Request, Scenario, ServerInfo, Span,
    suggest,
};

const USUAL_BUDGET: Span = Span::secs(60);
/// With its set-up and its report, a sweep then ends within five minutes.
const SWEEP_BUDGET: Span = Span::secs(270);

/// One combination of a scenario's matrix, with the pools that meet there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The scenario's name.
    pub name: String,
    /// The matrix keys, and their values here.
    pub params: IndexMap<String, Value>,
    pub scenario: Scenario,
    pub entrants: Vec<Entrant>,
    /// Filled in once a real database has been reached.
    pub server: Option<ServerInfo>,
    #[serde(default)]
    pub adjustable: Adjustable,
    /// What a sweep ran it for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<crate::SweepPhase>,
}

impl Point {
    /// How many trials it takes, without any rounds that are added.
    pub fn trials(&self) -> u32 {
        self.entrants.len() as u32 * self.scenario.measure.rounds
    }

    /// The time after which its scenario gets no further round.
    pub fn budget(&self) -> Span {
        let usual = if self.phase.is_some() { SWEEP_BUDGET } else { USUAL_BUDGET };
        self.scenario.measure.budget.unwrap_or(usual)
    }

    pub fn entrant(&self, name: &str) -> Option<&Entrant> {
        self.entrants.iter().find(|entrant| entrant.name == name)
    }
}

/// What is wrong with the value at a dotted path.
#[derive(Debug)]
struct Problem {
    path: String,
    message: String,
}

impl Problem {
    fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }
}

/// Reads `value`, which stands at `prefix` in the scenario.
fn read<T: serde::de::DeserializeOwned>(prefix: &str, value: &Value) -> Result<T, Problem> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = format!("{prefix}.{}", error.path()).replace('[', ".").replace(']', "");
        Problem::new(path.trim_matches('.'), suggest::improve(error.into_inner().to_string()))
    })
}

impl Source {
    /// Every point of the matrix, checked, with `pools` as the pools that can be named.
    pub fn plan(&self, overrides: &Overrides, pools: &[PoolInfo]) -> Result<Vec<Point>, SpecError> {
        self.points(overrides, pools).map_err(|problem| self.locate(problem, overrides))
    }

    fn points(&self, overrides: &Overrides, pools: &[PoolInfo]) -> Result<Vec<Point>, Problem> {
        let mut document = self.document.clone();
        validate::minimum_fits(&document)?;
        let axes = overrides.apply(&mut document)?;
        if overrides.sets("pool.min_idle") {
            validate::minimum_fits(&document)?;
        }
        let size = axes.values().try_fold(1_usize, |size, axis| size.checked_mul(axis.len()));
        let size = size.filter(|&size| size <= MAX_MATRIX_POINTS).ok_or_else(|| {
            Problem::new("matrix", format!("it has more than {MAX_MATRIX_POINTS} points"))
        })?;
        (0..size)
            .map(|index| self.point(document.clone(), combination(&axes, index), overrides, pools))
            .collect()
    }

    fn point(
        &self,
        mut document: Value,
        mut params: IndexMap<String, Value>,
        overrides: &Overrides,
        pools: &[PoolInfo],
    ) -> Result<Point, Problem> {
        for (key, value) in &params {
            path::set(&mut document, key, value.clone())?;
        }
        let mut scenario: Scenario = read("", &document)?;
        overrides.adjust(&mut scenario, &params)?;
        params.iter_mut().for_each(|(key, value)| DatabaseUrl::mask_all(key, value));
        validate::scenario(&scenario)?;
        keep_only(&mut scenario)?;
        let entrants = entrant::resolve(&mut scenario, pools)?;
        let mut adjustable = Adjustable::of(&document["measure"], &scenario);
        if overrides.quick {
            let rounds = adjustable.rounds && overrides.asks_for_precision();
            adjustable = Adjustable { rounds, ..Adjustable::default() };
        }
        Ok(Point {
            adjustable,
            name: self.name().to_owned(),
            params,
            scenario,
            entrants,
            server: None,
            phase: None,
        })
    }
}

/// Applies `load.only`.
fn keep_only(scenario: &mut Scenario) -> Result<(), Problem> {
    let Some(name) = &scenario.load.only else { return Ok(()) };
    let only = scenario.requests.iter().find(|request| &request.name == name).ok_or_else(|| {
        let known = scenario.requests.iter().map(|request| request.name.as_str());
        Problem::new("load.only", suggest::unknown_name("request", name, known))
    })?;
    scenario.requests = vec![Request { weight: 1.0, ..only.clone() }];
    Ok(())
}

/// The `index`th combination, with the last axis changing fastest.
fn combination(axes: &IndexMap<String, Vec<Value>>, mut index: usize) -> IndexMap<String, Value> {
    let mut params = IndexMap::new();
    for (key, values) in axes.iter().rev() {
        params.insert(key.clone(), values[index % values.len()].clone());
        index /= values.len();
    }
    params.reverse();
    params
}
