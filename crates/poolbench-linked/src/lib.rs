//! The version and source of a library, as the compiler was given it.
//!
//! A lock file cannot tell: `cargo install` ignores it, and a dependency never sees the one that
//! counts. But a macro runs inside rustc, whose command line names each library's file, and
//! beside that file is the list of the sources that it was made from.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro::TokenStream;
use toml::{Table, Value};

/// `linked!(deadpool)` gives `Some((version, source))` for that direct dependency, or `None`
/// under a tool other than cargo.
///
/// The source is `crates.io`, `registry`, `git REVISION` or `path`; it never holds a path.
#[proc_macro]
pub fn linked(name: TokenStream) -> TokenStream {
    let package = package_folder(&name.to_string());
    let found = package.and_then(|folder| Some((version(&folder)?, source(&folder))));
    format!("{found:?}").parse().expect("an option of two strings is an expression")
}

fn package_folder(name: &str) -> Option<PathBuf> {
    let prefix = format!("{name}=");
    let library = env::args_os()
        .find_map(|argument| Some(PathBuf::from(argument.to_str()?.strip_prefix(&prefix)?)))?;
    let stem = library.file_stem()?.to_str()?.strip_prefix("lib")?;
    let sources = fs::read_to_string(library.with_file_name(format!("{stem}.d"))).ok()?;
    // In this Makefile, each source has an empty rule. The crate's root comes first.
    let root = sources.lines().find_map(|line| line.strip_suffix(':'))?.replace("\\ ", " ");
    let root = std::path::absolute(root).ok()?;
    root.ancestors().find(|folder| folder.join("Cargo.toml").is_file()).map(Path::to_owned)
}

fn version(package: &Path) -> Option<String> {
    let read = |folder: &Path, keys: &[&str]| {
        let manifest: Table = fs::read_to_string(folder.join("Cargo.toml")).ok()?.parse().ok()?;
        let manifest = Value::Table(manifest);
        Some(keys.iter().try_fold(&manifest, |table, key| table.get(key))?.as_str()?.to_owned())
    };
    let inherited = |folder| read(folder, &["workspace", "package", "version"]);
    read(package, &["package", "version"]).or_else(|| package.ancestors().find_map(inherited))
}

/// Cargo unpacks into `registry/src/INDEX/PACKAGE` and `git/checkouts/REPOSITORY/REVISION`.
fn source(package: &Path) -> String {
    let folders: Vec<_> = package.iter().filter_map(OsStr::to_str).collect();
    let downloaded = folders.windows(4).rev().find_map(|folders| match folders {
        ["registry", "src", index, _] if index.starts_with("index.crates.io-") => {
            Some("crates.io".into())
        }
        ["registry", "src", ..] => Some("registry".into()),
        ["git", "checkouts", _, revision] => Some(format!("git {revision}")),
        _ => None,
    });
    downloaded.unwrap_or_else(|| "path".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_named_without_its_path() {
        for (folder, expected) in [
            ("/home/a/.cargo/registry/src/index.crates.io-1949cf8c/bb8-0.9.1", "crates.io"),
            ("/home/a/.cargo/registry/src/example.com-0a1b2c3d/bb8-0.9.1", "registry"),
            ("/home/a/.cargo/git/checkouts/sqlx-f05f33ba/4fc0fb8/sqlx-core", "git 4fc0fb8"),
            ("/home/a/src/deadpool", "path"),
        ] {
            assert_eq!(source(Path::new(folder)), expected);
        }
    }
}
