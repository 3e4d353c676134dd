//! A database URL that keeps its password to itself.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::secret::MASK;
use crate::{BackendKind, Secret, mask_passwords};

const ESCAPE: &str = "in a password, write / ? # & and % as %2F %3F %23 %26 and %25";
const SECOND_URL: &str = r#"it holds a second URL; write a list of URLs as ["…", "…"]"#;

/// A `postgres://` or `mysql://` URL. Parsing takes the password out of its text, so that no way
/// of printing or saving it can show the password.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct DatabaseUrl {
    masked: Url,
    password: Option<Secret>,
    kind: BackendKind,
}

impl DatabaseUrl {
    /// The value of any other parameter is masked, since it may be a password by another name.
    pub const PARAMETERS: [&str; 8] =
        ["host", "socket", "port", "user", "password", "dbname", "sslmode", "sslrootcert"];

    pub fn kind(&self) -> BackendKind {
        self.kind
    }

    /// With `***` in the place of each password.
    pub fn masked(&self) -> &Url {
        &self.masked
    }

    pub fn password(&self) -> Option<&Secret> {
        self.password.as_ref()
    }

    /// The whole URL with this password, for a driver.
    pub fn with_password(&self, password: Option<&Secret>) -> Secret {
        let mut url = self.masked.clone();
        let mut query: Vec<String> = parameters(&self.masked)
            .filter(|(name, _)| name != "password")
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let encoded = password.map(|it| utf8_percent_encode(it.expose(), NON_ALPHANUMERIC));
        let encoded = encoded.map(|it| it.to_string());
        // A URL with no host has no place for a password before it.
        if url.set_password(encoded.as_deref()).is_err() {
            query.extend(encoded.map(|password| format!("password={password}")));
        }
        set_query(&mut url, &query);
        Secret::new(url)
    }

    /// Masks the URLs in the value of `key`, which labels rows or is part of the recorded command.
    /// What stands in a URL's place and is none is masked whole.
    pub(crate) fn mask_all(key: &str, value: &mut Value) {
        match value {
            Value::String(text) => match text.parse::<Self>() {
                Ok(url) => *text = url.to_string(),
                Err(_) if matches!(key.rsplit('.').next(), Some("url" | "backend")) => {
                    *text = MASK.into()
                }
                Err(_) => {}
            },
            Value::Array(list) => list.iter_mut().for_each(|value| Self::mask_all(key, value)),
            Value::Object(table) => table.iter_mut().for_each(|(key, it)| Self::mask_all(key, it)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// Masks this URL's password, as it is or percent-encoded, in what another program wrote.
    pub fn scrub(&self, text: &str) -> String {
        let text = mask_passwords(text);
        let Some(password) = self.password().map(Secret::expose) else { return text };
        let encoded = utf8_percent_encode(password, NON_ALPHANUMERIC).to_string();
        text.replace(&encoded, MASK).replace(password, MASK)
    }
}

/// Each decoded name with its value as written. `query_pairs` would read a `+` as a space.
fn parameters(url: &Url) -> impl Iterator<Item = (String, &str)> {
    let pairs = url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (percent_decode_str(name).decode_utf8_lossy().into_owned(), value))
}

fn set_query(url: &mut Url, pairs: &[String]) {
    url.set_query((!pairs.is_empty()).then(|| pairs.join("&")).as_deref());
}

/// As in libpq, the query wins over the rest of the URL.
fn take_password(url: &mut Url) -> Result<Option<Secret>, String> {
    let in_query = parameters(url).filter(|(name, _)| name == "password").last();
    let written = in_query.map(|(_, value)| value).or(url.password()).filter(|it| !it.is_empty());
    let password = written.map(|it| percent_decode_str(it).decode_utf8().map(Secret::new));
    let password = password.transpose().map_err(|_| format!("the password is not UTF-8; {ESCAPE}"));

    let (mut query, mut follows_secret) = (Vec::new(), false);
    for (name, value) in parameters(url) {
        let is_known = DatabaseUrl::PARAMETERS.contains(&name.as_str());
        query.push(match name.as_str() {
            // The name could be the rest of a password that has an `&` in it.
            _ if follows_secret && !is_known => format!("{MASK}={MASK}"),
            _ if name == "password" || !is_known => format!("{name}={MASK}"),
            _ => format!("{name}={value}"),
        });
        follows_secret |= name == "password" || !is_known;
    }
    set_query(url, &query);
    if url.password().is_some() {
        url.set_password(Some(MASK)).expect("it has a password, and so a host");
    }
    password
}

/// After a wrong separator, as in `/db;password=…`, a password would be read as a name.
fn check_separators(masked: &Url) -> Result<(), String> {
    let values = parameters(masked).map(|(_, value)| value);
    for part in values.chain([masked.path(), masked.host_str().unwrap_or_default()]) {
        if part.contains("://") {
            return Err(SECOND_URL.into());
        }
        if mask_passwords(part) != part {
            return Err("the URL is ambiguous; write its parameters as ?a=1&b=2".into());
        }
    }
    Ok(())
}

impl FromStr for DatabaseUrl {
    type Err = String;

    /// Errors never quote the text: it may hold a password in a place where none is expected.
    fn from_str(text: &str) -> Result<Self, String> {
        // libpq allows a user with no host, as in postgres://me@/db?host=/run/postgresql.
        let text = text.trim();
        let (address, query) = text.split_at(text.find('?').unwrap_or(text.len()));
        let text = address.replacen("@/", "@localhost/", 1) + query;
        let mut url = Url::parse(&text).map_err(|error| {
            format!("not a URL such as postgres://user@host/db ({error}); {ESCAPE}")
        })?;
        let kind = match url.scheme() {
            "postgres" | "postgresql" => BackendKind::Postgres,
            "mysql" | "mariadb" => BackendKind::Mysql,
            _ => return Err("a database URL starts with postgres:// or mysql://".into()),
        };
        // Each of these means that part of a password was read as something else.
        let stray_in_query = url.query().is_some_and(|query| {
            let mut names = query.split('&').map(|pair| pair.split_once('='));
            names.any(|pair| pair.is_none_or(|(name, _)| name.contains('@')))
        });
        if url.path().contains("://") {
            return Err(SECOND_URL.into());
        }
        if url.fragment().is_some() || url.path().contains('@') || stray_in_query {
            return Err(format!("the URL is ambiguous; {ESCAPE}"));
        }
        let password = take_password(&mut url)?;
        check_separators(&url)?;
        Ok(Self { masked: url, password, kind })
    }
}

impl TryFrom<String> for DatabaseUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.masked.fmt(f)
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<DatabaseUrl> for String {
    fn from(url: DatabaseUrl) -> Self {
        url.to_string()
    }
}
