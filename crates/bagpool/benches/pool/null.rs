//! One manager for every pool, of connections that cost nothing.

use std::convert::Infallible;
use std::marker::PhantomData;

use asyncband::pool::ObjectStatus;
use deadpool::managed::{Metrics, RecycleResult};

pub const POOL_SIZE: usize = 32;

pub trait Connection: Default + Send + Sync + 'static {}
impl<C: Default + Send + Sync + 'static> Connection for C {}

#[derive(Default)]
pub struct Null<C>(PhantomData<C>);

pub fn bag<C: Connection>() -> bagpool::Pool<Null<C>> {
    let builder = bagpool::Pool::builder(Null::default()).max_size(POOL_SIZE).min_idle(POOL_SIZE);
    let pool = builder.build_blocking().unwrap();
    pool.ready_blocking().unwrap();
    pool
}

impl<C: Connection> bagpool::Manager for Null<C> {
    type Connection = C;
    type Error = Infallible;

    async fn connect(&self) -> Result<C, Infallible> {
        Ok(C::default())
    }

    async fn validate(&self, _: &mut C) -> Result<(), Infallible> {
        Ok(())
    }
}

impl<C: Connection> deadpool::managed::Manager for Null<C> {
    type Type = C;
    type Error = Infallible;

    async fn create(&self) -> Result<C, Infallible> {
        Ok(C::default())
    }

    async fn recycle(&self, _: &mut C, _: &Metrics) -> RecycleResult<Infallible> {
        Ok(())
    }
}

impl<C: Connection> bb8::ManageConnection for Null<C> {
    type Connection = C;
    type Error = Infallible;

    async fn connect(&self) -> Result<C, Infallible> {
        Ok(C::default())
    }

    async fn is_valid(&self, _: &mut C) -> Result<(), Infallible> {
        Ok(())
    }

    fn has_broken(&self, _: &mut C) -> bool {
        false
    }
}

impl<C: Connection> r2d2::ManageConnection for Null<C> {
    type Connection = C;
    type Error = Infallible;

    fn connect(&self) -> Result<C, Infallible> {
        Ok(C::default())
    }

    fn is_valid(&self, _: &mut C) -> Result<(), Infallible> {
        Ok(())
    }

    fn has_broken(&self, _: &mut C) -> bool {
        false
    }
}

#[mobc::async_trait]
impl<C: Connection> mobc::Manager for Null<C> {
    type Connection = C;
    type Error = Infallible;

    async fn connect(&self) -> Result<C, Infallible> {
        Ok(C::default())
    }

    async fn check(&self, connection: C) -> Result<C, Infallible> {
        Ok(connection)
    }
}

impl<C: Connection> asyncband::pool::ManageObject for Null<C> {
    type Object = C;
    type Error = Infallible;

    async fn create(&self) -> Result<C, Infallible> {
        Ok(C::default())
    }

    async fn is_recyclable(&self, _: &mut C, _: &ObjectStatus) -> Result<(), Infallible> {
        Ok(())
    }
}
