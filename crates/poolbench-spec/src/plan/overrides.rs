//! What the command line changes in a scenario.

use std::str::FromStr;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{Problem, path};
use crate::{DatabaseUrl, Scenario, Span};

const CLOSED_LOOP: [&str; 3] = ["clients", "think", "requests"];
const OPEN_LOOP: [&str; 3] = ["rate", "phases", "bursts"];

/// One `--set key=value`.
#[derive(Clone, PartialEq)]
pub struct Override {
    pub key: String,
    pub value: Value,
}

impl Override {
    pub fn new(key: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { key: key.into(), value: value.into() }
    }

    /// As `--set` reads it, if it holds a password and so must not be shown as it was typed.
    pub fn masked(&self) -> Option<String> {
        let mut value = self.value.clone();
        DatabaseUrl::mask_all(&self.key, &mut value);
        let masked = toml::Value::try_from(&value).ok().filter(|_| value != self.value)?;
        Some(format!("{}={masked}", self.key))
    }
}

impl FromStr for Override {
    type Err = String;

    /// The value is TOML, or else plain text, so that `200us` needs no quotes.
    fn from_str(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').ok_or("expected key=value")?;
        let parse = |text: &str| text.parse().map_or_else(|_| json!(text), path::to_json);
        let value = value.trim();
        let is_bare_list = value.contains(',') && !value.contains([' ', '[', '{', '"', '\'', ':']);
        if is_bare_list && has_thousands_separator(key, value) {
            let number = value.replace(',', "");
            return Err(format!("a comma makes a list; write {number}, or [{value}] to try each"));
        }
        let value = if is_bare_list { value.split(',').map(parse).collect() } else { parse(value) };
        Ok(Self::new(key.trim().replace('[', ".").replace([']', '"'], ""), value))
    }
}

/// `load.clients=8,128` is a list, as people mean it. `1,000` and a rate of `2,500` may not be.
fn has_thousands_separator(key: &str, value: &str) -> bool {
    let groups: Vec<&str> = value.split(',').collect();
    let is_digits = |group: &&str| group.bytes().all(|byte| byte.is_ascii_digit());
    let (first, rest) = (groups[0], &groups[1..]);
    let is_grouped = groups.iter().all(is_digits)
        && (1..=3).contains(&first.len())
        && rest.iter().all(|group| group.len() == 3);
    let is_rate = ["rate", "per_second"].iter().any(|end| key.trim().ends_with(end));
    let is_unlikely_list = is_rate && rest.len() == 1 && first.len() < 3;
    is_grouped && (is_unlikely_list || rest.iter().any(|group| group.starts_with('0')))
}

/// A database that takes the place of a scenario's `backend.url`.
#[derive(Clone)]
pub struct UrlOverride {
    pub url: DatabaseUrl,
    /// If so, it gives way to the URLs of a matrix or of `--set`. `--url` conflicts with them.
    pub from_environment: bool,
}

#[derive(Clone, Default)]
pub struct Overrides {
    /// Later ones win. A list for a key that takes one value makes that key a matrix axis.
    pub set: Vec<Override>,
    pub pools: Option<Vec<String>>,
    pub database: Option<UrlOverride>,
    /// Fewer and shorter trials, unless `set` says otherwise.
    pub quick: bool,
}

impl Overrides {
    /// Applies `set` to the document, and takes the matrix out of it.
    pub(super) fn apply(
        &self,
        document: &mut Value,
    ) -> Result<IndexMap<String, Vec<Value>>, Problem> {
        let mut axes = IndexMap::new();
        if let Some(matrix) = document.as_object_mut().and_then(|all| all.shift_remove("matrix")) {
            collect_axes("", matrix, &mut axes)?;
        }
        self.switch_loop(document, &mut axes);
        for Override { key, value } in &self.set {
            let (key, forced) =
                key.strip_prefix("matrix.").map_or((&**key, false), |key| (key, true));
            let is_axis = match value {
                Value::Array(_) => forced || !takes_list(key),
                _ => forced || axes.contains_key(key),
            };
            if is_axis {
                let values = if value.is_array() { value.clone() } else { json!([value]) };
                collect_axes(key, values, &mut axes)?;
            } else if let Some((inner, tables)) = axes.iter_mut().find_map(|(axis, values)| {
                Some((key.strip_prefix(axis.as_str())?.strip_prefix('.')?, values))
            }) {
                tables.iter_mut().try_for_each(|table| path::set(table, inner, value.clone()))?;
            } else {
                axes.retain(|axis, _| !path::overlap(axis, key));
                path::set(document, key, value.clone())?;
            }
        }
        Ok(axes)
    }

    /// Setting a rate on a closed loop, or clients on an open one, replaces the old load.
    fn switch_loop(&self, document: &mut Value, axes: &mut IndexMap<String, Vec<Value>>) {
        let replaced: &[&str] = match (self.sets("load.clients"), self.sets("load.rate")) {
            (true, false) => &OPEN_LOOP,
            (false, true) => &[CLOSED_LOOP.as_slice(), &["phases"]].concat(),
            _ => &[],
        };
        for key in replaced {
            axes.shift_remove(&format!("load.{key}"));
            if let Some(load) = document.get_mut("load").and_then(Value::as_object_mut) {
                load.shift_remove(*key);
            }
        }
    }

    pub fn sets(&self, key: &str) -> bool {
        self.set.iter().any(|set| set.key == key)
    }

    pub fn asks_for_precision(&self) -> bool {
        self.sets("measure.precision") || self.sets("measure.budget")
    }

    /// That of `--url` or `POOLBENCH_URL`.
    pub fn url(&self) -> Option<&DatabaseUrl> {
        self.database.as_ref().map(|database| &database.url)
    }

    pub(super) fn adjust(
        &self,
        scenario: &mut Scenario,
        params: &IndexMap<String, Value>,
    ) -> Result<(), Problem> {
        if let Some(pools) = &self.pools {
            scenario.pools.clone_from(pools);
        }
        if let Some(database) = self.database.as_ref().filter(|_| scenario.backend.kind.is_real()) {
            let mut given = self.set.iter().map(|set| (&set.key, &set.value)).chain(params);
            if !given.any(|(key, value)| names_database(key, value)) {
                scenario.backend.url = Some(database.url.clone());
            } else if !database.from_environment {
                let message = "--url names a database too; leave one of them out";
                return Err(Problem::new("backend.url", message));
            }
        }
        if self.quick {
            shorten(scenario, |key| {
                self.sets(key) || params.keys().any(|axis| path::overlap(axis, key))
            });
        }
        Ok(())
    }
}

fn names_database(key: &str, value: &Value) -> bool {
    key == "backend.url" || key == "backend" && value.get("url").is_some()
}

fn shorten(scenario: &mut Scenario, is_given: impl Fn(&str) -> bool) {
    let (has_timeline, duration) = (scenario.has_timeline(), Span(scenario.duration()));
    let measure = &mut scenario.measure;
    if !is_given("measure.rounds") {
        measure.rounds = measure.rounds.min(if has_timeline { 2 } else { 3 });
    }
    if !is_given("measure.warmup") {
        measure.warmup = measure.warmup.min(Span::millis(100));
    }
    if !is_given("measure.duration") && !has_timeline {
        measure.duration = Some(duration.min(Span::millis(300)));
    }
}

/// Whether one value of `key` is itself a list.
fn takes_list(key: &str) -> bool {
    fn has_list(schema: &Value, name: &str) -> bool {
        match schema {
            Value::Object(parts) => {
                schema["properties"][name].get("items").is_some()
                    || parts.values().any(|part| has_list(part, name))
            }
            Value::Array(parts) => parts.iter().any(|part| has_list(part, name)),
            _ => false,
        }
    }
    static SCHEMA: LazyLock<Value> = LazyLock::new(Scenario::json_schema);
    key.rsplit('.').next().is_some_and(|last| has_list(&SCHEMA, last))
}

/// Without quotes, TOML reads `load.clients = [1, 2]` as a table in a table.
fn collect_axes(
    key: &str,
    value: Value,
    axes: &mut IndexMap<String, Vec<Value>>,
) -> Result<(), Problem> {
    let problem = |message| Problem::new(format!("matrix.{key}").trim_end_matches('.'), message);
    match value {
        Value::Object(table) => table.into_iter().try_for_each(|(inner, value)| {
            collect_axes(format!("{key}.{inner}").trim_start_matches('.'), value, axes)
        }),
        Value::Array(values) if values.len() > crate::MAX_MATRIX_POINTS => {
            Err(problem(format!("it has more than {} values", crate::MAX_MATRIX_POINTS)))
        }
        Value::Array(values) if !values.is_empty() && !key.is_empty() => {
            if (1..values.len()).any(|index| values[..index].contains(&values[index])) {
                return Err(problem("it lists a value twice".into()));
            }
            axes.insert(key.to_owned(), values);
            Ok(())
        }
        _ => Err(problem("expected a list of values to try, such as [8, 64]".into())),
    }
}
