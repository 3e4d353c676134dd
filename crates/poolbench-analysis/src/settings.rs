//! The settings in which the pools of one point differed.

use indexmap::{IndexMap, IndexSet};
use poolbench_spec::{Scenario, Span};
use serde::Serialize;

use crate::Row;
use crate::steadiness::cached_statements;

/// It only says where the other settings came from.
const BASELINE: &str = "settings";
/// In means, which a drawn delay seldom exceeds.
const SLOWEST_CONNECT: u32 = 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SettingDifference {
    pub setting: String,
    /// There are at least two.
    pub values: Vec<SettingValue>,
    /// False for a timer that cannot fire in this scenario, or caches that all have room.
    pub can_matter: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SettingValue {
    /// `None` for a contestant that leaves it unset, beside one of the same pool that sets it.
    pub value: Option<String>,
    pub pools: Vec<String>,
}

impl SettingDifference {
    pub(crate) fn all(scenario: &Scenario, rows: &[&Row]) -> Vec<Self> {
        let settings: IndexSet<&String> = rows.iter().flat_map(|row| row.settings.keys()).collect();
        let settings = settings.into_iter().filter(|&setting| setting != BASELINE);
        settings.filter_map(|setting| Self::of(setting, scenario, rows)).collect()
    }

    fn of(setting: &str, scenario: &Scenario, rows: &[&Row]) -> Option<Self> {
        let has_it = |row: &Row| {
            let mut twins = rows.iter().filter(|it| it.implementation == row.implementation);
            twins.any(|twin| twin.settings.contains_key(setting))
        };
        let mut pools: IndexMap<Option<&String>, Vec<String>> = IndexMap::new();
        for row in rows.iter().filter(|row| has_it(row)) {
            pools.entry(row.settings.get(setting)).or_default().push(row.id.pool.clone());
        }
        let values =
            pools.into_iter().map(|(it, pools)| SettingValue { value: it.cloned(), pools });
        let values: Vec<SettingValue> = values.collect();
        let can_matter = can_matter(setting, &values, scenario);
        (values.len() > 1).then(|| Self { setting: setting.into(), values, can_matter })
    }

    /// Whether it may explain a gap between these two pools.
    pub(crate) fn separates(&self, one: &str, other: &str) -> bool {
        self.can_matter && self.between(one, other).is_some()
    }

    /// The values of these two pools, if both have the setting and they differ.
    pub fn between(&self, one: &str, other: &str) -> Option<[Option<&str>; 2]> {
        let of = |pool: &str| self.values.iter().find(|it| it.pools.iter().any(|it| it == pool));
        let values = [of(one)?, of(other)?].map(|it| it.value.as_deref());
        (values[0] != values[1]).then_some(values)
    }
}

fn can_matter(setting: &str, values: &[SettingValue], scenario: &Scenario) -> bool {
    let values = || values.iter().filter_map(|it| it.value.as_deref());
    let fires_within =
        |time| values().any(|value| value.parse().is_ok_and(|span: Span| span.0 <= time));
    match setting {
        "connect_timeout" => {
            !scenario.faults.is_empty()
                || fires_within(scenario.backend.connect_delay().mean() * SLOWEST_CONNECT)
        }
        "idle_timeout" | "max_lifetime" | "keepalive" => fires_within(scenario.load_time()),
        "statement_cache" => {
            let statements = cached_statements(scenario);
            values().any(|value| value.parse().is_ok_and(|room: u64| room < statements))
        }
        _ => true,
    }
}
