//! The places in which psql and mysql look for a password that the URL lacks. Nothing else about
//! a connection comes from the environment.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::{env, fs};

use poolbench_spec::{BackendKind, Secret};

use crate::{Host, Location};

/// The error is for a password file that would have been read, if it were private.
pub(crate) fn find(location: &Location) -> Result<Option<Secret>, String> {
    let is_mysql = location.kind == BackendKind::Mysql;
    let variable = env::var(if is_mysql { "MYSQL_PWD" } else { "PGPASSWORD" });
    let variable = variable.ok().filter(|password| !password.is_empty()).map(Secret::new);
    match location.password.clone().or(variable) {
        None if !is_mysql => in_password_file(location),
        found => Ok(found),
    }
}

fn in_password_file(location: &Location) -> Result<Option<Secret>, String> {
    let named = env::var_os("PGPASSFILE").filter(|path| !path.is_empty()).map(PathBuf::from);
    let path = named.or_else(|| Some(env::home_dir()?.join(".pgpass")));
    let Some((path, Ok(file))) = path.as_ref().map(|path| (path, fs::metadata(path))) else {
        return Ok(None);
    };
    if !file.is_file() || file.permissions().mode() & 0o077 != 0 {
        return Err(format!(
            "{} was not read, since others can read it: chmod 600",
            path.display()
        ));
    }
    let bytes = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.lines().filter(|line| !line.starts_with('#')).find_map(|line| matching(line, location)))
}

/// A line is `host:port:database:user:password`, and `*` in the first four matches anything.
fn matching(line: &str, location: &Location) -> Option<Secret> {
    let fields = fields(line);
    let [host, port, database, user, password, ..] = fields.as_slice() else { return None };
    let is = |field: &str, value: &str| field == "*" || field == value;
    let is_host = match &location.host {
        Host::Tcp(name) => is(host, name),
        Host::Socket(directory) => is(host, "localhost") || directory.as_os_str() == host.as_str(),
    };
    let found = is_host
        && is(port, &location.port.to_string())
        && is(database, location.database.as_ref().unwrap_or(&location.user))
        && is(user, &location.user);
    found.then(|| Secret::new(password))
}

/// A backslash keeps the next character in its field.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut letters) = (Vec::new(), String::new(), line.chars());
    while let Some(letter) = letters.next() {
        match letter {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(letters.next().unwrap_or(letter)),
            _ => field.push(letter),
        }
    }
    fields.push(field);
    fields
}
