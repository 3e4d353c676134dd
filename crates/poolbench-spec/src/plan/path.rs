//! Dotted paths into a scenario document, such as `request.0.weight`.

use serde_json::{Map, Value, json};

use super::Problem;

const DEEPEST: usize = 64;

/// Puts `value` at `path`. A list is entered by index from 0, or by an element's `name`.
pub(super) fn set(document: &mut Value, path: &str, value: Value) -> Result<(), Problem> {
    let keys: Vec<&str> = path.split('.').collect();
    if keys.len() > DEEPEST {
        return Err(Problem::new(path, "the path is too long"));
    }
    let mut place = document;
    for key in keys {
        if place.is_null() && key == "0" {
            *place = json!([]);
        } else if !place.is_object() && !place.is_array() {
            *place = Value::Object(Map::new());
        }
        place = match place {
            Value::Array(list) => element(list, key)
                .ok_or_else(|| Problem::new(path, format!("the list has no element `{key}`")))?,
            table => &mut table[key],
        };
    }
    *place = value;
    Ok(())
}

/// The index just past the end adds an element.
fn element<'a>(list: &'a mut Vec<Value>, key: &str) -> Option<&'a mut Value> {
    let named = || list.iter().position(|element| element["name"] == key);
    let index = key.parse().ok().or_else(named)?;
    if index == list.len() {
        list.push(Value::Null);
    }
    list.get_mut(index)
}

/// Whether one path is the other, or lies inside it.
pub(super) fn overlap(a: &str, b: &str) -> bool {
    a.split('.').zip(b.split('.')).all(|(a, b)| a == b)
}

/// TOML's values in JSON's types; a date or time becomes text.
pub(super) fn to_json(value: toml::Value) -> Value {
    match value {
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(list) => list.into_iter().map(to_json).collect(),
        toml::Value::Table(table) => {
            table.into_iter().map(|(key, value)| (key, to_json(value))).collect()
        }
        // JSON would turn these into null, which reads as "not set".
        toml::Value::Float(float) if !float.is_finite() => float.to_string().into(),
        scalar => json!(scalar),
    }
}
