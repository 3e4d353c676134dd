//! A published benchmark: what it said, how it is run again, and how its claims are judged.
//! `docs/claims.md` describes the file.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Metric, Span};

/// Matrix keys, and their values.
pub type Params = IndexMap<String, Value>;

/// What `reproduce` was asked: all that is needed to judge its claims again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reproduction {
    pub benchmarks: Vec<Benchmark>,
    /// Keys that `--set` changed, so that the set-up is no longer the one that the rules are for.
    pub changed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Benchmark {
    /// That of its file.
    #[serde(default)]
    pub name: String,
    pub source: String,
    /// What the original did.
    pub original: String,
    /// The versions that it measured, as far as they are known.
    pub versions: String,
    pub departures: Vec<String>,
    /// Whether some of its pools are the Java runner's.
    #[serde(default)]
    pub java: bool,
    /// Whether its trials mostly wait, and so can all run at once.
    #[serde(default)]
    pub side_by_side: bool,
    /// Scenario keys that each of its scenarios starts from.
    #[serde(default)]
    pub common: Map<String, Value>,
    #[serde(rename = "scenario")]
    pub scenarios: IndexMap<String, Value>,
    #[serde(default)]
    pub figures: Vec<Figures>,
    #[serde(rename = "claim")]
    pub claims: Vec<Claim>,
}

impl Benchmark {
    /// The name that the rows of one of its scenarios carry.
    pub fn point_name(&self, scenario: &str) -> String {
        format!("{}/{scenario}", self.name)
    }

    /// One of its scenarios with the common keys, and with its `quick` table applied or dropped.
    pub fn document(&self, scenario: &str, quick: bool) -> Value {
        let mut document = Value::Object(self.common.clone());
        self.scenarios.get(scenario).into_iter().for_each(|own| merge(&mut document, own));
        let shorter = document.as_object_mut().and_then(|keys| keys.shift_remove("quick"));
        shorter.filter(|_| quick).inspect(|shorter| merge(&mut document, shorter));
        document
    }
}

/// Tables are merged key by key, and anything else is replaced.
fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => base.clone_from(over),
    }
}

/// Published figures, and where to find the measured ones that stand beside them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Figures {
    pub caption: String,
    #[serde(default)]
    pub marks: Vec<Provenance>,
    pub scenario: String,
    #[serde(default)]
    pub at: Params,
    pub figure: Metric,
    /// If given, `published` is by the values of a matrix key, and not by pool.
    pub along: Option<Along>,
    #[serde(default)]
    pub published: IndexMap<String, Amount>,
    /// Whether they are also drawn as bars.
    #[serde(default)]
    pub bars: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Along {
    pub key: String,
    pub pool: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Provenance {
    /// Read off a chart.
    Chart,
    /// From someone's account of a page that could not be opened.
    SecondHand,
}

/// A statement, and the rule that decides it. The rule must hold for each of `pools`, against
/// each pool of `over`, at each point of the scenario that agrees with `at`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub claim: String,
    pub published: String,
    #[serde(default)]
    pub origin: ClaimOrigin,
    pub scenario: String,
    #[serde(default)]
    pub at: Params,
    pub figure: Metric,
    pub pools: Vec<String>,
    /// Makes the figure a ratio.
    pub over: Option<Over>,
    /// Makes the ratio a share, on logarithms, of this pool's ratio to the same divisor.
    pub gap_to: Option<String>,
    pub at_least: Option<Amount>,
    pub at_most: Option<Amount>,
    /// The parameter of ours that decides the outcome, which therefore proves nothing.
    pub echoes: Option<String>,
}

/// Whose statement a claim is. Only published ones count for or against their source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClaimOrigin {
    #[default]
    Published,
    /// A follow-up of ours, which nobody published.
    OurQuestion,
    /// A target that we set for bagpool.
    OurTarget,
}

/// The divisor of a ratio. What it leaves out is as in the dividend.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Over {
    pub pools: Vec<String>,
    pub at: Params,
    pub figure: Option<Metric>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Amount {
    Number(f64),
    Time(Span),
}

impl Amount {
    /// A time is in nanoseconds.
    pub fn value(self) -> f64 {
        match self {
            Self::Number(number) => number,
            Self::Time(span) => span.as_nanos() as f64,
        }
    }
}
