//! The scenarios that are built into the binary.

use std::collections::HashSet;
use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};
use poolbench_spec::Source;
use serde_json::Value;

static SCENARIOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

pub(crate) struct Builtin {
    /// Its path under `scenarios/`, without the extension.
    pub name: &'static str,
    pub text: &'static str,
}

impl Builtin {
    fn new(file: &'static File) -> Option<Self> {
        let name = file.path().to_str()?.strip_suffix(".toml")?;
        Some(Self { name, text: file.contents_utf8()? })
    }

    pub fn source(&self) -> Source {
        let file = format!("built-in {}", self.name);
        Source::parse(self.name, &file, self.text).expect("built-in scenarios are valid TOML")
    }
}

/// The files directly in `folder`, by name; `""` holds the scenarios that `list` shows.
pub(crate) fn in_folder(folder: &str) -> impl Iterator<Item = Builtin> {
    let folder = if folder.is_empty() { Some(&SCENARIOS) } else { SCENARIOS.get_dir(folder) };
    folder.into_iter().flat_map(Dir::files).filter_map(Builtin::new)
}

pub(crate) fn find(name: &str) -> Option<Builtin> {
    Builtin::new(SCENARIOS.get_file(format!("{}.toml", name.to_lowercase()))?)
}

/// Whether this very text stands in a built-in scenario, and so writes only to the scratch
/// schema. Going by the text covers copies of a scenario, and nothing that `--set` changes.
pub(crate) fn has_sql(sql: &str) -> bool {
    static ALL: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let files = SCENARIOS.files().chain(SCENARIOS.dirs().flat_map(Dir::files));
        let mut all = HashSet::new();
        for builtin in files.filter_map(Builtin::new) {
            collect_sql(builtin.source().document(), "", &mut all);
        }
        all
    });
    ALL.contains(sql)
}

fn collect_sql(value: &Value, key: &str, all: &mut HashSet<String>) {
    match value {
        Value::String(sql) if ["query", "sample", "setup"].contains(&key) => {
            all.insert(sql.clone());
        }
        Value::Array(list) => list.iter().for_each(|value| collect_sql(value, key, all)),
        Value::Object(table) => table.iter().for_each(|(key, value)| collect_sql(value, key, all)),
        _ => {}
    }
}
