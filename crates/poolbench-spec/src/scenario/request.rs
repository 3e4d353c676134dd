//! `[[request]]`: one kind of work that clients do.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Delay, Param, Span, Step};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    pub name: String,
    /// Its share of the mix, against the other requests' weights.
    pub weight: f64,
    /// Values drawn once for each request, which parameters name as `{ var = "NAME" }`.
    pub vars: IndexMap<String, Param>,
    /// A connection is borrowed for the first step that needs one, and kept until the last
    /// step ends. No steps means acquire and return.
    pub steps: Vec<Step>,
    /// Takes the place of `load.deadline`.
    pub deadline: Option<Delay>,
    /// Joins the mix this long after the window opens. Default: from the start of the warm-up.
    pub from: Option<Span>,
    /// Leaves the mix this long after the window opens.
    pub until: Option<Span>,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            name: "request".into(),
            weight: 1.0,
            vars: IndexMap::new(),
            steps: Vec::new(),
            deadline: None,
            from: None,
            until: None,
        }
    }
}
