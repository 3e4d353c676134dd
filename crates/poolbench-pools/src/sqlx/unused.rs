//! The types that `sqlx::Database` demands and its pool never touches. None can be made.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt;
use std::marker::PhantomData;

use poolbench_backends::Backend;
use sqlx::error::BoxDynError;
use sqlx::{
    Arguments, Column, ColumnIndex, Either, Encode, Error, Row, SqlStr, Statement, Type, TypeInfo,
    Value, ValueRef,
};
use sqlx_core::transaction::TransactionManager;

use super::driver::{Driver, Wrapped};

pub fn unsupported<T>() -> T {
    unreachable!("sqlx's pool only connects, pings and closes")
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NoType {}

impl TypeInfo for NoType {
    fn is_null(&self) -> bool {
        match *self {}
    }

    fn name(&self) -> &str {
        match *self {}
    }
}

#[derive(Clone)]
pub struct Unused<B>(Infallible, PhantomData<fn() -> B>);

impl<B> fmt::Debug for Unused<B> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {}
    }
}

impl<B> Default for Unused<B> {
    fn default() -> Self {
        unsupported()
    }
}

/// Implements a trait with methods that are never called.
macro_rules! unused {
    ($name:path: $({ $($kind:ident)+ ($($parameters:tt)*) -> $output:ty })* $(; $($more:tt)*)?) => {
        impl<B: Backend> $name for Unused<B> {
            type Database = Driver<B>;
            $($($kind)+($($parameters)*) -> $output { unsupported() })*
            $($($more)*)?
        }
    };
}

unused! { TransactionManager:
    { async fn begin(_: &mut Wrapped<B>, _: Option<SqlStr>) -> Result<(), Error> }
    { async fn commit(_: &mut Wrapped<B>) -> Result<(), Error> }
    { async fn rollback(_: &mut Wrapped<B>) -> Result<(), Error> }
    { fn start_rollback(_: &mut Wrapped<B>) -> () }
    { fn get_transaction_depth(_: &Wrapped<B>) -> usize }
}

unused! { Row:
    { fn columns(&self) -> &[Self] };
    fn try_get_raw<I: ColumnIndex<Self>>(&self, _: I) -> Result<Self, Error> {
        unsupported()
    }
}

unused! { Column:
    { fn ordinal(&self) -> usize }
    { fn name(&self) -> &str }
    { fn type_info(&self) -> &NoType }
}

unused! { Value:
    { fn as_ref(&self) -> Self }
    { fn type_info(&self) -> Cow<'_, NoType> }
    { fn is_null(&self) -> bool }
}

unused! { ValueRef<'_>:
    { fn to_owned(&self) -> Self }
    { fn type_info(&self) -> Cow<'_, NoType> }
    { fn is_null(&self) -> bool }
}

unused! { Arguments:
    { fn reserve(&mut self, _: usize, _: usize) -> () }
    { fn len(&self) -> usize };
    fn add<'t, T>(&mut self, _: T) -> Result<(), BoxDynError>
    where
        T: Encode<'t, Driver<B>> + Type<Driver<B>>,
    {
        unsupported()
    }
}

unused! { Statement:
    { fn into_sql(self) -> SqlStr }
    { fn sql(&self) -> &SqlStr }
    { fn parameters(&self) -> Option<Either<&[NoType], usize>> }
    { fn columns(&self) -> &[Self] };
    sqlx_core::impl_statement_query!(Self);
}
