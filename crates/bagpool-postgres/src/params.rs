//! Parameters from an iterator, kept so that a stale statement can be sent again.

use std::error::Error;
use std::sync::Arc;

use bytes::BytesMut;
use tokio_postgres::types::{BorrowToSql, Format, IsNull, ToSql, Type, WrongType, to_sql_checked};

type Cause = dyn Error + Send + Sync;

/// Unlike the value that it was made from, it is sure to be `Send` and `Sync`.
#[derive(Debug)]
pub(crate) struct Encoded {
    pub as_type: Type,
    is_text: bool,
    bytes: Result<Option<BytesMut>, Arc<Cause>>,
}

/// A parameter too many is kept, for the driver to report.
pub(crate) fn encode(params: impl IntoIterator<Item: BorrowToSql>, types: &[Type]) -> Vec<Encoded> {
    let encode_one = |(index, param): (usize, _)| {
        let as_type = types.get(index).unwrap_or(&Type::UNKNOWN).clone();
        let (value, mut bytes) = (BorrowToSql::borrow_to_sql(&param), BytesMut::new());
        let written = value.to_sql_checked(&as_type, &mut bytes).map_err(Arc::from);
        Encoded {
            is_text: matches!(value.encode_format(&as_type), Format::Text),
            bytes: written.map(|is_null| matches!(is_null, IsNull::No).then_some(bytes)),
            as_type,
        }
    };
    params.into_iter().enumerate().map(encode_one).collect()
}

impl ToSql for Encoded {
    fn to_sql(&self, as_type: &Type, out: &mut BytesMut) -> Result<IsNull, Box<Cause>> {
        match &self.bytes {
            Err(cause) => Err(Box::new(Arc::clone(cause))),
            Ok(_) if as_type.oid() != self.as_type.oid() => {
                Err(Box::new(WrongType::new::<Self>(as_type.clone())))
            }
            Ok(None) => Ok(IsNull::Yes),
            Ok(Some(bytes)) => {
                out.extend_from_slice(bytes);
                Ok(IsNull::No)
            }
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        if self.is_text { Format::Text } else { Format::Binary }
    }

    to_sql_checked!();
}
