//! From the names in `pools` to pools with settings.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Problem, read, validate};
use crate::{PoolInfo, PoolSettings, Scenario, unknown_name};

/// A pool as it takes part at one point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entrant {
    /// The name of its row.
    pub name: String,
    /// The name of the pool that it runs.
    pub pool: String,
    /// What is `None` stays as the pool is shipped.
    pub settings: PoolSettings,
    /// The pool's own settings, which win over the common ones.
    pub native: IndexMap<String, Value>,
}

/// Also rewrites the scenario's pool names as they are spelt in the entrants.
pub(super) fn resolve(
    scenario: &mut Scenario,
    pools: &[PoolInfo],
) -> Result<Vec<Entrant>, Problem> {
    let mut known = Vec::new();
    for (name, table) in &scenario.contestant {
        known.push(contestant(name, table, &scenario.pool, pools)?);
    }
    for pool in pools {
        // `deadpool@old`, from a second build, is compared with `deadpool` and so is set up alike.
        let twin = pool.name.split_once('@').and_then(|(plain, _)| find(&known, plain));
        let mut entrant = twin.filter(|twin| twin.name == twin.pool).cloned().unwrap_or(Entrant {
            name: String::new(),
            pool: String::new(),
            settings: scenario.pool.clone().resolved(),
            native: IndexMap::new(),
        });
        (entrant.name, entrant.pool) = (pool.name.clone(), pool.name.clone());
        if find(&known, &pool.name).is_none() {
            known.push(entrant);
        }
    }
    if scenario.pools.is_empty() {
        let usual = pools.iter().filter(|pool| pool.default_on.contains(&scenario.backend.kind));
        let names = usual.map(|pool| &pool.name).chain(scenario.contestant.keys());
        scenario.pools = names.cloned().collect();
    }
    let held = choose("limits.pools", &mut scenario.limits.pools, &known)?;
    let entrants = choose("pools", &mut scenario.pools, &known)?;
    if !held.is_empty() && !held.iter().any(|entrant| entrants.contains(entrant)) {
        return Err(Problem::new(
            "limits.pools",
            "none of these runs, so the limits would check nothing",
        ));
    }
    Ok(entrants)
}

fn find<'a>(entrants: &'a [Entrant], name: &str) -> Option<&'a Entrant> {
    entrants.iter().find(|entrant| entrant.name.eq_ignore_ascii_case(name.trim()))
}

fn choose(key: &str, names: &mut Vec<String>, known: &[Entrant]) -> Result<Vec<Entrant>, Problem> {
    let mut chosen: Vec<Entrant> = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let entrant = find(known, name).ok_or_else(|| {
            let known = known.iter().map(|entrant| entrant.name.as_str());
            Problem::new(format!("{key}.{index}"), unknown_name("pool", name, known))
        })?;
        if find(&chosen, name).is_none() {
            chosen.push(entrant.clone());
        }
    }
    *names = chosen.iter().map(|entrant| entrant.name.clone()).collect();
    Ok(chosen)
}

fn contestant(
    name: &str,
    table: &IndexMap<String, Value>,
    shared: &PoolSettings,
    pools: &[PoolInfo],
) -> Result<Entrant, Problem> {
    let here = format!("contestant.{name}");
    let pool_key = format!("{here}.pool");
    let pool_name: String = read(&pool_key, table.get("pool").unwrap_or(&json!(name)))?;
    let find_pool = |name: &str| pools.iter().find(|pool| pool.name.eq_ignore_ascii_case(name));
    let pool = find_pool(&pool_name).ok_or_else(|| {
        let known = pools.iter().map(|pool| pool.name.as_str());
        Problem::new(&pool_key, unknown_name("pool", &pool_name, known))
    })?;
    let namesake = find_pool(name);
    if namesake.is_some_and(|namesake| namesake.name != pool.name) {
        return Err(Problem::new(pool_key, format!("`{name}` is another pool's name")));
    }

    let mut common = json!(shared);
    let mut native = IndexMap::new();
    for (key, value) in table.iter().filter(|&(key, _)| key != "pool") {
        let problem = |message| Problem::new(format!("{here}.{key}"), message);
        if let Some(setting) = common.get_mut(key) {
            *setting = value.clone();
        } else if let Some(kind) = pool.native.get(key) {
            native.insert(key.clone(), kind.normalise(value).map_err(problem)?);
        } else {
            let common = common.as_object().into_iter().flat_map(|common| common.keys());
            let known = common.chain(pool.native.keys()).map(String::as_str).chain(["pool"]);
            return Err(problem(unknown_name("key", key, known)));
        }
    }
    let settings: PoolSettings = read(&here, &common)?;
    validate::pool(&here, &settings)?;
    if table.contains_key("min_idle")
        && settings.max_size.is_some_and(|most| Some(most) < settings.min_idle)
    {
        return Err(Problem::new(format!("{here}.min_idle"), "it is larger than max_size"));
    }
    Ok(Entrant {
        name: namesake.map_or(name, |pool| &pool.name).to_owned(),
        pool: pool.name.clone(),
        settings: settings.resolved(),
        native,
    })
}
