//! The rows, for a spreadsheet.

use indexmap::{IndexMap, IndexSet};
use poolbench_analysis::Row;
use serde_json::{Value, json};

/// A column for each figure of the summary's rows, named by its dotted path. Most lists are left out.
pub(super) fn rows(rows: &[Row]) -> Vec<u8> {
    let records: Vec<IndexMap<String, String>> = rows.iter().map(record).collect();
    let mut columns: IndexSet<&str> = ["scenario", "pool"].into();
    let keys = || records.iter().flat_map(IndexMap::keys).map(String::as_str);
    columns.extend(keys().filter(|key| key.starts_with("params.")));
    columns.extend(keys());

    let write = || -> csv::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(columns.iter().map(|column| inert(column)))?;
        for record in &records {
            let field = |&column: &&str| record.get(column).map_or("", String::as_str);
            writer.write_record(columns.iter().map(field))?;
        }
        Ok(writer.into_inner().map_err(|error| error.into_error())?)
    };
    write().expect("writing to memory succeeds")
}

fn record(row: &Row) -> IndexMap<String, String> {
    let mut fields = IndexMap::new();
    let Value::Object(keys) = json!(row) else { return fields };
    for (key, value) in keys {
        match value {
            Value::Null | Value::Array(_) => {}
            Value::Object(parts) => {
                let parts =
                    parts.iter().map(|(part, value)| (format!("{key}.{part}"), text(value)));
                fields.extend(parts);
            }
            value => drop(fields.insert(key, text(&value))),
        }
    }
    fields.insert("unsupported_settings".into(), inert(&row.unsupported_settings.join(" ")));
    fields.insert("rounds".into(), row.rounds.len().to_string());
    let imprecise = row.imprecise.iter().map(|metric| text(&json!(metric)));
    fields.insert("imprecise".into(), Vec::from_iter(imprecise).join(" "));
    fields
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => inert(text),
        other => other.to_string(),
    }
}

/// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
fn inert(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}
