//! `{scratch}.NAME` in SQL: a table in a schema that lasts for one run.

use std::collections::BTreeSet;

use super::{Param, Scenario};

/// With its dot, so that it is not taken for an array of one word.
const PLACEHOLDER: &str = "{scratch}.";

impl Scenario {
    /// The names that its SQL uses in the scratch schema. If there are none, it needs no schema.
    pub fn scratch_names(&self) -> BTreeSet<&str> {
        let sql = self.backend.setup.iter().map(String::as_str).chain(self.request_sql());
        let is_separator = |letter: char| !letter.is_alphanumeric() && !"_\"`".contains(letter);
        let rests = sql.flat_map(|sql| sql.split(PLACEHOLDER).skip(1));
        rests.filter_map(|rest| rest.split(is_separator).next()).collect()
    }

    /// The scenario as the server is to get it. A result keeps the placeholder, so that two runs
    /// of one scenario can be compared.
    pub fn in_scratch_schema(mut self, schema: &str) -> Self {
        let fill = |sql: &mut String| *sql = sql.replace(PLACEHOLDER, &format!("{schema}."));
        self.backend.setup.iter_mut().for_each(fill);
        let vars = self.requests.iter_mut().flat_map(|request| request.vars.values_mut());
        vars.for_each(|var| fill_param(var, &fill));
        self.for_each_query(&|query| {
            fill(&mut query.sql);
            query.params.iter_mut().for_each(|param| fill_param(param, &fill));
        });
        self
    }
}

fn fill_param(param: &mut Param, fill: &impl Fn(&mut String)) {
    if let Param::Sample(sql) = param {
        fill(sql);
    }
}
