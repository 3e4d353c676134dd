//! The least manager that each pool can have, of the harness's own null connections.

use asyncband::pool::{ManageObject, ObjectStatus};
use deadpool::managed::{Metrics, RecycleResult};
use poolbench_backends::{Backend, DbError, Null, NullConnection, now};

pub struct Bare(Null);

impl Bare {
    pub fn new() -> Self {
        Self(Null::new(0))
    }

    fn open(&self) -> Result<NullConnection, DbError> {
        now(self.0.connect())
    }
}

impl bagpool::Manager for Bare {
    type Connection = NullConnection;
    type Error = DbError;

    async fn connect(&self) -> Result<NullConnection, DbError> {
        self.open()
    }

    async fn validate(&self, _: &mut NullConnection) -> Result<(), DbError> {
        Ok(())
    }
}

impl deadpool::managed::Manager for Bare {
    type Type = NullConnection;
    type Error = DbError;

    async fn create(&self) -> Result<NullConnection, DbError> {
        self.open()
    }

    async fn recycle(&self, _: &mut NullConnection, _: &Metrics) -> RecycleResult<DbError> {
        Ok(())
    }
}

impl ManageObject for Bare {
    type Object = NullConnection;
    type Error = DbError;

    async fn create(&self) -> Result<NullConnection, DbError> {
        self.open()
    }

    async fn is_recyclable(&self, _: &mut NullConnection, _: &ObjectStatus) -> Result<(), DbError> {
        Ok(())
    }
}

impl bb8::ManageConnection for Bare {
    type Connection = NullConnection;
    type Error = DbError;

    async fn connect(&self) -> Result<NullConnection, DbError> {
        self.open()
    }

    async fn is_valid(&self, _: &mut NullConnection) -> Result<(), DbError> {
        Ok(())
    }

    fn has_broken(&self, _: &mut NullConnection) -> bool {
        false
    }
}

impl r2d2::ManageConnection for Bare {
    type Connection = NullConnection;
    type Error = DbError;

    fn connect(&self) -> Result<NullConnection, DbError> {
        self.open()
    }

    fn is_valid(&self, _: &mut NullConnection) -> Result<(), DbError> {
        Ok(())
    }

    fn has_broken(&self, _: &mut NullConnection) -> bool {
        false
    }
}

#[mobc::async_trait]
impl mobc::Manager for Bare {
    type Connection = NullConnection;
    type Error = DbError;

    async fn connect(&self) -> Result<NullConnection, DbError> {
        self.open()
    }

    async fn check(&self, connection: NullConnection) -> Result<NullConnection, DbError> {
        Ok(connection)
    }
}
