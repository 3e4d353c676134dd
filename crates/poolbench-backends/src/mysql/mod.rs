//! MySQL and MariaDB, over mysql_async and its synchronous sibling.

mod driver;
mod endpoint;
pub(crate) mod sessions;

pub(crate) use driver::{TaskDriver, ThreadDriver};
pub(crate) use endpoint::{Endpoint, set_statement_timeout};

use crate::DbError;

pub(crate) const TOO_MANY_CONNECTIONS: u16 = 1040;
pub(crate) const ACCESS_DENIED: u16 = 1045;

fn server_error(code: u16, sqlstate: &str, message: &str) -> DbError {
    const SERVER_SHUTDOWN: u16 = 1053;
    const CONNECTION_KILLED: u16 = 1927;
    const TOO_MANY_USER_CONNECTIONS: u16 = 1203;
    const USER_LIMIT_REACHED: u16 = 1226;
    match code {
        // An error that takes the place of the greeting comes without its SQLSTATE.
        TOO_MANY_CONNECTIONS => DbError::server("08004", message),
        TOO_MANY_USER_CONNECTIONS | USER_LIMIT_REACHED if message.contains("user_connections") => {
            DbError::server("08004", message)
        }
        ACCESS_DENIED => DbError::server("28000", message),
        SERVER_SHUTDOWN | CONNECTION_KILLED => DbError::Lost(message.into()),
        _ => DbError::server(sqlstate, message),
    }
}

impl From<mysql_async::Error> for DbError {
    fn from(error: mysql_async::Error) -> Self {
        use mysql_async::{DriverError, Error, IoError};
        match error {
            Error::Server(answer) => server_error(answer.code, &answer.state, &answer.message),
            Error::Driver(DriverError::ConnectionClosed) => Self::closed(),
            Error::Io(IoError::Io(cause)) => Self::from_cause(&cause),
            other => Self::from_cause(&other),
        }
    }
}

impl From<::mysql::Error> for DbError {
    fn from(error: ::mysql::Error) -> Self {
        use ::mysql::{DriverError, Error};
        match error {
            Error::MySqlError(answer) => server_error(answer.code, &answer.state, &answer.message),
            Error::IoError(cause) => Self::from_cause(&cause),
            Error::CodecError(cause) => Self::Lost(cause.to_string().into()),
            Error::DriverError(DriverError::CouldNotConnect(Some((_, text, kind)))) => {
                Self::from_cause(&std::io::Error::new(kind, text))
            }
            other => Self::driver(other),
        }
    }
}
