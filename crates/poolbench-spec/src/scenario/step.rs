//! The steps of a request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Delay, Param};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "StepKeys", into = "StepKeys")]
pub enum Step {
    Query(Query),
    Hold(Delay),
    Wait(Delay),
    Cpu(Delay),
    Yield,
    Discard,
    Barrier,
    Transaction(Vec<Step>),
    Acquire(Vec<Step>),
    FanOut(FanOut),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub sql: String,
    pub params: Vec<Param>,
    pub prepare: Prepare,
    /// How many different statements to make of this one; each execution takes one at random.
    pub variants: u32,
    pub repeat: u32,
    pub cost: Cost,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Prepare {
    /// Sent as text, and parsed by the server each time.
    Plain,
    /// Prepared, executed and closed.
    EachTime,
    /// Prepared once for each connection, while it stays in the statement cache.
    #[default]
    Cached,
}

/// On `sim`, takes the place of the backend's `cpu` and `io` for one query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cost {
    pub cpu: Option<Delay>,
    pub io: Option<Delay>,
}

/// Branches that each borrow their own connection, if they need one.
#[derive(Clone, Debug, PartialEq)]
pub struct FanOut {
    pub fan: Fan,
    pub branches: Vec<Vec<Step>>,
    /// How many copies of each branch there are.
    pub repeat: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fan {
    Serial,
    All,
    Race,
}

impl Step {
    /// Whether it runs on its request's connection.
    pub fn needs_connection(&self) -> bool {
        match self {
            Self::Query(_)
            | Self::Hold(_)
            | Self::Transaction(_)
            | Self::Acquire(_)
            | Self::Yield
            | Self::Discard
            | Self::Barrier => true,
            Self::Wait(_) | Self::Cpu(_) | Self::FanOut(_) => false,
        }
    }

    pub fn query(&self) -> Option<&Query> {
        match self {
            Self::Query(query) => Some(query),
            _ => None,
        }
    }

    /// The lists of steps directly inside this one.
    pub fn children(&self) -> &[Vec<Step>] {
        match self {
            Self::Transaction(steps) | Self::Acquire(steps) => std::slice::from_ref(steps),
            Self::FanOut(fan_out) => &fan_out.branches,
            Self::Query(_)
            | Self::Hold(_)
            | Self::Wait(_)
            | Self::Cpu(_)
            | Self::Yield
            | Self::Discard
            | Self::Barrier => &[],
        }
    }

    pub(super) fn children_mut(&mut self) -> &mut [Vec<Step>] {
        match self {
            Self::Transaction(steps) | Self::Acquire(steps) => std::slice::from_mut(steps),
            Self::FanOut(fan_out) => &mut fan_out.branches,
            Self::Query(_)
            | Self::Hold(_)
            | Self::Wait(_)
            | Self::Cpu(_)
            | Self::Yield
            | Self::Discard
            | Self::Barrier => &mut [],
        }
    }

    /// `steps` and all the steps inside them, in order.
    pub fn walk(steps: &[Step]) -> Box<dyn Iterator<Item = &Step> + '_> {
        Box::new(steps.iter().flat_map(|step| {
            let inside = step.children().iter().flat_map(|steps| Self::walk(steps));
            std::iter::once(step).chain(inside)
        }))
    }
}

/// One step: a table with one action, such as `query` or `hold`, and that action's options.
#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StepKeys {
    /// Runs this SQL.
    query: Option<String>,
    /// Keeps the connection without using it.
    hold: Option<Delay>,
    /// Waits for something else, such as a cache. Needs no connection.
    wait: Option<Delay>,
    /// Burns this much CPU time. Needs no connection.
    cpu: Option<Delay>,
    /// Lets other clients run while the connection is held.
    r#yield: Option<bool>,
    /// Breaks the connection, so that the pool has to replace it.
    discard: Option<bool>,
    /// Waits, holding the connection, until every client has come this far.
    barrier: Option<bool>,
    /// Runs these steps in a transaction.
    transaction: Option<Vec<Step>>,
    /// Borrows a further connection for these steps, while keeping the first.
    acquire: Option<Vec<Step>>,
    /// Runs these branches one after another.
    serial: Option<Vec<Vec<Step>>>,
    /// Runs these branches at once, and waits for all.
    all: Option<Vec<Vec<Step>>>,
    /// Runs these branches at once, and takes the first success.
    race: Option<Vec<Vec<Step>>>,
    /// The query's parameters, in order.
    params: Option<Vec<Param>>,
    prepare: Option<Prepare>,
    /// Makes this many different statements of the query: the statement cache's working set.
    variants: Option<u32>,
    cost: Option<Cost>,
    /// Runs the query, or each branch, this many times.
    repeat: Option<u32>,
}

impl TryFrom<StepKeys> for Step {
    type Error = String;

    fn try_from(mut keys: StepKeys) -> Result<Self, String> {
        const ACTIONS: &str = "query, hold, wait, cpu, yield, discard, barrier, transaction, \
                               acquire, serial, all or race";
        if keys.repeat == Some(0) || keys.variants == Some(0) {
            return Err("`repeat` and `variants` must be at least 1".into());
        }
        let repeat = keys.repeat.unwrap_or(1);
        let fan_out = |fan| move |branches| Self::FanOut(FanOut { fan, branches, repeat });
        let flag = |flag: Option<bool>, step| flag.filter(|&set| set).and(Some(step));
        let query = keys.query.map(|sql| Query {
            sql,
            params: keys.params.take().unwrap_or_default(),
            prepare: keys.prepare.take().unwrap_or_default(),
            variants: keys.variants.take().unwrap_or(1),
            cost: keys.cost.take().unwrap_or_default(),
            repeat,
        });
        let actions = [
            query.map(Self::Query),
            keys.hold.map(Self::Hold),
            keys.wait.map(Self::Wait),
            keys.cpu.map(Self::Cpu),
            flag(keys.r#yield, Self::Yield),
            flag(keys.discard, Self::Discard),
            flag(keys.barrier, Self::Barrier),
            keys.transaction.map(Self::Transaction),
            keys.acquire.map(Self::Acquire),
            keys.serial.map(fan_out(Fan::Serial)),
            keys.all.map(fan_out(Fan::All)),
            keys.race.map(fan_out(Fan::Race)),
        ];
        let mut actions = actions.into_iter().flatten();
        let (Some(step), None) = (actions.next(), actions.next()) else {
            return Err(format!("a step needs exactly one of {ACTIONS}"));
        };
        let (params, prepare) = (keys.params.is_some(), keys.prepare.is_some());
        if params || prepare || keys.variants.is_some() || keys.cost.is_some() {
            return Err("`params`, `prepare`, `variants` and `cost` belong to a `query`".into());
        }
        match &step {
            Self::FanOut(fan_out) if fan_out.branches.is_empty() => {
                Err("there must be at least one branch".into())
            }
            Self::Query(_) | Self::FanOut(_) => Ok(step),
            _ if keys.repeat.is_some() => Err("`repeat` belongs to a query or to branches".into()),
            _ => Ok(step),
        }
    }
}

impl From<Step> for StepKeys {
    fn from(step: Step) -> Self {
        let mut keys = Self::default();
        match step {
            Step::Query(query) => {
                keys.query = Some(query.sql);
                keys.params = Some(query.params);
                keys.prepare = Some(query.prepare);
                keys.variants = Some(query.variants);
                keys.repeat = Some(query.repeat);
                keys.cost = (query.cost != Cost::default()).then_some(query.cost);
            }
            Step::Hold(delay) => keys.hold = Some(delay),
            Step::Wait(delay) => keys.wait = Some(delay),
            Step::Cpu(delay) => keys.cpu = Some(delay),
            Step::Yield => keys.r#yield = Some(true),
            Step::Discard => keys.discard = Some(true),
            Step::Barrier => keys.barrier = Some(true),
            Step::Transaction(steps) => keys.transaction = Some(steps),
            Step::Acquire(steps) => keys.acquire = Some(steps),
            Step::FanOut(FanOut { fan, branches, repeat }) => {
                keys.repeat = Some(repeat);
                *match fan {
                    Fan::Serial => &mut keys.serial,
                    Fan::All => &mut keys.all,
                    Fan::Race => &mut keys.race,
                } = Some(branches);
            }
        }
        keys
    }
}
