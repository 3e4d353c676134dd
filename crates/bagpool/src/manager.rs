//! What a pool needs to know about its kind of connection.

/// Opens, checks and closes connections. Implement the methods as `async fn`.
///
/// Every future runs under a timeout, and is never dropped half-way for a caller's sake.
/// For a synchronous driver, implement [`BlockingManager`](crate::BlockingManager) instead.
pub trait Manager: Send + Sync + 'static {
    /// What the pool lends.
    type Connection: Send + 'static;
    /// What the driver fails with.
    type Error: std::error::Error + Send + Sync + 'static;

    /// Opens a connection. Read credentials here, and they can change while the pool runs.
    fn connect(&self) -> impl Future<Output = Result<Self::Connection, Self::Error>> + Send;

    /// Proves that the connection still works, usually with a round trip.
    fn validate(
        &self,
        connection: &mut Self::Connection,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send;

    /// Judges a connection without I/O. It runs on every return, and before every loan to catch
    /// one that broke while idle, so keep it to a few loads.
    fn verdict(&self, _connection: &Self::Connection) -> Verdict {
        Verdict::Clean
    }

    /// Undoes what a borrower left behind, in the background, after [`Verdict::NeedsReset`].
    /// If it fails, or the verdict is then [`Verdict::Broken`], the connection is closed.
    fn reset(
        &self,
        _connection: &mut Self::Connection,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send {
        async { Ok(()) }
    }

    /// Closes a connection, which counts towards the maximum until this ends.
    fn disconnect(&self, connection: Self::Connection) -> impl Future<Output = ()> + Send {
        async { drop(connection) }
    }

    /// Whether a connect error, such as a wrong password, needs a person to cure it. If so, and no
    /// connection is open, waiting callers get it at once instead of timing out.
    fn is_permanent(&self, _error: &Self::Error) -> bool {
        false
    }
}

/// What to do with a returned connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Lend it again as it is.
    Clean,
    /// Reset it first.
    NeedsReset,
    /// Close it.
    Broken,
}
