//! A database URL that keeps its password to itself.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::BackendKind;

const MASK: &str = "***";

/// A `postgres://` or `mysql://` URL. Printing and serialising it mask the password.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct DatabaseUrl {
    url: Url,
    kind: BackendKind,
}

impl DatabaseUrl {
    pub fn kind(&self) -> BackendKind {
        self.kind
    }

    /// The URL with its password, for configuring a driver.
    pub fn expose(&self) -> &Url {
        &self.url
    }

    /// Masks this URL's password, as written or as decoded, wherever it stands in `text`.
    pub fn scrub(&self, text: &str) -> String {
        let in_query = self.url.query().into_iter().flat_map(|query| query.split('&'));
        let in_query = in_query.filter_map(|pair| pair.strip_prefix("password="));
        let written = self.url.password().into_iter().chain(in_query);
        written.filter(|password| !password.is_empty()).fold(text.to_owned(), |text, password| {
            let decoded = percent_decode_str(password).decode_utf8_lossy();
            text.replace(password, MASK).replace(decoded.as_ref(), MASK)
        })
    }

    /// Masks whatever could be a password in `text`, which need not be a valid URL.
    pub fn mask(text: &str) -> String {
        let mut text = text.to_owned();
        if let Some(start) = text.find("password=").map(|key| key + "password=".len()) {
            let length = text[start..].find('&').unwrap_or(text.len() - start);
            text.replace_range(start..start + length, MASK);
        }
        let user = text.find("://").map(|scheme| scheme + "://".len());
        let password = user.and_then(|user| Some(user + text[user..].find(':')? + 1));
        if let Some((start, end)) = password.zip(text.rfind('@')).filter(|(start, end)| start < end)
        {
            text.replace_range(start..end, MASK);
        }
        text
    }
}

impl FromStr for DatabaseUrl {
    type Err = String;

    /// Errors never quote the text: it may hold a password in a place where none is expected.
    fn from_str(text: &str) -> Result<Self, String> {
        const ESCAPE: &str = "in a password, write / ? # & and % as %2F %3F %23 %26 and %25";
        // libpq allows a user with no host, as in postgres://me@/db?host=/run/postgresql.
        let text = text.trim().replacen("@/", "@localhost/", 1);
        let url = Url::parse(&text).map_err(|error| {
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
        if url.fragment().is_some() || url.path().contains('@') || stray_in_query {
            return Err(format!("the URL is ambiguous; {ESCAPE}"));
        }
        Ok(Self { url, kind })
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
        let mut url = self.url.clone();
        if url.password().is_some() {
            url.set_password(Some(MASK)).map_err(|()| fmt::Error)?;
        }
        let is_secret = |name: &str| name.to_lowercase().contains("pass");
        if self.url.query_pairs().any(|(name, _)| is_secret(&name)) {
            let masked = self.url.query_pairs().map(|(name, value)| {
                let value = if is_secret(&name) { MASK.into() } else { value };
                (name, value)
            });
            url.query_pairs_mut().clear().extend_pairs(masked);
        }
        url.fmt(f)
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
