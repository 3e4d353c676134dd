//! Every way to the server passes through `Client::track`, or marks the session outright.

use std::borrow::Cow;
use std::fmt::Debug;

use tokio_postgres::Error;
use tokio_postgres::config::TargetSessionAttrs;
use tokio_postgres::error::{Severity, SqlState};

use crate::client::Client;
use crate::effect::{Effect, depends_on_formats};
use crate::statement::sealed::StatementOrText;
use crate::statement::{Statement, ToStatement};

impl Client {
    pub(crate) async fn resolve<'a, T>(&self, statement: &'a T) -> Result<Cow<'a, Statement>, Error>
    where
        T: ?Sized + ToStatement,
    {
        match statement.source() {
            StatementOrText::Prepared(it) if self.is_usable(it) => Ok(Cow::Borrowed(it)),
            StatementOrText::Prepared(stale) => self.prepare_again(stale).await.map(Cow::Owned),
            StatementOrText::Text(sql) => self.prepare(sql).await.map(Cow::Owned),
        }
    }

    /// The server may read a statement's text again at any time, by the settings then in force.
    fn is_usable(&self, statement: &Statement) -> bool {
        self.cache.is_current(statement)
            && (statement.under_changed_formats || !self.reads_differently(&statement.source.sql))
    }

    pub(crate) fn reads_differently(&self, sql: &str) -> bool {
        self.session.has(Effect::LocalFormats) && depends_on_formats(sql)
    }

    /// Rare, and boxed so that it does not enlarge the future of every query.
    fn prepare_again(&self, stale: &Statement) -> impl Future<Output = Result<Statement, Error>> {
        Box::pin(self.prepare_typed_cached(&stale.source.sql, &stale.source.types))
    }

    /// Sends a statement, and once more if a schema change has made it stale. The server refuses
    /// such a one before it does any of its work.
    pub(crate) async fn run<R, F>(
        &self,
        statement: &Statement,
        params: &impl Debug,
        send: impl Fn(tokio_postgres::Statement) -> F,
    ) -> Result<R, Error>
    where
        F: Future<Output = Result<R, Error>>,
    {
        let effect = statement.effect.with_params(params);
        let error = match self.track(effect, send(statement.prepared.clone())).await {
            // The parameter's column may have been given another type.
            Err(error) if is_unfit_parameter(&error) => {
                self.cache.remove(statement);
                error
            }
            Err(error) if self.cache.note_if_stale(statement, &error) => error,
            outcome => return outcome,
        };
        // The error has ended a transaction, or a later request would now run before this one.
        if self.session.may_be_busy() {
            return Err(error);
        }
        match self.prepare_again(statement).await {
            Ok(fresh) => self.track(effect, send(fresh.prepared)).await,
            Err(later) if later.code() == Some(&SqlState::IN_FAILED_SQL_TRANSACTION) => Err(error),
            Err(later) => Err(later),
        }
    }

    /// Marks the session before the request is sent.
    pub(crate) async fn track<T>(
        &self,
        effect: Effect,
        request: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.session.note(effect);
        self.count_until_answered(request).await
    }

    pub(crate) async fn count_until_answered<T>(
        &self,
        request: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.session.begin();
        let result = request.await;
        self.request_ended(result.as_ref().err());
        result
    }

    pub(crate) fn request_ended(&self, error: Option<&Error>) {
        if let Some(error) = error.filter(|error| !is_unfit_parameter(error)) {
            // The driver gave up, which says nothing of the server.
            let Some(error) = error.as_db_error() else { return };
            let ends_session =
                matches!(error.parsed_severity(), Some(Severity::Fatal | Severity::Panic));
            // Statements were deallocated unseen, perhaps the driver's own among them.
            if ends_session || *error.code() == SqlState::INVALID_SQL_STATEMENT_NAME {
                self.session.note(Effect::Lasting);
            } else if *error.code() == SqlState::READ_ONLY_SQL_TRANSACTION {
                self.write_refused();
            } else if error.routine() == Some("call_bool_check_hook") {
                // As a standby refuses `READ WRITE`. The reset will ask the server.
                self.session.note_refused_write();
            }
        }
        self.session.finish();
    }

    fn write_refused(&self) {
        if self.session.may_be_read_only_by_choice() {
            // It may be the borrower's own doing, so the reset will ask the server.
            self.session.note_refused_write();
        } else if self.should_leave_server() {
            self.session.note(Effect::Lasting);
        }
    }

    pub(crate) fn should_leave_server(&self) -> bool {
        self.config.get_target_session_attrs() != TargetSessionAttrs::ReadOnly
            && self.failover.should_leave(self.role)
    }
}

/// The driver has sent nothing then. It tells the kind of an error only in its text.
fn is_unfit_parameter(error: &Error) -> bool {
    error.to_string().starts_with("error serializing parameter")
}
